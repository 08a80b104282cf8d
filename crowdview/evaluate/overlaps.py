"""Overlapping pairs of boxes: finding them, assigning them one to one, and occlusion."""

from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable, Columns

MOST_PAIRS = 50_000_000
MOST_DENSE_CELLS = 500_000
"""The largest assignment that is solved as a full matrix, whose cost grows with its area."""
_MOST_UNINDEXED = 300
"""With up to this many boxes a frame, trying every pair is quicker than sorting them."""


@dataclass(frozen=True, eq=False)
class Overlaps(Columns):
    """Pairs of rows from two tables, in order of the first row and then the second."""

    first: Ints
    second: Ints
    iou: Floats
    inside: Floats
    """The share of the first box that lies inside the second."""

    def greatest_iou(self) -> "Overlaps":
        """The pair with the highest IoU for each first row that has any."""
        ranked = self.take(np.lexsort((-self.iou, self.first)))
        return ranked.take(np.diff(ranked.first, prepend=-1) > 0)

    def contested(self) -> Flags:
        """Mask of the pairs that share a box with another pair."""
        first, second = (np.bincount(rows)[rows] for rows in (self.first, self.second))
        return (first > 1) | (second > 1)


def capped_threshold(iou: float) -> float:
    """Cap an IoU threshold just under 1, which equal boxes can miss through rounding."""
    return min(iou, 1 - 1e-10)


def find_overlaps(first: BoxTable, second: BoxTable, least: float = 0.0) -> Overlaps:
    """Find the pairs on each frame where `least` or more of the first box lies in the second.

    IoU never exceeds that share, so every pair with an IoU of `least` or more is among them.
    """
    from crowdview.evaluate.kernels import bounding_tree, list_overlaps

    spans = np.stack(
        [np.searchsorted(second.frame, first.frame, side) for side in ("left", "right")], axis=1
    )
    # Copies have one type and layout whatever the caller's, so the kernel compiles only once.
    ours, theirs = (np.array(table.box, np.float64, order="C") for table in (first, second))
    order, bounds = None, np.empty((0, 4))
    if np.diff(spans).max(initial=0) > _MOST_UNINDEXED:
        order = _neighbours_together(second)
        theirs = theirs[order]
        bounds = bounding_tree(theirs)
    count, room = 3 * len(first), -1
    while count > room:
        room = count
        rows, shares = np.empty((room, 2), np.int64), np.empty((room, 2))
        count = list_overlaps(ours, theirs, bounds, spans, least - 1e-9, MOST_PAIRS, rows, shares)
        if count > MOST_PAIRS:
            raise CrowdviewError(
                f"Over {MOST_PAIRS:,} pairs of boxes overlap, which is more than can be scored at "
                "once. Score fewer frames, or check that the boxes are not all on one frame."
            )
    pairs = Overlaps(*rows[:count].T.copy(), *shares[:count].T.copy())
    if order is None:
        return pairs
    pairs = replace(pairs, second=order[pairs.second])
    return pairs.take(np.argsort(pairs.first * len(second) + pairs.second, kind="stable"))


def _neighbours_together(table: BoxTable) -> Ints:
    """The rows in sort-tile-recursive order: each frame in upright strips, each strip downwards."""
    frame = table.frame
    start, stop = (np.searchsorted(frame, frame, side) for side in ("left", "right"))
    by_x = np.lexsort((table.box[:, 0], frame))
    strip = (np.arange(len(frame)) - start) // np.sqrt(stop - start)
    return by_x[np.lexsort((table.box[by_x, 1], strip, frame))]


def assign_by_gain(first: Ints, second: Ints, gain: Floats | Ints) -> Flags:
    """Choose one-to-one pairs with the greatest total gain, and return their mask.

    The arrays list the candidate pairs, each once. There may be very many.
    """
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (first, second))
    shape = int(rows.max(initial=-1)) + 1, int(columns.max(initial=-1)) + 1
    return assign_cells(rows, columns, gain, shape)


def assign_cells(rows: Ints, columns: Ints, gain: Floats | Ints, shape: tuple[int, int]) -> Flags:
    """As `assign_by_gain`, for pairs that are cells of a matrix of this shape."""
    if shape[0] * shape[1] <= MOST_DENSE_CELLS:
        from scipy.optimize import linear_sum_assignment

        matrix, chosen = np.zeros(shape), np.zeros(shape, bool)
        matrix[rows, columns] = gain
        chosen[linear_sum_assignment(matrix, maximize=True)] = True
        return chosen[rows, columns]

    from crowdview.evaluate.kernels import assign_sparsely

    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(shape[0] + 1))
    candidates = columns[order].astype(np.int64), gain[order].astype(np.float64)
    taken: Flags = assign_sparsely(starts, *candidates, shape[1])[rows] == columns
    return taken


def labelled_visibility(truth: BoxTable) -> Floats:
    """The visible share of each person, from a labelled number or visible box. Else NaN."""
    visibility = truth.visibility.astype(np.float64)
    rows = np.isnan(visibility) & ~np.isnan(truth.visible_box[:, 0])
    visibility[rows] = share_inside(truth.box[rows], truth.visible_box[rows])
    return visibility


def estimated_visibility(truth: BoxTable) -> Floats:
    """The share of each box that no nearer box covers. Nearer means with its feet lower down."""
    from crowdview.evaluate.kernels import covered_shares

    pairs = find_overlaps(truth, truth)
    feet = truth.box[:, 1] + truth.box[:, 3]
    pairs = pairs.take((feet[pairs.second] > feet[pairs.first]) & ~truth.region[pairs.second])
    starts = np.searchsorted(pairs.first, np.arange(len(truth) + 1))
    return 1 - covered_shares(np.array(truth.box, np.float64, order="C"), starts, pairs.second)
