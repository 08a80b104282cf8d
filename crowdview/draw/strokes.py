"""Boxes and tags that can be read on any footage."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from crowdview.core.arrays import Boxes
from crowdview.draw.viewport import Viewport

INK = QColor("#11151A")


@dataclass(frozen=True)
class Stroke:
    width: int
    dashes: tuple[float, ...] = ()
    """Lengths of line and gap in turn, in screen units."""
    opacity: float = 1.0
    halo: float = 0.45
    """The opacity of the dark edge around the line."""
    fill: float = 0.0


DETECTION = Stroke(2)
FALSE_ALARM = Stroke(2, (6, 4), halo=0.7)
TRUTH = Stroke(1)
FOUND = Stroke(1, opacity=0.55, halo=0)
MISSED = Stroke(2, (2, 2), halo=0.55, fill=0.1)
IGNORED = Stroke(1, (1, 3), opacity=0.7, halo=0.15)
SELECTED = Stroke(3, halo=0.8)


def draw_boxes(painter: QPainter, boxes: Boxes, colour: str, stroke: Stroke) -> None:
    """`boxes` are in screen units: see `Viewport.boxes`."""
    if not len(boxes):
        return
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    ratio = painter.device().devicePixelRatioF() * painter.worldTransform().m11()
    # Qt draws one-pixel lines many times faster than wide ones, so a wide line is several rings
    # of them, on whole device pixels.
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) * ratio
    limit = 4 * ratio * max(painter.device().width(), painter.device().height())
    left, top, right, bottom = corners.clip(-limit, limit).round().T
    width = max(1, round(stroke.width * ratio))
    painter.scale(1 / ratio, 1 / ratio)

    def ring(inset: int) -> list[QRectF]:
        sides = (left + inset, top + inset, right - left - 2 * inset, bottom - top - 2 * inset)
        return [QRectF(*box) for box in np.stack(sides, axis=1).tolist()]

    insets = range(-(width // 2), width - width // 2)
    if stroke.fill:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colour, stroke.fill))
        painter.drawRects(ring(0))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if stroke.halo:
        painter.setPen(QPen(faded(INK, stroke.halo), 0))
        for inset in (insets[0] - 1, *(insets if stroke.dashes else ())):
            painter.drawRects(ring(inset))
    pen = QPen(faded(colour, stroke.opacity), 0)
    if stroke.dashes:
        pen.setDashPattern([length * ratio for length in stroke.dashes])
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    painter.setPen(pen)
    # Dashes stay in step only on rings of one size, so those are shifted rather than nested.
    outline = ring(0) if stroke.dashes else []
    for inset in insets:
        if stroke.dashes:
            painter.translate(inset, inset)
            painter.drawRects(outline)
            painter.translate(-inset, -inset)
        else:
            painter.drawRects(ring(inset))
    painter.restore()


def draw_tag(painter: QPainter, viewport: Viewport, box: QRectF, text: str, colour: str) -> None:
    """A label above a box, kept within the view."""
    metrics = painter.fontMetrics()
    width, height = metrics.horizontalAdvance(text) + 12, metrics.height() + 4
    left = max(0.0, min(box.left() - 1, viewport.width - width))
    top = max(0.0, min(box.top() - height - 3, viewport.height - height))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(QRectF(left, top, width, height), 3, 3)
    painter.setPen(INK)
    painter.drawText(QRectF(left, top, width, height), Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result
