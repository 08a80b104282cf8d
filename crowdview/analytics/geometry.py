"""Where feet stand in relation to a line or an area. Points have shape (n, 2)."""

from collections.abc import Iterator, Sequence

import numpy as np

from crowdview.analytics.places import Place, Point
from crowdview.core.arrays import Boxes, Flags, Floats


def feet(boxes: Boxes) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] * (0.5, 1)


def along_and_across(points: Floats, start: Point, end: Point) -> tuple[Floats, Floats]:
    """The share of the way from `start` to `end`, and the pixels to the right of that way."""
    (x, y), (dx, dy) = (points - start).T, np.subtract(end, start)
    length = max(float(np.hypot(dx, dy)), 1e-9)
    # The picture's y runs down, so the right hand of (dx, dy) points to (-dy, dx).
    return (x * dx + y * dy) / length**2, (y * dx - x * dy) / length


def distance_to_outline(points: Floats, corners: Sequence[Point]) -> Floats:
    nearest: Floats = np.full(len(points), np.inf)
    for start, end in _edges(corners):
        share = along_and_across(points, start, end)[0].clip(0, 1)
        gap = points - start - share[:, None] * np.subtract(end, start)
        nearest = np.minimum(nearest, np.hypot(*gap.T))
    return nearest


def inside(points: Floats, corners: Sequence[Point]) -> Flags:
    """The outline itself is inside."""
    result = _near_bounds(points, corners, 0)
    x, y = points[result].T
    odd, on_edge = np.zeros((2, len(x)), bool)
    for (x1, y1), (x2, y2) in _edges(corners):
        turn = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)
        odd ^= ((y1 > y) != (y2 > y)) & ((turn > 0) == (y2 > y1))
        on_edge |= (turn == 0) & ((x - x1) * (x - x2) <= 0) & ((y - y1) * (y - y2) <= 0)
    result[result.copy()] = odd | on_edge
    return result


def inside_any(points: Floats, areas: Sequence[Place]) -> Flags:
    result = np.zeros(len(points), bool)
    for area in areas:
        result |= inside(points, area.points)
    return result


def clear_of(points: Floats, corners: Sequence[Point], reach: Floats) -> Flags:
    """Outside, and each further than its `reach` from the outline."""
    result = ~inside(points, corners)
    close = result & _near_bounds(points, corners, reach)
    result[close] = distance_to_outline(points[close], corners) > reach[close]
    return result


def _near_bounds(points: Floats, corners: Sequence[Point], reach: Floats | float) -> Flags:
    """A quick test: within `reach` of the rectangle around the corners."""
    (left, top), (right, bottom), (x, y) = np.min(corners, 0), np.max(corners, 0), points.T
    return (x >= left - reach) & (x <= right + reach) & (y >= top - reach) & (y <= bottom + reach)


def _edges(corners: Sequence[Point]) -> Iterator[tuple[Point, Point]]:
    return zip(corners, [*corners[1:], corners[0]], strict=True)
