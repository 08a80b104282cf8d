"""Labels in a column beside a crowded spot, each with a line to what it names."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import INK, faded

_GAP, _PADDING = 22, QSizeF(14, 6)


class Callout(NamedTuple):
    """A label for the thing with this id, which lies at `target` on the screen."""

    id: int
    text: str
    colour: str
    target: QRectF
    prominent: bool = False


def place_callouts(
    callouts: Sequence[Callout],
    around: QRectF,
    metrics: QFontMetrics,
    viewport: Viewport,
    *,
    on_left: bool,
    taken: Sequence[QRectF] = (),
) -> list[tuple[Callout, QRectF]]:
    """Stack labels on one side of a rectangle, inside the view, clear of `taken` if they can be."""
    if not callouts:
        return []
    ordered = sorted(callouts, key=lambda each: each.target.center().y())
    sizes = [QSizeF(metrics.size(0, each.text)) + _PADDING for each in ordered]
    width, height = max(size.width() for size in sizes), sum(size.height() + 4 for size in sizes)
    left, right = around.left() - _GAP - width, around.right() + _GAP
    fits_left, fits_right = left >= 0, right + width <= viewport.width
    on_left = on_left if fits_left == fits_right else fits_left
    x = max(2, min(left if on_left else right, viewport.width - width - 2))
    centred = around.center().y() - height / 2
    tops = [centred, *(y for each in taken for y in (each.bottom() + 8, each.top() - height - 4))]
    top = min(
        (max(2, min(y, viewport.height - height)) for y in tops),
        key=lambda y: (sum(map(QRectF(x, y, width, height).intersects, taken)), abs(y - centred)),
    )
    placed = []
    for callout, size in zip(ordered, sizes, strict=True):
        corner = QPointF(x + (width - size.width()) * on_left, top)
        placed.append((callout, QRectF(corner, size)))
        top += size.height() + 4
    return placed


def draw_callouts(painter: QPainter, placed: Sequence[tuple[Callout, QRectF]]) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for callout, label in placed:
        target, is_left = callout.target, label.center().x() < callout.target.center().x()
        start = QPointF(label.right() if is_left else label.left(), label.center().y())
        # Under the shoulders, where every region's outline is its rectangle's.
        y = min(max(start.y(), target.top() + 0.45 * target.height()), target.bottom())
        end = QPointF(target.left() if is_left else target.right(), y)
        painter.setPen(QPen(QColor(callout.colour), 1))
        painter.setBrush(QColor(callout.colour))
        painter.drawLine(start, end)
        painter.drawEllipse(end, 2.5, 2.5)
    for callout, label in placed:
        painter.setPen(QPen(QColor(callout.colour), 1))
        painter.setBrush(QColor(callout.colour) if callout.prominent else faded(INK, 0.9))
        painter.drawRoundedRect(label, 3, 3)
        painter.setPen(INK if callout.prominent else QColor("white"))
        painter.drawText(label.adjusted(7, 3, 0, 0), Qt.AlignmentFlag.AlignLeft, callout.text)
    painter.restore()
