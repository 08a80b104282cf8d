"""Where the person may be on each frame: at a detection, or where the pixels match best."""

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK
from crowdview.track.following import appearance
from crowdview.track.following.appearance import boxes_of, places_of
from crowdview.track.following.beam import Beam, Sightings
from crowdview.track.following.view import View

_SAME, _SHUN = 0.45, 0.2
_SURE, _FLOOR = 0.5, 0.02
_TAKEN, _TAKEN_FROM = 6.0, 0.55
_MATCH, _MATCH_GAIN, _SECOND = 0.75, 8.0, 3.2
_LEARN, _KEEP = 0.05, 0.3
_NEAR = 10
_EXEMPT = 2


def drawn(view: View, box: Boxes) -> Sightings:
    """A box as the detector has it, so that it compares with the detector's others."""
    found, track = view.found, NO_TRACK
    fit = iou(found.box, box)
    fit *= (fit > _SAME) * (1 + found.score / 2) * (1 - _SHUN * _claimed(view))
    if fit.any():
        box, track = found.box[fit.argmax()], found.track[fit.argmax()]
    place, aspect, zero = places_of(box), box[2] / box[3], np.zeros(1)
    clothes = appearance.clothes(view.image, place, aspect)
    return Sightings(place[None], np.array([aspect]), zero, np.array([track]), zero, clothes[None])


def overlap_with_labelled(boxes: Boxes, view: View) -> Floats:
    return np.asarray(iou(boxes[:, None], view.labelled[None]).max(axis=1, initial=0))


def _claimed(view: View) -> Flags:
    """Each labelled person has one detection, which leaves any other for someone behind them."""
    fit, claimed = iou(view.labelled[:, None], view.found.box), np.zeros(len(view.found), bool)
    if fit.size:
        fit *= (fit > _TAKEN_FROM) * (1 + view.found.score / 2)
        claimed[fit.argmax(axis=1)[fit.any(axis=1)]] = True
    return claimed


class Lookout:
    def __init__(self, view: View, start: Sightings, end: Sightings) -> None:
        self._own = np.setdiff1d([start.track, end.track], NO_TRACK)[:_EXEMPT]
        self._aspect = float(start.aspect[0])
        self._first = self._lately = appearance.patch(view.image, start.place[0], self._aspect)
        self._since = dict.fromkeys(view.found.track.tolist(), view.time)

    def learn(self, view: View, place: Floats) -> None:
        now = appearance.patch(view.image, place, self._aspect)
        self._lately = self._lately + _LEARN * (now - self._lately)

    def sightings(self, view: View, beam: Beam) -> Sightings:
        found, aspect = view.found, self._aspect
        since = np.array([self._since.setdefault(t, view.time) for t in found.track.tolist()])
        ages = np.where(found.track == NO_TRACK, -1, np.abs(view.time - since))
        taken = _claimed(view) & ~np.isin(found.track, self._own)
        near = (beam.surprise(places_of(found.box)) < _NEAR).any(axis=0)
        found = found.take(near)

        wanted = _KEEP * self._first + (1 - _KEEP) * self._lately
        place, fit = appearance.best_match(view.image, wanted, beam.place[0], aspect)
        matched = _MATCH_GAIN * (fit - _MATCH) - _SECOND * bool(len(view.found))

        boxes = np.vstack([found.box, boxes_of(place, aspect)])
        worth = np.append(_SURE * np.log(found.score + _FLOOR), matched)
        taken = np.append(taken[near], overlap_with_labelled(boxes[-1:], view) > _TAKEN_FROM)
        places = places_of(boxes)
        return Sightings(
            places,
            boxes[:, 2] / boxes[:, 3],
            worth - _TAKEN * taken,
            np.append(found.track, NO_TRACK),
            np.append(ages[near], -1),
            np.array([appearance.clothes(view.image, place, aspect) for place in places]),
        )
