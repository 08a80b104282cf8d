"""Line styles, and drawing boxes and labels that can be read on any footage."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from crowdview.core.arrays import Boxes
from crowdview.core.boxes import from_corners, to_corners
from crowdview.draw.scene import Viewport

INK = QColor("#11151A")


@dataclass(frozen=True)
class Stroke:
    width: int
    dashes: tuple[float, ...] = ()
    """Lengths of line and gap in turn, in line widths."""
    opacity: float = 1.0
    halo: float = 0.35
    """The opacity of the dark edge around the line."""
    fill: float = 0.0


DETECTION = Stroke(2)
FALSE_ALARM = Stroke(2, (3, 2.5), halo=0.25)
TRUTH = Stroke(1)
FOUND = Stroke(1, opacity=0.4, halo=0)
MISSED = Stroke(2, (1, 1), halo=0.3)
IGNORED = Stroke(1, (1, 3), opacity=0.7, halo=0.1)
SELECTED = Stroke(2, halo=0.9)


def draw_boxes(painter: QPainter, boxes: Boxes, colour: str, stroke: Stroke) -> None:
    """Draw boxes given in screen units (see `Viewport.boxes`), on whole device pixels."""
    if not len(boxes):
        return
    device = painter.device()
    ratio = device.devicePixelRatioF()
    # Qt lays out every dash, even far outside the view.
    limit = 2 * ratio * max(device.width(), device.height())
    corners = (to_corners(boxes) * ratio).clip(-limit, limit).round()
    rectangles = [QRectF(*box) for box in from_corners(corners).tolist()]
    width = max(1, round(stroke.width * ratio))
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.scale(1 / ratio, 1 / ratio)
    if stroke.halo:
        painter.setPen(_pen(faded(INK, stroke.halo), width + 2 * round(ratio)))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRects(rectangles)
    pen = _pen(faded(colour, stroke.opacity), width)
    pen.setDashPattern(list(stroke.dashes))
    painter.setPen(pen)
    painter.setBrush(faded(colour, stroke.fill) if stroke.fill else Qt.BrushStyle.NoBrush)
    painter.drawRects(rectangles)
    painter.restore()


def _pen(colour: QColor, width: int) -> QPen:
    pen = QPen(colour, width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
    return pen


def draw_tag(painter: QPainter, viewport: Viewport, box: QRectF, text: str, colour: str) -> None:
    """Draw a label above a box, kept within the view."""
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


def draw_tag_under(
    painter: QPainter, viewport: Viewport, box: QRectF, text: str, colour: str
) -> None:
    below = box.translated(0, box.height() + painter.fontMetrics().height() + 10)
    draw_tag(painter, viewport, below, text, colour)


def faded(colour: QColor | str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result
