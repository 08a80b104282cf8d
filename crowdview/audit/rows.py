"""Pairing and grouping the rows of box tables."""

from collections.abc import Iterator

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.progress import check_cancelled
from crowdview.core.table import BoxTable
from crowdview.evaluate.overlaps import find_overlaps


def touching(first: BoxTable, second: BoxTable) -> tuple[Ints, Ints, Floats]:
    """Find the boxes of two tables that overlap on one frame. Returns their rows and IoU."""
    check_cancelled()
    if not len(first):
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    # A few boxes are often set against a whole file, which must not be copied for it.
    start, stop = np.searchsorted(second.frame, [first.frame[0], first.frame[-1] + 1])
    pairs = find_overlaps(first, second.take(slice(start, stop)))
    return pairs.first, pairs.second + start, pairs.iou


def groups(keys: Ints, rows: Ints) -> list[Ints]:
    """Group `rows` by key, keeping their order within each group."""
    order = np.argsort(keys, kind="stable")
    return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else []


def stretches(slots: Ints, chosen: Flags, gap: int = 3) -> Iterator[slice]:
    """Yield the runs of chosen rows. A run ends where the next is over `gap` slots away."""
    check_cancelled()
    rows = np.flatnonzero(chosen)
    for run in np.split(rows, np.flatnonzero(np.diff(slots[rows]) > gap) + 1):
        if len(run):
            yield slice(run[0], run[-1] + 1)


def centres(boxes: Boxes) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def change(start: Boxes, end: Boxes) -> Floats:
    """Compare boxes: the centre's move in widths and heights, and the log ratio of the size."""
    moved = (centres(end) - centres(start)) / start[..., 2:]
    return np.concatenate([moved, np.log(end[..., 2:] / start[..., 2:])], axis=-1)


def changed(start: Boxes, by: Floats) -> Boxes:
    """Apply a `change` to boxes."""
    size = start[..., 2:] * np.exp(by[..., 2:])
    return np.concatenate([centres(start) + by[..., :2] * start[..., 2:] - size / 2, size], axis=-1)
