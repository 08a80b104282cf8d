"""Where the person may be on each frame: at a detection, or where the pixels match best."""

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Image
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK
from crowdview.tracking.association import to_boxes, to_positions
from crowdview.tracking.following import SearchFrame
from crowdview.tracking.following.beam import Beam, Candidates
from crowdview.tracking.following.correlation import CorrelationFilter
from crowdview.tracking.following.identity import clarity_of, describe

_SAME, _SHUN = 0.6, 0.2
"""The overlap at which a detection is of the drawn person, and what it loses if it is claimed."""
_SURE, _FLOOR = 0.5, 0.02
_TAKEN, _TAKEN_FROM = 3.0, 0.55
"""The cost of a candidate that is someone labelled, and the overlap at which it is."""
_MATCH, _MATCH_GAIN, _SECOND = 0.38, 10.0, 3.2
"""The filter's neutral response, the worth of a better one, and its cost beside detections."""
_BARE = (0.1, 0.4), (5.0, 0.0)
"""Clarities, and the cost of the filter's peak there: it also holds on to the edge of a wall."""
_NEAR, _FAINTEST = 10, 0.03
_DETECTED = 0.3
"""The overlap with a detection from which the pixels need not be searched."""


def drawn_candidate(view: SearchFrame, box: Boxes) -> Candidates:
    """Turn a drawn box into a candidate: the detection under it if there is one, else itself."""
    found, track = view.found, NO_TRACK
    fit = iou(found.box, box)
    fit *= (fit > _SAME) * (1 + found.score / 2) * (1 - _SHUN * _claimed(view))
    if fit.any():
        box, track = found.box[fit.argmax()], found.track[fit.argmax()]
    position, aspect, zero = to_positions(box), box[2] / box[3], np.zeros(1)
    looks = describe(view, box[None])
    return Candidates(
        position[None],
        np.array([aspect]),
        zero,
        zero > 0,
        np.array([track]),
        zero,
        looks.embedding,
        clarity_of(looks),
    )


def _claimed(view: SearchFrame) -> Flags:
    """Each labelled person has one detection, which leaves any other for someone behind them."""
    fit, claimed = iou(view.labelled[:, None], view.found.box), np.zeros(len(view.found), bool)
    if fit.size:
        fit *= (fit > _TAKEN_FROM) * (1 + view.found.score / 2)
        claimed[fit.argmax(axis=1)[fit.any(axis=1)]] = True
    return claimed


class CandidateFinder:
    """Finds candidates for one person: nearby detections and the correlation filter's peak."""

    def __init__(self, view: SearchFrame, start: Candidates, end: Candidates) -> None:
        self._own = np.setdiff1d([start.track, end.track], NO_TRACK)
        """The detector's tracks that were drawn on, which a label nearby may not claim."""
        self._aspect = float(start.aspect[0])
        self._last: tuple[Image, Floats] = view.image, start.position[0]
        self._filter: CorrelationFilter | None = None
        """Made from `_last` once detections run out, and dropped when they are back."""
        self._since = dict.fromkeys(view.found.track.tolist(), view.time)

    def learn(self, view: SearchFrame, position: Floats) -> None:
        """Note where the best path has the person on this frame."""
        self._last = view.image, position
        if self._filter:
            self._filter.learn(*self._last)

    def candidates(self, view: SearchFrame, beam: Beam) -> Candidates:
        """Return the candidates on a frame that some path of the beam could reach."""
        found = view.found
        since = np.array([self._since.setdefault(t, view.time) for t in found.track.tolist()])
        ages = np.where(found.track == NO_TRACK, -1, np.abs(view.time - since))
        taken = _claimed(view) & ~np.isin(found.track, self._own)
        near = beam.motion_cost(to_positions(found.box)).min(axis=0) < _NEAR
        near &= found.score > _FAINTEST
        boxes, tracks, ages, taken = found.box[near], found.track[near], ages[near], taken[near]
        log_odds = _SURE * np.log(found.score[near] + _FLOOR)

        if np.any(iou(boxes, to_boxes(beam.position[0], self._aspect)) > _DETECTED):
            self._filter = None
        else:
            self._filter = self._filter or CorrelationFilter(*self._last, self._aspect)
            position, fit = self._filter.find(view.image, beam.position[0])
            boxes = np.vstack([boxes, to_boxes(position, self._aspect)])
            matched = _MATCH_GAIN * (fit - _MATCH) - _SECOND * bool(len(found))
            log_odds, ages = np.append(log_odds, matched), np.append(ages, -1)
            taken = np.append(taken, (iou(view.labelled, boxes[-1]) > _TAKEN_FROM).any())
            tracks = np.append(tracks, NO_TRACK)
        looks = describe(view, boxes)
        clarity = clarity_of(looks)
        if self._filter:
            log_odds[-1] -= np.interp(clarity[-1], *_BARE)
        return Candidates(
            to_positions(boxes),
            boxes[:, 2] / boxes[:, 3],
            log_odds - _TAKEN * taken,
            taken,
            tracks,
            ages,
            looks.embedding,
            clarity,
        )
