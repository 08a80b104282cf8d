"""How much of each part lies behind other people or beyond the border."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.methods.trace import NOBODY

# A part is sampled on a grid of 8 by 8 points, one bit each, so that a union is a bitwise or.
_GRID = 8
Masks = NDArray[np.uint64]


class Cover:
    """The hidden share of every part of some hypotheses, as occluders are added."""

    def __init__(self, part_boxes: Boxes, frame_size: tuple[int, int]) -> None:
        self._part_boxes = part_boxes
        self._hidden = ~_points_inside(part_boxes, np.array([[0.0, 0.0, *frame_size]]))
        self._largest = np.bitwise_count(self._hidden)
        self.by = np.full(self._hidden.shape, NOBODY)
        """For each part, the id of the occluder that hides most of it."""

    def add(self, occluder_id: int, region: Boxes, rows: Ints) -> None:
        """Hide what lies inside any of the region's boxes, for the hypotheses in `rows`."""
        points = _points_inside(self._part_boxes[rows], region.astype(np.float64))
        touched = points.any(axis=1)
        rows, points = rows[touched], points[touched]
        count, largest = np.bitwise_count(points), self._largest[rows]
        self._hidden[rows] |= points
        self.by[rows] = np.where(count > largest, occluder_id, self.by[rows])
        self._largest[rows] = np.maximum(count, largest)

    def shares(self, row: int) -> Floats:
        return np.bitwise_count(self._hidden[row]) / _GRID**2


@njit(nogil=True, cache=True, inline="always")
def _points_between(start: float, size: float, low: float, high: float) -> tuple[int, int]:
    first, stop = (low - start) / size * _GRID + 0.5, (high - start) / size * _GRID + 0.5
    return int(min(max(first, 0), _GRID)), int(min(max(stop, 0), _GRID))


@njit(nogil=True, cache=True)
def _points_inside(part_boxes: Boxes, region: Boxes) -> Masks:
    masks = np.zeros(part_boxes.shape[:2], np.uint64)
    for index in range(len(region)):
        left, top = region[index, 0], region[index, 1]
        right, bottom = left + region[index, 2], top + region[index, 3]
        for row in range(len(part_boxes)):
            for part in range(part_boxes.shape[1]):
                box = part_boxes[row, part]
                if box[0] >= right or box[0] + box[2] <= left:
                    continue
                first, stop = _points_between(box[0], box[2], left, right)
                line = np.uint64((1 << stop) - (1 << first))
                first, stop = _points_between(box[1], box[3], top, bottom)
                for y in range(first, stop):
                    masks[row, part] |= line << np.uint64(_GRID * y)
    return masks
