"""Follow one way from a box, by the best path through everything that might be the person."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.columns import Columns
from crowdview.tracking.following.appearance import boxes_of, places_of
from crowdview.tracking.following.beam import UNSEEN, Beam, Sightings
from crowdview.tracking.following.shaping import shaped
from crowdview.tracking.following.sightings import Lookout, drawn
from crowdview.tracking.following.view import Stop, Trail, View

_PATIENCE, _COAST = 2.0, 0.8
"""Seconds without a sure sighting: before the search gives up, and before its end is in doubt."""
_LEAST_INSIDE = 0.8
"""Of the most that has been in the picture, since someone near may never show their feet."""


@dataclass(frozen=True, eq=False)
class _Steps(Columns):
    """One frame of every path in the beam, or every frame of one path."""

    frame: Ints
    time: Floats
    parent: Ints
    box: Boxes
    seen: Flags
    unsure: Floats

    @classmethod
    def of(cls, view: View, beam: Beam, sightings: Sightings, aspect: float) -> "_Steps":
        seen, boxes = beam.sighting != UNSEEN, boxes_of(beam.place, aspect)
        boxes[seen] = boxes_of(sightings.place, sightings.aspect)[beam.sighting[seen]]
        frame, time = (np.broadcast_to(value, len(beam)) for value in (view.frame, view.time))
        return cls(frame, time, beam.parent, boxes, seen, beam.unsure)


def trail(views: Iterator[View], box: Boxes, goal: tuple[View, Boxes] | None = None) -> Trail:
    """`box` is on the first of `views`. A `goal` is the last of them, with the person's box."""
    view = next(views)
    picture = np.array([0, 0, *view.image.shape[1::-1]])
    start = drawn(view, box)
    end = drawn(*goal) if goal else start
    beam, lookout, aspect = Beam.at(start), Lookout(view, start, end), start.aspect[0]
    steps, clothes = [_Steps.of(view, beam, start, aspect)], np.vstack([start.clothes, end.clothes])
    stop, most_inside = Stop.FOOTAGE, share_inside(steps[0].box[0], picture)
    for view in views:
        beam = beam.ahead(abs(view.time - steps[-1].time[0]))
        sightings = lookout.sightings(view, beam)
        beam = beam.extended(sightings, clothes)
        beam = beam.pruned(beam.detour(end.place[0], abs(goal[0].time - view.time)) if goal else 0)
        steps.append(_Steps.of(view, beam, sightings, aspect))
        if steps[-1].seen[0]:
            lookout.matcher.learn(view.image, places_of(steps[-1].box[0]))
        inside = share_inside(boxes_of(beam.place[0], aspect), picture)
        leaves, most_inside = inside <= _LEAST_INSIDE * most_inside, max(inside, most_inside)
        if not goal and (leaves or beam.unsure[0] > _PATIENCE):
            stop = Stop.EDGE if leaves else Stop.LOST
            break

    path = _best_path(steps)
    if goal:
        path.box[-1], path.seen[-1] = boxes_of(end.place, end.aspect), True
        stop, frame = _doubt_between(path)
    else:
        path, stop = _sure_part(path, stop)
        frame = int(path.frame[-1])
    boxes = shaped(path.time, path.box, path.seen, box, goal[1] if goal else None, picture)
    return Trail(path.frame, boxes, stop, frame)


def _best_path(steps: list[_Steps]) -> _Steps:
    path, row = [], 0
    for step in reversed(steps):
        path.append(step.take(slice(row, row + 1)))
        row = step.parent[row]
    return _Steps.concatenate(path[::-1])


def _sure_part(path: _Steps, stop: Stop) -> tuple[_Steps, Stop]:
    length = int(np.flatnonzero(path.unsure == 0)[-1]) + 1
    if path.unsure[-1] > _COAST:
        stop = Stop.TAKEN if path.seen[length:].any() else Stop.LOST
    return path if stop is Stop.FOOTAGE else path.take(slice(length)), stop


def _doubt_between(path: _Steps) -> tuple[Stop, int]:
    worst = int(path.unsure.argmax())
    if path.unsure[worst] <= _PATIENCE:
        return Stop.KEY, int(path.frame[-1])
    last_sure = np.flatnonzero(path.unsure[:worst] == 0)[-1]
    return Stop.GUESSED, int(path.frame[(last_sure + worst + 1) // 2])
