"""How hypotheses overlap: by box, by attraction (Eq. 6) and by exclusion (Eq. 7).

Part weights have shape (hypotheses, parts), and are zero for a part that the detector lacks.
"""

import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints


@njit(nogil=True, cache=True, inline="always")
def _intersection(a: Boxes, b: Boxes) -> float:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0.0) * max(height, 0.0)


@njit(nogil=True, cache=True, inline="always")
def _iou(a: Boxes, b: Boxes) -> float:
    shared = _intersection(a, b)
    return shared / (a[2] * a[3] + b[2] * b[3] - shared) if shared else 0.0


@njit(nogil=True, cache=True)
def attraction(part_boxes: Boxes, weights: Floats, row: int, others: Ints) -> Floats:
    """Between one hypothesis and each of the others: how well their like parts coincide."""
    result = np.zeros(len(others))
    for index, other in enumerate(others):
        for part in range(weights.shape[1]):
            mine, theirs = weights[row, part], weights[other, part]
            if mine and theirs:
                shared = _iou(part_boxes[row, part], part_boxes[other, part])
                result[index] += (mine + theirs) / 2 * shared
    return result


@njit(nogil=True, cache=True)
def exclusion(part_boxes: Boxes, weights: Floats, row: int, others: Ints) -> Floats:
    """Between one hypothesis and each of the others: how much any of their parts collide."""
    result = np.zeros(len(others))
    for part in np.flatnonzero(weights[row]):
        for index, other in enumerate(others):
            for their_part in range(weights.shape[1]):
                if weights[other, their_part]:
                    shared = _iou(part_boxes[row, part], part_boxes[other, their_part])
                    result[index] += (weights[row, part] + weights[other, their_part]) / 2 * shared
    return result


@njit(nogil=True, cache=True)
def suppress(boxes: Boxes, protected: Flags, limit: float, by_iou: bool) -> tuple[Ints, Floats]:
    """Greedy non-maximum suppression of boxes that are sorted from the best down.

    Returns, for each box, the index of the box that suppressed it (-1 if kept) and their overlap:
    IoU, or else the share of the box that lies inside the other. `protected` boxes are all kept.
    """
    winners, overlaps = np.full(len(boxes), -1), np.zeros(len(boxes))
    kept, count = np.empty(len(boxes), np.int64), 0
    for row in range(len(boxes)):
        box = boxes[row]
        for better in kept[: 0 if protected[row] else count]:
            shared, whole = _intersection(box, boxes[better]), box[2] * box[3]
            if by_iou:
                whole += boxes[better, 2] * boxes[better, 3] - shared
            if shared > limit * whole:
                winners[row], overlaps[row] = better, shared / whole
                break
        else:
            kept[count] = row
            count += 1
    return winners, overlaps


@njit(nogil=True, cache=True)
def merge(
    part_boxes: Boxes, weights: Floats, protected: Flags, limit: float
) -> tuple[Ints, Floats]:
    """As `suppress`, by attraction."""
    winners, forces = np.full(len(weights), -1), np.zeros(len(weights))
    kept, count = np.empty(len(weights), np.int64), 0
    for row in range(len(weights)):
        pull = attraction(part_boxes, weights, row, kept[:count])
        if count and pull.max() > limit and not protected[row]:
            winners[row], forces[row] = kept[pull.argmax()], pull.max()
        else:
            kept[count] = row
            count += 1
    return winners, forces


@njit(nogil=True, cache=True)
def best_overlaps(boxes: Boxes, others: Boxes) -> tuple[Ints, Floats]:
    """For each box: which of the others it overlaps most, or -1, and their IoU."""
    nearest, overlaps = np.full(len(boxes), -1), np.zeros(len(boxes))
    for row in range(len(boxes)):
        for other in range(len(others)):
            overlap = _iou(boxes[row], others[other])
            if overlap > overlaps[row]:
                nearest[row], overlaps[row] = other, overlap
    return nearest, overlaps
