"""Where the person may be on each frame: at a detection, or where the pixels match best."""

import numpy as np

from crowdview.core.arrays import Boxes, Flags
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK
from crowdview.tracking.following import appearance
from crowdview.tracking.following.appearance import boxes_of, places_of
from crowdview.tracking.following.beam import Beam, Sightings
from crowdview.tracking.following.matching import Matcher
from crowdview.tracking.following.view import View

_SAME, _SHUN = 0.6, 0.2
"""The overlap at which a detection is of the drawn person, and what it loses if it is claimed."""
_SURE, _FLOOR = 0.5, 0.02
_TAKEN, _TAKEN_FROM = 3.0, 0.55
"""The cost of a sighting that is someone labelled, and the overlap at which it is."""
_MATCH, _MATCH_GAIN, _SECOND = 0.38, 10.0, 3.2
"""The matcher's neutral answer, the worth of a better one, and its cost beside detections."""
_NEAR = 10


def drawn(view: View, box: Boxes) -> Sightings:
    """A box as the detector has it, so that it compares with the detector's others."""
    found, track = view.found, NO_TRACK
    fit = iou(found.box, box)
    fit *= (fit > _SAME) * (1 + found.score / 2) * (1 - _SHUN * _claimed(view))
    if fit.any():
        box, track = found.box[fit.argmax()], found.track[fit.argmax()]
    place, aspect, zero = places_of(box), box[2] / box[3], np.zeros(1)
    clothes = appearance.clothes(view.image, place, aspect)
    return Sightings(
        place[None], np.array([aspect]), zero, zero > 0, np.array([track]), zero, clothes[None]
    )


def _claimed(view: View) -> Flags:
    """Each labelled person has one detection, which leaves any other for someone behind them."""
    fit, claimed = iou(view.labelled[:, None], view.found.box), np.zeros(len(view.found), bool)
    if fit.size:
        fit *= (fit > _TAKEN_FROM) * (1 + view.found.score / 2)
        claimed[fit.argmax(axis=1)[fit.any(axis=1)]] = True
    return claimed


class Lookout:
    def __init__(self, view: View, start: Sightings, end: Sightings) -> None:
        self._own = np.setdiff1d([start.track, end.track], NO_TRACK)
        """The detector's tracks that were drawn on, which a label nearby may not claim."""
        self._aspect = float(start.aspect[0])
        self.matcher = Matcher(view.image, start.place[0], self._aspect)
        self._since = dict.fromkeys(view.found.track.tolist(), view.time)

    def sightings(self, view: View, beam: Beam) -> Sightings:
        found, aspect = view.found, self._aspect
        since = np.array([self._since.setdefault(t, view.time) for t in found.track.tolist()])
        ages = np.where(found.track == NO_TRACK, -1, np.abs(view.time - since))
        taken = _claimed(view) & ~np.isin(found.track, self._own)
        near = beam.surprise(places_of(found.box)).min(axis=0) < _NEAR
        found = found.take(near)

        place, fit = self.matcher.find(view.image, beam.place[0])
        matched = _MATCH_GAIN * (fit - _MATCH) - _SECOND * bool(len(view.found))

        boxes = np.vstack([found.box, boxes_of(place, aspect)])
        worth = np.append(_SURE * np.log(found.score + _FLOOR), matched)
        taken = np.append(taken[near], (iou(view.labelled, boxes[-1]) > _TAKEN_FROM).any())
        places = places_of(boxes)
        return Sightings(
            places,
            boxes[:, 2] / boxes[:, 3],
            worth - _TAKEN * taken,
            taken,
            np.append(found.track, NO_TRACK),
            np.append(ages[near], -1),
            np.array([appearance.clothes(view.image, place, aspect) for place in places]),
        )
