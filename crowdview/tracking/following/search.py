"""Follow one way from a box, by the best path through everything that might be the person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import from_corners, iou, share_inside, to_corners
from crowdview.core.table import Columns
from crowdview.tracking.association import to_boxes, to_positions
from crowdview.tracking.following import FollowedPath, SearchFrame, StopReason
from crowdview.tracking.following.beam import UNSEEN, Beam, Candidates
from crowdview.tracking.following.candidates import CandidateFinder, drawn_candidate
from crowdview.tracking.following.identity import SURE, Identity, clarity_of, describe
from crowdview.tracking.smoothing import smooth_path

_PATIENCE, _GUESS, _COAST = 4.0, 2.0, 0.8
"""Seconds without a sure match: before the search gives up, before a path to a keyframe counts
as guessed, and before the end of a path is in doubt."""
_LEAST_INSIDE = np.array([0.8, 0.55])
"""Where a path ends, in shares of the most width and height that have been in the picture. Someone
near loses their feet long before they leave."""
_SMOOTHING = 0.2
"""Seconds over which boxes are averaged."""
_BESIDE, _NEIGHBOURS = 0.3, 12
"""The overlap under which a box is of somebody else, and how many such are learned at first."""
_FADE = 0.7
_LASTING = np.array([0.5, 0.7, 0.7, 0.7])
"""How much of the drawn box's offset in x, y, width and height is left after some `_FADE`s."""


@dataclass(frozen=True, eq=False)
class _Steps(Columns):
    """One frame of every path in the beam, or every frame of one path."""

    frame: Ints
    time: Floats
    parent: Ints
    box: Boxes
    seen: Flags
    taken: Flags
    unsure: Floats

    @classmethod
    def of(cls, view: SearchFrame, beam: Beam, candidates: Candidates, aspect: float) -> "_Steps":
        seen, boxes = beam.candidate != UNSEEN, to_boxes(beam.position, aspect)
        boxes[seen] = to_boxes(candidates.position, candidates.aspect)[beam.candidate[seen]]
        frame, time = (np.broadcast_to(value, len(beam)) for value in (view.frame, view.time))
        taken = np.append(candidates.taken, False)[beam.candidate]
        return cls(frame, time, beam.parent, boxes, seen, taken, beam.unsure)


def follow_path(
    views: Iterator[SearchFrame],
    box: Boxes,
    goal: tuple[SearchFrame, Boxes] | None = None,
    examples: Sequence[tuple[SearchFrame, Boxes]] = (),
) -> FollowedPath:
    """Follow the person in `box`, which is on the first of `views`, until they are lost or gone.

    `views` may run either way in time, and may skip frames. A `goal` is the last of them with the
    person's box there, and makes the path end on that box. `examples` show the person elsewhere.
    """
    view = next(views)
    picture = np.array([0, 0, *view.image.shape[1::-1]])
    start = drawn_candidate(view, box)
    end = drawn_candidate(*goal) if goal else start
    identity = _identity([(view, box), *([goal] if goal else []), *examples])
    beam, aspect = Beam.at(start, identity.embedding), start.aspect[0]
    finder, steps = CandidateFinder(view, start, end), [_Steps.of(view, beam, start, aspect)]
    stop = StopReason.FOOTAGE
    most_inside = np.max([_inside(b, picture) for b in (box, *(b for _, b in examples))], axis=0)
    if not goal and np.any(_inside(box, picture) < _LEAST_INSIDE * most_inside):
        return FollowedPath(np.array([view.frame]), box[None], StopReason.EDGE, view.frame)
    for view in views:
        beam = beam.predicted(abs(view.time - steps[-1].time[0]))
        candidates = finder.candidates(view, beam)
        evidence, recognised = identity.evidence(beam.appearance, candidates)
        beam = beam.extended(candidates, evidence, recognised)
        beam = beam.pruned(
            beam.goal_cost(end.position[0], abs(goal[0].time - view.time)) if goal else 0
        )
        steps.append(_Steps.of(view, beam, candidates, aspect))
        if steps[-1].seen[0]:
            finder.learn(view, to_positions(steps[-1].box[0]))
            if recognised[own := beam.candidate[0]]:
                boxes = to_boxes(candidates.position, candidates.aspect)
                beside = candidates.take(iou(boxes, boxes[own]) < _BESIDE)
                own_look = candidates.appearance[own]
                identity.remember_others(beside.appearance, beside.clarity, own_look)
        inside = _inside(to_boxes(beam.position[0], aspect), picture)
        leaves = np.any(inside <= _LEAST_INSIDE * most_inside)
        most_inside = np.maximum(inside, most_inside)
        if not goal and (leaves or beam.unsure[0] > _PATIENCE):
            stop = StopReason.EDGE if leaves else StopReason.LOST
            break

    path = _best_path(steps)
    if goal:
        path.box[-1], path.seen[-1] = to_boxes(end.position, end.aspect), True
        stop, frame = _doubt_between(path)
    else:
        path, stop = _sure_part(path, stop)
        frame = int(path.frame[-1])
    boxes = _shaped(path.time, path.box, path.seen, box, goal[1] if goal else None, picture)
    way = -1 if path.frame[-1] < path.frame[0] else 1
    frames = np.arange(path.frame[0], path.frame[-1] + way, way)
    every = [np.interp(way * frames, way * path.frame, side) for side in boxes.T]
    return FollowedPath(frames, np.column_stack(every), stop, frame)


def _identity(drawn: list[tuple[SearchFrame, Boxes]]) -> Identity:
    """Learn the person from the drawn boxes, and others from those who are nearest to them."""
    looks = [drawn_candidate(view, box) for view, box in drawn]
    identity = Identity(Candidates.concatenate(looks))
    for (view, box), own in zip(drawn, looks, strict=True):
        boxes = view.found.box[(view.found.score > SURE) & (iou(view.found.box, box) < _BESIDE)]
        nearest = np.argsort(np.abs(boxes - box).sum(axis=1))[:_NEIGHBOURS]
        others = describe(view, boxes[nearest])
        identity.remember_others(others.embedding, clarity_of(others), own.appearance[0])
    return identity


def _inside(box: Boxes, picture: Boxes) -> Floats:
    """The shares of a box's width and height that are in the picture."""
    corners = to_corners(box).clip(0, np.tile(picture[2:], 2))
    return np.asarray((corners[2:] - corners[:2]) / box[2:])


def _best_path(steps: list[_Steps]) -> _Steps:
    path, row = [], 0
    for step in reversed(steps):
        path.append(step.take(slice(row, row + 1)))
        row = step.parent[row]
    return _Steps.concatenate(path[::-1])


def _sure_part(path: _Steps, stop: StopReason) -> tuple[_Steps, StopReason]:
    length = int(np.flatnonzero(path.unsure == 0)[-1]) + 1
    if path.unsure[-1] > _COAST:
        stop = StopReason.TAKEN if path.taken[length:].any() else StopReason.LOST
    return path if stop is StopReason.FOOTAGE else path.take(slice(length)), stop


def _doubt_between(path: _Steps) -> tuple[StopReason, int]:
    worst = int(path.unsure.argmax())
    if path.unsure[worst] <= _GUESS:
        return StopReason.KEY, int(path.frame[-1])
    last_sure = np.flatnonzero(path.unsure[:worst] == 0)[-1]
    return StopReason.GUESSED, int(path.frame[(last_sure + worst + 1) // 2])


def _shaped(
    times: Floats, boxes: Boxes, seen: Flags, start: Boxes, goal: Boxes | None, picture: Boxes
) -> Boxes:
    """Smooth a path, and offset its boxes to match how `start` and any `goal` were drawn."""
    times = np.abs(times - times[0])
    known = seen | (np.arange(len(seen)) > np.flatnonzero(seen)[-1])
    filled = [np.interp(times, times[known], column) for column in _terms(boxes[known]).T]
    path = smooth_path(times, np.column_stack(filled), _SMOOTHING)
    offset = _offset(path[0], start, times, picture)
    if goal is not None:
        share = np.linspace(0, 1, len(times))[:, None]
        offset += share * (_offset(path[-1], goal, times[-1] - times, picture) - offset)
    size = np.exp(path[:, 2:] + offset[:, 2:])
    centre = path[:, :2] + offset[:, :2] * np.exp(path[:, 3:])
    result = np.hstack([centre - size / 2, size])
    if share_inside(start, picture) > 0.99:
        result = from_corners(to_corners(result).clip(0, np.tile(picture[2:], 2)))
        result[:, 2:] = np.maximum(result[:, 2:], 1)
    return result


def _terms(boxes: Boxes) -> Floats:
    """The centre, and the logarithm of the size."""
    return np.concatenate([boxes[..., :2] + boxes[..., 2:] / 2, np.log(boxes[..., 2:])], axis=-1)


def _offset(terms: Floats, drawn: Boxes, seconds: Floats, picture: Boxes) -> Floats:
    offset = _terms(drawn) - terms
    offset[:2] /= np.exp(terms[3])
    # A box that is cut by the picture's edge says little about the person's shape.
    lasting = _LASTING * (share_inside(drawn + np.array([-2, -2, 4, 4]), picture) > 0.999)
    return np.asarray(offset * (lasting + (1 - lasting) * np.exp(-seconds / _FADE)[:, None]))
