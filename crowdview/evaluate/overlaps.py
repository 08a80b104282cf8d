"""Overlapping pairs of boxes: finding them, assigning them one to one, and occlusion."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable, Columns

MOST_PAIRS = 50_000_000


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


def capped_threshold(iou: float) -> float:
    """Cap an IoU threshold just under 1, which equal boxes can miss through rounding."""
    return min(iou, 1 - 1e-10)


def find_overlaps(first: BoxTable, second: BoxTable, least: float = 0.0) -> Overlaps:
    """Find the pairs on each frame where `least` or more of the first box lies in the second.

    IoU never exceeds that share, so every pair with an IoU of `least` or more is among them.
    """
    from crowdview.evaluate.kernels import list_overlaps

    spans = np.stack(
        [np.searchsorted(second.frame, first.frame, side) for side in ("left", "right")], axis=1
    )
    # Copies have one type and layout whatever the caller's, so the kernel compiles only once.
    boxes = [np.array(table.box, np.float64, order="C") for table in (first, second)]
    room = 3 * len(first)
    while True:
        rows, shares = np.empty((room, 2), np.int64), np.empty((room, 2))
        count = list_overlaps(*boxes, spans, least - 1e-9, rows, shares)
        if count <= room:
            return Overlaps(*rows[:count].T.copy(), *shares[:count].T.copy())
        if count > MOST_PAIRS:
            raise CrowdviewError(
                f"{count:,} pairs of boxes overlap, and at most {MOST_PAIRS:,} can be scored at "
                "once. Score fewer frames, or check that the boxes are not all on one frame."
            )
        room = count


def assign_by_gain(first: Ints, second: Ints, gain: Ints) -> Flags:
    """Choose one-to-one pairs with the greatest total gain, and return their mask.

    The arrays list the candidate pairs. The solver is sparse, so there may be many items.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not len(first):
        return np.zeros(0, bool)
    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (first, second))
    height, width = rows.max() + 1, columns.max() + 1
    # A spare column for each row stands for "unmatched". The solver takes 0 to mean no pair.
    spare = np.arange(height)
    ends = np.array([np.append(rows, spare), np.append(columns, width + spare)], np.int32)
    graph = csr_array((np.append(gain + 1, np.ones(height)), tuple(ends)))
    _, chosen = min_weight_full_bipartite_matching(graph, maximize=True)
    return chosen[rows] == columns


def assign_by_iou(first: Ints, second: Ints, iou: Floats) -> Flags:
    """Choose the most one-to-one pairs by the Hungarian method, and return their mask.

    Ties go to the greatest total IoU.
    """
    from scipy.optimize import linear_sum_assignment

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (first, second))
    gain = np.zeros((rows.max(initial=-1) + 1, columns.max(initial=-1) + 1))
    gain[rows, columns] = iou + len(iou)
    chosen = np.zeros(gain.shape, bool)
    chosen[linear_sum_assignment(gain, maximize=True)] = True
    return chosen[rows, columns]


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
