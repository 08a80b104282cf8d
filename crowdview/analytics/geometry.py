"""People's boxes, and where their feet stand in relation to a line or an area.

Points have shape (n, 2), in pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from crowdview.analytics.places import Place, Point
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.table import BoxTable, Columns


@dataclass(frozen=True, eq=False)
class ScoredBoxes(Columns):
    """The four columns of a `BoxTable` that counting and pixelation need, in any row order.

    An hour of a crowd has millions of boxes, which are copied at each recount. A row takes 56 bytes
    here, and 121 in a `BoxTable`.
    """

    frame: Ints
    box: Boxes
    score: Floats
    """Infinite for truth."""
    track: Ints

    @classmethod
    def of(cls, table: BoxTable) -> Self:
        """Take a table's boxes. Those without a score pass any cut-off."""
        score = np.where(np.isnan(table.score), np.inf, table.score)
        return cls(table.frame, table.box, score, table.track)

    @classmethod
    def none(cls) -> Self:
        return cls.of(BoxTable.build())

    def in_frame_order(self) -> Self:
        return self.take(np.argsort(self.frame, kind="stable"))

    def between(self, first: int, last: int) -> Self:
        """The rows from frame `first` to `last`, of a table in frame order."""
        return self.take(slice(*np.searchsorted(self.frame, [first, last + 1])))


def feet(boxes: Boxes) -> Floats:
    """The middle of each box's bottom edge."""
    return boxes[..., :2] + boxes[..., 2:] * (0.5, 1)


def along_and_across(points: Floats, start: Point, end: Point) -> tuple[Floats, Floats]:
    """Project points on a line. Returns the share of the way along it, and pixels to its right."""
    (x, y), (dx, dy) = (points - start).T, np.subtract(end, start)
    length = max(float(np.hypot(dx, dy)), 1e-9)
    # The picture's y runs down, so the right hand of (dx, dy) points to (-dy, dx).
    return (x * dx + y * dy) / length**2, (y * dx - x * dy) / length


def distance_to_outline(points: Floats, corners: Sequence[Point]) -> Floats:
    """The distance in pixels from each point to the nearest edge. Two corners make a line."""
    outline = shapely.LineString([*corners, corners[0]])
    return np.asarray(shapely.distance(outline, shapely.points(points)))


def inside(points: Floats, corners: Sequence[Point]) -> Flags:
    """Flag the points in a polygon or on its outline, by the even-odd rule."""
    area = shapely.Polygon([*corners, corners[0]])
    return np.asarray(shapely.intersects_xy(area, points[:, 0], points[:, 1]))


def inside_any(points: Floats, areas: Sequence[Place]) -> Flags:
    result = np.zeros(len(points), bool)
    for area in areas:
        result |= inside(points, area.points)
    return result


def clear_of(points: Floats, corners: Sequence[Point], reach: Floats) -> Flags:
    """Flag the points that are outside a polygon, each by more than its `reach` in pixels."""
    result = ~inside(points, corners)
    close = result & _near_bounds(points, corners, reach)
    result[close] = distance_to_outline(points[close], corners) > reach[close]
    return result


def _near_bounds(points: Floats, corners: Sequence[Point], reach: Floats) -> Flags:
    """A quick test: within `reach` of the rectangle around the corners."""
    (left, top), (right, bottom), (x, y) = np.min(corners, 0), np.max(corners, 0), points.T
    return (x >= left - reach) & (x <= right + reach) & (y >= top - reach) & (y <= bottom + reach)
