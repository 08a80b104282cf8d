"""Where feet stand in relation to a line or an area. Points have shape (n, 2)."""

from collections.abc import Sequence

import numpy as np
import shapely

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
    """In pixels, to the nearest edge. Two corners make a line."""
    outline = shapely.LineString([*corners, corners[0]])
    return np.asarray(shapely.distance(outline, shapely.points(points)))


def inside(points: Floats, corners: Sequence[Point]) -> Flags:
    """The outline itself is inside. Where it crosses itself, the even-odd rule holds."""
    area = shapely.Polygon([*corners, corners[0]])
    return np.asarray(shapely.intersects_xy(area, points[:, 0], points[:, 1]))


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


def _near_bounds(points: Floats, corners: Sequence[Point], reach: Floats) -> Flags:
    """A quick test: within `reach` of the rectangle around the corners."""
    (left, top), (right, bottom), (x, y) = np.min(corners, 0), np.max(corners, 0), points.T
    return (x >= left - reach) & (x <= right + reach) & (y >= top - reach) & (y <= bottom + reach)
