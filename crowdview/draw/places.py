"""Drawing counting lines, zones and trails."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen, QPolygonF

from crowdview.analytics.places import Place, PlaceKind, Point
from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import INK, draw_tag, faded

PLACE_COLOURS: dict[PlaceKind, str] = {"line": "#F0E442", "zone": "#2FD6A6", "excluded": "#C3CAD3"}
PERSON_COLOUR, CHOSEN_COLOUR, FLAG_COLOUR = "#56B4E9", "#E69F00", "#FF7A59"
_ARROW = np.array([(0, 0), (0, 24), (-5, 17), (0, 24), (5, 17)])
"""The arrow's points in screen units: along the line, and to its right."""


def draw_place(
    painter: QPainter, viewport: Viewport, place: Place, text: str, *, chosen: bool = False
) -> None:
    """Draw a counting line or a zone with its label. A line's arrow points forward."""
    colour, points = PLACE_COLOURS[place.kind], [viewport.point(*p) for p in place.points]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if place.kind == "line":
        _stroke(painter, points, colour)
        way = np.subtract(place.points[-1], place.points[0])
        (dx, dy), middle = way / (np.hypot(*way) or 1), (points[0] + points[-1]) / 2
        turned = (_ARROW @ [(dx, dy), (-dy, dx)]).tolist()
        _stroke(painter, [middle + QPointF(x, y) for x, y in turned], colour)
    else:
        hatched = QBrush(faded(colour, 0.8), Qt.BrushStyle.DiagCrossPattern)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(hatched if place.kind == "excluded" else faded(colour, 0.13))
        painter.drawPolygon(QPolygonF(points))
        _stroke(painter, [*points, points[0]], colour)
    painter.setPen(INK)
    painter.setBrush(QColor(colour))
    for point in points:
        painter.drawEllipse(point, *[5.5 if chosen else 3.5] * 2)
    if text:
        top = min(points, key=lambda point: point.y())
        draw_tag(painter, viewport, QRectF(top.x(), top.y() - 4, 0, 0), text, colour)
    painter.restore()


def draw_trail(
    painter: QPainter, viewport: Viewport, feet: Sequence[Point], colour: str = CHOSEN_COLOUR
) -> None:
    """Draw a person's path through the positions of their feet, in frame pixels."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _stroke(painter, [viewport.point(x, y) for x, y in feet], colour)
    painter.restore()


def _stroke(painter: QPainter, points: Sequence[QPointF], colour: str) -> None:
    for pen in (QPen(faded(INK, 0.5), 4), QPen(QColor(colour), 2)):
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.drawPolyline(QPolygonF(points))
