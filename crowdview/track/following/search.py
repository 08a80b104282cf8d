"""Follow one way from a box, by the best path through everything that might be the person."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.track.following.appearance import boxes_of, places_of
from crowdview.track.following.beam import UNSEEN, Beam
from crowdview.track.following.shaping import shaped
from crowdview.track.following.sightings import Lookout, drawn, overlap_with_labelled
from crowdview.track.following.view import Stop, Trail, View

_PATIENCE, _COAST = 2.0, 0.8
"""Seconds unseen: before the person is lost, and before boxes from their pace alone are unsure."""
_LEAST_INSIDE = 0.6
_COVERED = 0.4
_PULL = 1.0


class _Step(NamedTuple):
    """What is kept of a frame, for each path of the beam."""

    frame: int
    time: float
    parent: Ints
    boxes: Boxes
    seen: Flags
    covered: Flags
    """By someone who is labelled."""


def trail(views: Iterator[View], box: Boxes, goal: tuple[View, Boxes] | None = None) -> Trail:
    """`box` is on the first of `views`. A `goal` is the last of them, with the person's box."""
    view = next(views)
    picture = np.array([0, 0, *view.image.shape[1::-1]])
    start = drawn(view, box)
    end = drawn(*goal) if goal else start
    beam, lookout, aspect = Beam.at(start), Lookout(view, start, end), start.aspect[0]
    known, yes = np.vstack([start.clothes, end.clothes]), np.ones(1, bool)
    steps = [_Step(view.frame, view.time, beam.parent, boxes_of(start.place, aspect), yes, ~yes)]
    stop, inside = Stop.KEY if goal else Stop.FOOTAGE, share_inside(steps[0].boxes[0], picture)
    for view in views:
        beam = beam.ahead(abs(view.time - steps[-1].time))
        seen = lookout.sightings(view, beam)
        beam = beam.extended(seen, known)
        beam = beam.pruned(
            _PULL * beam.detour(end.place[0], abs(goal[0].time - view.time)) if goal else 0
        )
        is_seen, boxes = beam.sighting != UNSEEN, boxes_of(beam.place, aspect)
        before, inside = inside, share_inside(boxes[0], picture)
        boxes[is_seen] = boxes_of(seen.place, seen.aspect)[beam.sighting[is_seen]]
        covered = overlap_with_labelled(boxes, view) > _COVERED
        steps.append(_Step(view.frame, view.time, beam.parent, boxes, is_seen, covered))
        if is_seen[0]:
            lookout.learn(view, places_of(boxes[0]))
        if not goal and inside < _LEAST_INSIDE and inside <= before:
            stop = Stop.EDGE
            break
        if not goal and beam.unseen[0] > _PATIENCE:
            stop = Stop.LOST
            break

    frames, times, boxes, is_seen, covered = _best_path(steps)
    if goal:
        boxes[-1], is_seen[-1] = boxes_of(end.place, end.aspect), True
        boxes = shaped(times, boxes, is_seen, box, goal[1], picture)
        gaps = np.abs(np.diff(times[is_seen]))
        if gaps.max(initial=0) > _PATIENCE:
            middle = frames[is_seen][gaps.argmax() :][:2].mean()
            return Trail(frames, boxes, Stop.GUESSED, int(middle))
        return Trail(frames, boxes, stop, int(frames[-1]))
    length = int(np.flatnonzero(is_seen)[-1]) + 1
    if abs(times[-1] - times[length - 1]) > _COAST:
        stop = Stop.TAKEN if covered[length] else Stop.LOST
    else:
        length = len(frames)
    boxes = shaped(times[:length], boxes[:length], is_seen[:length], box, None, picture)
    return Trail(frames[:length], boxes, stop, int(frames[length - 1]))


def _best_path(steps: list[_Step]) -> tuple[Ints, Floats, Boxes, Flags, Flags]:
    path, best = [], 0
    for step in reversed(steps):
        path.append((step.frame, step.time, step.boxes[best], step.seen[best], step.covered[best]))
        best = step.parent[best]
    frames, times, boxes, seen, covered = (np.array(c[::-1]) for c in zip(*path, strict=True))
    return frames, times, boxes, seen, covered
