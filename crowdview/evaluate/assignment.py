"""One-to-one matching by the Hungarian method: each item is in at most one pair."""

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints


def assign_by_gain(first: Ints, second: Ints, gain: Ints) -> Flags:
    """A mask of the pairs with the greatest total gain, using a sparse solver."""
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
    """A mask of the largest possible set of pairs. Ties go to the greatest total IoU."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (first, second))
    gain = np.zeros((rows.max(initial=-1) + 1, columns.max(initial=-1) + 1))
    gain[rows, columns] = iou + len(iou)
    chosen = np.zeros(gain.shape, bool)
    chosen[linear_sum_assignment(gain, maximize=True)] = True
    return chosen[rows, columns]
