"""The region of a person that each part type sees. Its shape tells the type without colour."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPen, QPolygonF

from crowdview.core.arrays import Boxes, Floats
from crowdview.core.parts import PartType
from crowdview.draw.colours import TYPE_COLOURS
from crowdview.draw.strokes import INK, Stroke, faded

_WAIST, _LEGS, _STRIP, _NECK = 0.4, 0.6, 0.2, 0.16
"""As shares of the box: the first three are where the paper's layout cuts the root."""


def _from_the_head(left: float, right: float, bottom: float) -> Floats:
    """The root's blocks, less the empty corners beside the head."""
    head = [(_STRIP, _NECK), (_STRIP, 0), (1 - _STRIP, 0), (1 - _STRIP, _NECK)]
    return np.array([*head, (right, _NECK), (right, bottom), (left, bottom), (left, _NECK)])


_WHOLE_BOX = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)
_OUTLINES: dict[int, Floats] = {
    PartType.FULL_BODY: _from_the_head(0, 1, 1),
    PartType.UPPER_BODY: _from_the_head(0, 1, _LEGS),
    PartType.LOWER_BODY: np.array([(0, _WAIST), (1, _WAIST), (1, 1), (0, 1)]),
    PartType.HEAD_SHOULDER: _from_the_head(0, 1, _WAIST),
    PartType.LEFT_UPPER_BODY: _from_the_head(0, 1 - _STRIP, _LEGS),
    PartType.RIGHT_UPPER_BODY: _from_the_head(_STRIP, 1, _LEGS),
}


def region(box: Boxes, kind: int) -> QPolygonF:
    """What a part type sees of a person's box. A detector without parts sees all of it."""
    corners = box[:2] + _OUTLINES.get(kind, _WHOLE_BOX) * box[2:]
    return QPolygonF([QPointF(x, y) for x, y in corners.round().tolist()])


def draw_region(painter: QPainter, box: Boxes, kind: int, stroke: Stroke) -> None:
    """Draw a region in its type's colour. The box is in screen units."""
    shape, colour = region(box, kind), TYPE_COLOURS[kind]
    if stroke.halo:
        painter.setPen(QPen(faded(INK, stroke.halo), stroke.width + 2))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawPolygon(shape)
    pen = QPen(faded(colour, stroke.opacity), stroke.width)
    pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setDashPattern(list(stroke.dashes))
    painter.setPen(pen)
    painter.setBrush(faded(colour, stroke.fill) if stroke.fill else Qt.BrushStyle.NoBrush)
    painter.drawPolygon(shape)


def draw_type_sample(painter: QPainter, box: Boxes, kind: int) -> None:
    """A type's region, filled, over a faint whole person: for legends and tables."""
    painter.save()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded("#808890", 0.3))
    painter.drawPolygon(region(box, PartType.FULL_BODY))
    painter.setBrush(faded(TYPE_COLOURS[kind], 1))
    painter.drawPolygon(region(box, kind))
    painter.restore()
