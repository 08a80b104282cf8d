"""Pairing and grouping the rows of box tables."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from crowdview.audit.finding import boxes_at
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.progress import check_cancelled
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate.overlaps import assign_by_iou

_LINKS, _LINK_GAP = 0.4, 3


def touching(first: BoxTable, second: BoxTable) -> tuple[Ints, Ints, Floats]:
    """The rows of each pair that overlaps on one frame, and its IoU."""
    parts: list[tuple[Ints, Ints, Floats]] = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
    for frame in np.unique(first.frame).tolist():
        check_cancelled()
        mine, theirs = first.rows_on(frame), second.rows_on(frame)
        overlap = iou(first.box[mine, None], second.box[None, theirs])
        a, b = np.nonzero(overlap)
        parts.append((a + mine.start, b + theirs.start, overlap[a, b]))
    a, b, overlap = map(np.concatenate, zip(*parts, strict=True))
    return a, b, overlap


def chains(table: BoxTable, slots: Ints) -> Ints:
    """Each row's track. Rows without one are linked by overlap, under numbers below -1."""
    owner = table.track.copy()
    loose = np.flatnonzero(owner == NO_TRACK)
    owner[loose] = NO_TRACK - 1 - loose
    ends = loose[:0]
    for rows in groups(slots[loose], loose):
        check_cancelled()
        ends = ends[slots[ends] >= slots[rows[0]] - _LINK_GAP]
        overlap = iou(table.box[ends, None], table.box[None, rows])
        a, b = np.nonzero(overlap > _LINKS)
        kept = assign_by_iou(a, b, overlap[a, b])
        owner[rows[b[kept]]] = owner[ends[a[kept]]]
        ends = np.r_[np.delete(ends, a[kept]), rows]
    return owner


def groups(keys: Ints, rows: Ints) -> list[Ints]:
    """`rows` by key, each group in the order given."""
    order = np.argsort(keys, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else []


def stretches(slots: Ints, chosen: Flags, gap: int = 3) -> Iterator[slice]:
    """Runs of chosen rows, which go on over short lapses."""
    check_cancelled()
    rows = np.flatnonzero(chosen)
    for run in np.split(rows, np.flatnonzero(np.diff(slots[rows]) > gap) + 1):
        if len(run):
            yield slice(run[0], run[-1] + 1)


def centres(boxes: Boxes) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def change(start: Boxes, end: Boxes) -> Floats:
    """How the centre moves, in widths and heights, and the logarithm of how the size grows."""
    moved = (centres(end) - centres(start)) / start[..., 2:]
    return np.concatenate([moved, np.log(end[..., 2:] / start[..., 2:])], axis=-1)


def changed(start: Boxes, by: Floats) -> Boxes:
    size = start[..., 2:] * np.exp(by[..., 2:])
    return np.concatenate([centres(start) + by[..., :2] * start[..., 2:] - size / 2, size], axis=-1)


def steady_path(wanted: Ints, frames: Ints, boxes: Boxes) -> Boxes:
    """On each of `wanted`, through the boxes on `frames`, without a detector's jitter."""
    waits = np.diff(wanted)
    breaks = np.flatnonzero(waits > waits.min(initial=wanted[-1])) + 1
    return np.concatenate(
        [_steadied(run) for run in np.split(boxes_at(wanted, frames, boxes), breaks)]
    )


def _steadied(boxes: Boxes) -> Boxes:
    steady: Boxes = median_filter(boxes, (5, 1), mode="nearest")
    steady[1:-1] = uniform_filter1d(steady, 3, axis=0)[1:-1]
    return steady
