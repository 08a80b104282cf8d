"""Scan only where a frame differs from the background, and keep the background's scores elsewhere.

The background is scanned like any picture, so someone who has stood still long enough to become
part of it is still found.
"""

import cv2
import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.detectors.dpm.deformation import REACH
from crowdview.detectors.dpm.model import Component
from crowdview.detectors.dpm.pyramid import Region
from crowdview.detectors.dpm.responses import Responses

_ZONES = np.array([[0.15, 0.0, 0.7, 1.0], [0.3, 0.0, 0.4, 0.17]])
"""The body and the head, as shares of the person's box."""
_LEAST_CHANGE = 0.25
"""Of either zone, for a window to be scanned."""
_REGION_COST = 200
"""What one more region costs, in cells scanned."""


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
        changed = _changed(sums, zones, left, top, cell * scale, shape)
        for x, y, wide, high in _cover(changed, columns + REACH, rows + REACH):
            found.append(Region(cell, left + x, top + y, wide + columns - 1, high + rows - 1))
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
def _cover(changed: Flags, extra_columns: int, extra_rows: int) -> list[tuple[int, int, int, int]]:
    """Rectangles, as x, y, width and height, that hold every changed window once, at little cost.

    Each is scanned with the extra cells that its windows reach over, so near ones are joined.
    """
    found = []
    for left, right, _, _ in _strips(changed, extra_columns, extra_rows):
        across = np.ascontiguousarray(changed[:, left:right].T)
        for top, bottom, first, stop in _strips(across, extra_rows, extra_columns):
            found.append((left + first, top, stop - first, bottom - top))
    return found


@njit(nogil=True, cache=True)
def _strips(changed: Flags, extra_columns: int, extra_rows: int) -> list[tuple[int, int, int, int]]:
    """The cheapest cut into upright strips. Each is its left, right, top and bottom edge."""
    rows, columns = changed.shape
    tops, bottoms = np.full(columns, rows), np.zeros(columns, np.int64)
    for y in range(rows):
        for x in range(columns):
            if changed[y, x]:
                tops[x], bottoms[x] = min(tops[x], y), y + 1
    xs = np.flatnonzero(bottoms)
    least, last_strip = np.zeros(len(xs) + 1), np.zeros((len(xs) + 1, 3), np.int64)
    for stop in range(1, len(xs) + 1):
        top, bottom, least[stop] = rows, 0, np.inf
        for start in range(stop - 1, -1, -1):
            top, bottom = min(top, tops[xs[start]]), max(bottom, bottoms[xs[start]])
            cells = (xs[stop - 1] - xs[start] + extra_columns) * (bottom - top - 1 + extra_rows)
            if least[start] + cells + _REGION_COST < least[stop]:
                least[stop] = least[start] + cells + _REGION_COST
                last_strip[stop, 0], last_strip[stop, 1], last_strip[stop, 2] = start, top, bottom
    strips, stop = [], len(xs)
    while stop:
        start, top, bottom = last_strip[stop]
        strips.append((xs[start], xs[stop - 1] + 1, top, bottom))
        stop = start
    return strips[::-1]


@njit(nogil=True, cache=True)
def _changed(
    sums: Floats, zones: Boxes, left: int, top: int, cell: float, shape: tuple[int, int]
) -> Flags:
    changed = np.zeros(shape, np.bool_)
    for x, y, width, height in zones:
        lefts = _pixels(left + x, shape[1], cell, sums.shape[1])
        rights = _pixels(left + x + width, shape[1], cell, sums.shape[1])
        tops = _pixels(top + y, shape[0], cell, len(sums))
        bottoms = _pixels(top + y + height, shape[0], cell, len(sums))
        for row in range(shape[0]):
            above, below = sums[tops[row]], sums[bottoms[row]]
            for column in range(shape[1]):
                first, last = lefts[column], rights[column]
                total = below[last] - below[first] - above[last] + above[first]
                area = max(1, (last - first) * (bottoms[row] - tops[row]))
                changed[row, column] |= total > _LEAST_CHANGE * area
    return changed


@njit(nogil=True, cache=True)
def _pixels(first: float, count: int, cell: float, limit: int) -> Ints:
    result = np.empty(count, np.int64)
    for index in range(count):
        result[index] = min(max(round((first + index) * cell), 0), limit - 1)
    return result
