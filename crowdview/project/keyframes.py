"""Reshaping boxes, and interpolating between keyframes.

Rows are in the order that `by_track` gives, and `step` is the stride of the labelled frames.
A stretch is a track's boxes on successive frames. Its ends are keyframes, and so is each box whose
flags differ from those of the box before: CVAT keeps nothing but keyframes.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdview.core.arrays import Boxes, Flags, Ints
from crowdview.core.boxes import interpolate, to_corners
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.formats.attributes import AREA
from crowdview.formats.cvat import interpolate_keyframes
from crowdview.formats.values import MAX_PIXELS, BadValue

ROUNDING = 1e-9


def valid_boxes(given: ArrayLike) -> Boxes:
    """Check boxes and return them with shape (n, 4). A negative side, from a drag, is flipped."""
    boxes = np.array(given, np.float64).reshape(-1, 4)
    if not (np.abs(boxes) <= MAX_PIXELS).all():
        raise CrowdviewError(f"A box's place and size must be numbers within {MAX_PIXELS:,}.")
    if not boxes[:, 2:].all():
        raise CrowdviewError("A box needs a width and a height.")
    boxes[:, :2] += np.minimum(boxes[:, 2:], 0)
    boxes[:, 2:] = np.abs(boxes[:, 2:])
    return boxes


def reshaped(rows: BoxTable, boxes: Boxes, changed: Flags, origin: Origin) -> BoxTable:
    """Give the `changed` rows new boxes. A visible box follows a move, and is clipped by a resize.

    An adopted box stays adopted, since a nudge would not stop it flattering the detector.
    """
    resized = changed & (np.abs(boxes - rows.box)[:, 2:].max(axis=1) > ROUNDING)
    visible, attributes = rows.visible_box.copy(), rows.attributes.copy()
    visible[changed & ~resized, :2] += (boxes - rows.box)[changed & ~resized, :2]
    visible[resized] = cut_to(visible[resized], boxes[resized])
    attributes[resized] = without_area(attributes[resized])
    origins = np.where(changed & (rows.origin != Origin.ADOPTED), np.uint8(origin), rows.origin)
    return replace(rows, box=boxes, visible_box=visible, attributes=attributes, origin=origins)


def cut_to(inner: Boxes, outer: Boxes) -> Boxes:
    """Clip each of the (n, 4) inner boxes to its outer box. NaN where nothing is left."""
    start = np.maximum(inner[:, :2], outer[:, :2])
    size = np.minimum(inner[:, :2] + inner[:, 2:], outer[:, :2] + outer[:, 2:]) - start
    return np.where(size.min(axis=1, keepdims=True) > 0, np.hstack([start, size]), np.nan)


def without_area(attributes: NDArray[np.object_]) -> NDArray[np.object_]:
    """Drop COCO's area from the attributes, as it would no longer be that of the object."""
    result = attributes.copy()
    for row in np.flatnonzero(attributes):
        if AREA in attributes[row]:
            result[row] = {k: v for k, v in attributes[row].items() if k != AREA} or None
    return result


def by_track(rows: BoxTable) -> BoxTable:
    """Sort rows by track, then frame, then id."""
    return rows.take(np.lexsort((rows.id, rows.frame, rows.track)))


def track_frame_keys(rows: BoxTable) -> NDArray[np.complex128]:
    """Track and frame as one value, which sorts as `by_track` does."""
    return rows.track + 1j * rows.frame


def ends(rows: BoxTable, step: int) -> Flags:
    """A mask of the first and the last box of each stretch."""
    broken = np.ones(len(rows) + 1, bool)
    broken[1:-1] = ~_same_track(rows) | (np.diff(rows.frame) > step)
    return broken[:-1] | broken[1:]


def needed_keys(rows: BoxTable, step: int) -> Flags:
    """A mask of the rows that must be keyframes: ends, and changes of class or flags."""
    needed = ends(rows, step)
    for column in (rows.occluded, rows.ignore, rows.region, rows.class_index):
        needed[1:] |= column[1:] != column[:-1]
    return needed


def beside(rows: BoxTable, chosen: Flags) -> Flags:
    """The chosen rows, and their neighbours in their tracks."""
    near, same = chosen.copy(), _same_track(rows)
    near[1:] |= chosen[:-1] & same
    near[:-1] |= chosen[1:] & same
    return near


def pinned(rows: BoxTable, step: int, among: Flags) -> BoxTable:
    """Make keyframes of those of `among` that have to be. No box moves."""
    return replace(rows, keyframe=rows.keyframe | (among & needed_keys(rows, step)))


def reinterpolated(rows: BoxTable, step: int, moved: Flags) -> BoxTable:
    """Interpolate again, as far as the next keyframe on either side of each moved row."""
    keys = rows.keyframe | ends(rows, step)
    before, after = _nearest(keys)
    so_far = np.concatenate([[0], np.cumsum(moved)])
    loose = ~keys & (so_far[after + 1] > so_far[before])
    boxes = np.where(loose[:, None], _on_line(rows.frame, rows.box, before, after), rows.box)
    return reshaped(rows, boxes, loose, Origin.INTERPOLATED)


def gap_fillers(rows: BoxTable, step: int, after: Flags) -> BoxTable:
    """Interpolated boxes for the gap that follows each row of `after`. They need ids."""
    marks = replace(rows, id=np.zeros(len(rows), np.int64))
    try:
        filled = interpolate_keyframes(marks, ~after | (rows.track == NO_TRACK), step)
    except BadValue as error:
        raise CrowdviewError(f"This track is too long: {error}.") from error
    filled = filled.take(filled.id > 0)
    return replace(filled, attributes=without_area(filled.attributes))


def fewest_keys(rows: BoxTable, step: int, tolerance: float) -> Flags:
    """Keyframes that keep every edge within the tolerance, by Douglas and Peucker's method."""
    keys, corners = needed_keys(rows, step), to_corners(rows.box)
    unsettled = np.arange(len(rows))
    while len(unsettled):
        before, after = _nearest(keys[unsettled])
        own = corners[unsettled]
        error = np.abs(_on_line(rows.frame[unsettled], own, before, after) - own).max(axis=1)
        starts = np.flatnonzero(keys[unsettled])
        worst = np.repeat(np.maximum.reduceat(error, starts), np.diff(starts, append=len(own)))
        too_far = worst > tolerance + ROUNDING
        candidates = np.flatnonzero(too_far & (error == worst))
        keys[unsettled[candidates[np.unique(before[candidates], return_index=True)[1]]]] = True
        too_far[after[too_far]] = True
        unsettled = unsettled[too_far]
    return keys


def _same_track(rows: BoxTable) -> Flags:
    return (rows.track[1:] == rows.track[:-1]) & (rows.track[1:] != NO_TRACK)


def _nearest(keys: Flags) -> tuple[Ints, Ints]:
    """For each row, the key at or before it and the key at or after it."""
    rows = np.arange(len(keys))
    before = np.maximum.accumulate(np.where(keys, rows, 0))
    return before, np.minimum.accumulate(np.where(keys, rows, len(keys) - 1)[::-1])[::-1]


def _on_line(frames: Ints, boxes: Boxes, before: Ints, after: Ints) -> Boxes:
    share = (frames - frames[before]) / np.maximum(frames[after] - frames[before], 1)
    return interpolate(boxes[before], boxes[after], share)
