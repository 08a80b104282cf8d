"""Scan only where a frame differs from the background, and keep the background's scores elsewhere.

The background is scanned like any picture, so someone who has stood still long enough to become
part of it is still found.
"""

import cv2
import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.scan.model import REACH, Component
from crowdview.scan.pyramid import Region
from crowdview.scan.responses import Responses

_ZONES = np.array([[0.15, 0.0, 0.7, 1.0], [0.3, 0.0, 0.4, 0.17]])
"""The body and the head, as shares of the person's box."""
_LEAST_CHANGE = 0.25
"""Of either zone, for a window to be scanned."""


def changed_regions(
    regions: list[Region], component: Component, foreground: Floats, frame_width: int
) -> list[Region]:
    """The parts of `regions` whose windows hold foreground, which is given for a thumbnail."""
    sums, scale = cv2.integral(foreground, sdepth=cv2.CV_64F), foreground.shape[1] / frame_width
    rows, columns, _ = component.root.shape
    person = component.person_boxes[0]
    zones = _ZONES * np.tile(person[2:], 2) + [*person[:2], 0, 0]
    found = []
    for cell, left, top, width, height in regions:
        shape = max(0, height - rows + 1), max(0, width - columns + 1)
        changed = _changed(sums, zones + np.array([left, top, 0, 0]), cell * scale, shape)
        xs = np.flatnonzero(changed.any(axis=0))
        # Runs that are close together would scan the same cells twice.
        for run in (
            np.split(xs, np.flatnonzero(np.diff(xs) > columns + REACH) + 1) if len(xs) else []
        ):
            x, last_x = run[[0, -1]].tolist()
            y, last_y = np.flatnonzero(changed[:, x : last_x + 1].any(axis=1))[[0, -1]].tolist()
            found.append(Region(cell, left + x, top + y, last_x - x + columns, last_y - y + rows))
    return found


def outside_regions(responses: Responses, regions: list[Region], component: Component) -> Responses:
    """The responses whose windows none of the regions scans."""
    rows, columns, _ = component.root.shape
    cell, left, top, width, height = np.array(regions, np.float64).reshape(-1, 5).T[:, :, None]
    x, y = responses["corner"].T
    inside = (responses["cell"] == cell) & (x >= left) & (x <= left + width - columns)
    inside &= (y >= top) & (y <= top + height - rows)
    return responses.compress(~inside.any(axis=0))


@njit(nogil=True, cache=True)
def _changed(sums: Floats, zones: Boxes, cell: float, shape: tuple[int, int]) -> Flags:
    changed = np.zeros(shape, np.bool_)
    for x, y, width, height in zones:
        lefts = _pixels(x, shape[1], cell, sums.shape[1])
        rights = _pixels(x + width, shape[1], cell, sums.shape[1])
        tops, bottoms = (
            _pixels(y, shape[0], cell, len(sums)),
            _pixels(y + height, shape[0], cell, len(sums)),
        )
        for row in range(shape[0]):
            above, below = sums[tops[row]], sums[bottoms[row]]
            for column in range(shape[1]):
                left, right = lefts[column], rights[column]
                total = below[right] - below[left] - above[right] + above[left]
                area = max(1, (right - left) * (bottoms[row] - tops[row]))
                changed[row, column] |= total > _LEAST_CHANGE * area
    return changed


@njit(nogil=True, cache=True)
def _pixels(first: float, count: int, cell: float, limit: int) -> Ints:
    result = np.empty(count, np.int64)
    for index in range(count):
        result[index] = min(max(round((first + index) * cell), 0), limit - 1)
    return result
