"""Laying a followed path into a track, between the annotator's own keyframes."""

from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Ints
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.project.blocks import joined
from crowdview.project.commands.building import build, combine
from crowdview.project.edit import Edit
from crowdview.project.keyframes import beside, fewest_keys, reinterpolated, reshaped, without_area
from crowdview.project.truth import Truth

_TOLERANCE = 0.04
"""How far thinning may move an edge, as a share of the person's height."""


def loosened(truth: Truth, start: BoxTable, frames: range) -> Edit:
    """Hand the boxes of a track on `frames` over to following, and pin those on either side.

    `start` is one of them and stays as it is, as do the boxes on which a flag changes.
    """
    rows = truth.along(start)
    inside = (rows.frame >= frames.start) & (rows.frame < frames.stop)
    loose = inside & (rows.frame != start.frame[0])
    pinned = beside(rows, inside) & ~loose
    origin = np.where(loose & rows.keyframe, np.uint8(Origin.FOLLOWED), rows.origin)
    origin[pinned & (origin == Origin.FOLLOWED)] = Origin.ADOPTED
    new = replace(rows, keyframe=rows.keyframe | pinned, origin=origin)
    return build(truth, "", int(start.frame[0]), (rows, new))


def next_own_key(truth: Truth, start: BoxTable, way: int) -> BoxTable:
    """The row that following from `start` may not pass, going back (-1) or on (1), if any.

    It is `start` itself where the track is marked as outside next to it.
    """
    rows, marks = truth.along(start), truth.outside.of_tracks(start.track.tolist())
    ahead = (rows.frame - start.frame[0]) * way
    to_marks = (marks.frame - start.frame[0]) * way
    own = _own_keys(rows) & (ahead > 0)
    if (to_marks > 0).any():
        own |= ahead == ahead[ahead < to_marks[to_marks > 0].min()].max()
    return rows.take(np.flatnonzero(own)[::way][:1])


def lay_path(
    truth: Truth, start: BoxTable, frames: Ints, boxes: Boxes, gone: tuple[bool, bool]
) -> Edit:
    """A thinned path through `start`, which leaves the own keyframe on either side as it is.

    `frames` are sorted. Boxes that were there keep their flags, and a lone box gets a track. `gone`
    says whether the person is out of view before the path, and after it: what an earlier
    following left there is then removed.
    """
    start = truth.pick(start.frame[0], start.id)  # Its class may have changed since.
    frame, track = int(start.frame[0]), int(start.track[0])
    track = int(truth.new_tracks(1)[0]) if track == NO_TRACK else track
    before, after = (next_own_key(truth, start, way).frame.tolist() for way in (-1, 1))
    first = min(before, default=0 if gone[0] else max(int(frames[0]) - truth.step, 0))
    last = max(after, default=ALL_FRAMES.stop if gone[1] else int(frames[-1]) + truth.step)
    old = truth.along(start, range(first, last + 1))
    beyond = np.where(old.frame < frame, not gone[0], not gone[1]) & ~np.isin(old.frame, frames)
    fixed = [frame, *before, *after, *old.frame[beyond]]

    wanted = ((frames - frame) % truth.step == 0) & ~np.isin(frames, fixed)
    frames, boxes = frames[wanted], boxes[wanted]
    kept, is_new = old.take(np.isin(old.frame, frames)), ~np.isin(frames, old.frame)
    kept = reshaped(kept, boxes[~is_new], np.ones(len(kept), bool), Origin.ADOPTED)
    added = BoxTable.build(
        frames[is_new],
        boxes[is_new],
        id=truth.new_ids(int(is_new.sum())),
        class_index=start.class_index,
        ignore=start.ignore,
        attributes=without_area(start.attributes),
        origin=Origin.ADOPTED,
    )
    new = joined([old.take(np.isin(old.frame, fixed)), kept, added]).in_frame_order()
    new = replace(new, track=np.full(len(new), track))
    new = _thinned(new, np.isin(new.frame, fixed), truth.step)
    return build(truth, f"Follow track {track}", frame, (old, new))


def lay_again(truth: Truth, start: BoxTable, frames: Ints, boxes: Boxes, stretch: range) -> Edit:
    """Lay a path over the keyframes of a `stretch`. Boxes that it does not reach are kept."""
    laid = (frames >= stretch.start) & (frames < stretch.stop)
    frames, boxes = frames[laid], boxes[laid]
    reached = range(int(frames[0]), int(frames[-1]) + 1)
    if len(reached) == 1:
        return build(truth, "", reached[0])
    return combine(
        truth,
        f"Follow track {start.track[0]} again",
        lambda now: loosened(now, start, reached),
        lambda now: lay_path(now, start, frames, boxes, (False, False)),
    )


def _own_keys(rows: BoxTable) -> Flags:
    """A proposed keyframe becomes the annotator's when it is moved, or a flag changes on it."""
    own = rows.keyframe & (rows.origin != Origin.FOLLOWED)
    for column in (rows.occluded, rows.ignore, rows.class_index):
        own[1:] |= column[1:] != column[:-1]
    return np.asarray(own)


def _thinned(rows: BoxTable, fixed: Flags, step: int) -> BoxTable:
    keys = fixed | fewest_keys(rows, step, _TOLERANCE * float(np.median(rows.box[:, 3])))
    proposed = keys & ~(fixed & rows.keyframe)
    origin = np.where(proposed, np.uint8(Origin.FOLLOWED), rows.origin)
    return reinterpolated(replace(rows, keyframe=keys, origin=origin), step, ~keys)
