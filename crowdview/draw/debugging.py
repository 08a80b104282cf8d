"""Debugging overlays: score heat maps, the size prior and the changes of a what-if."""

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from crowdview.core.arrays import Floats
from crowdview.core.parts import PartType
from crowdview.detectors.base import ScoreMaps
from crowdview.diagnose.differences import Changes
from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import INK, Stroke, draw_boxes, draw_tag, faded
from crowdview.methods.size_prior import SizePrior

HEAT_SPAN = (-1.2, 1.0)
"""The scores of the darkest and the brightest colour."""
_HEAT_ROWS = 300
_PRIOR_COLOUR = "#7FE7D6"
_ADDED, _LOST, _ALTERED = "#7CE38B", "#FF8A80", "#D8DDE3"


def heat_map(maps: ScoreMaps, part_type: PartType, frame_size: tuple[int, int]) -> QImage:
    """A small translucent image of the best score, at any size, of a person at each point."""
    scale = min(1.0, _HEAT_ROWS / frame_size[1])
    width, height = (max(1, round(side * scale)) for side in frame_size)
    share = np.interp(maps.heat(part_type, scale, (width, height)), HEAT_SPAN, (0, 1))
    colours = cv2.applyColorMap((share * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)
    pixels = np.dstack([colours, (110 + 120 * share).astype(np.uint8)])
    return QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_ARGB32).copy()


def paint_heat(
    painter: QPainter, viewport: Viewport, picture: QImage, frame_size: tuple[int, int]
) -> None:
    """Stretch a picture from `heat_map` over the frame."""
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(viewport.rect(np.array([0, 0, *frame_size])), picture)


def paint_prior(
    painter: QPainter, viewport: Viewport, prior: SizePrior, handles: Floats, width: int
) -> None:
    """Draw figures at the heights that the size prior expects.

    `handles`, shape (n, 2), are the feet of the figures that can be dragged.
    """
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    rows = np.linspace(handles[:, 1].min(), handles[:, 1].max(), 3).tolist()
    for place, y in enumerate(rows):
        for x in (width * (np.arange(6) + 0.25 * (place + 1)) / 6).tolist():
            _figure(painter, viewport, x, y, float(prior.height_at(x, y)), 0.55)
    for x, y in handles.tolist():
        height = float(prior.height_at(x, y))
        _figure(painter, viewport, x, y, height, 1)
        top = viewport.point(x, y - height)
        painter.setPen(QPen(INK, 1.5))
        painter.setBrush(QColor("white"))
        painter.drawEllipse(top, 5, 5)
        beside = QRectF(top + QPointF(10, 8), top + QPointF(11, 9))
        draw_tag(painter, viewport, beside, f"{height:.0f} px", _PRIOR_COLOUR)


def _figure(
    painter: QPainter, viewport: Viewport, x: float, y: float, height: float, opacity: float
) -> None:
    if height <= 0:
        return
    painter.setPen(QPen(faded(_PRIOR_COLOUR, opacity), 1.5))
    painter.setBrush(faded(_PRIOR_COLOUR, 0.3 * opacity))
    head = viewport.rect(np.array([x - 0.07 * height, y - height, 0.14 * height, 0.15 * height]))
    body = viewport.rect(
        np.array([x - 0.1 * height, y - 0.84 * height, 0.2 * height, 0.84 * height])
    )
    painter.drawEllipse(head)
    painter.drawRoundedRect(body, body.width() / 3, body.width() / 3)


def paint_changes(painter: QPainter, viewport: Viewport, changes: Changes) -> None:
    """Mark the added, lost and altered detections."""
    for boxes, sign, colour, stroke in (
        (changes.altered, "~", _ALTERED, Stroke(1, halo=0, fill=0.15)),
        (changes.lost, "\N{MINUS SIGN}", _LOST, Stroke(2, (1, 1), fill=0.25)),
        (changes.added, "+", _ADDED, Stroke(1, halo=0, fill=0.3)),
    ):
        draw_boxes(painter, viewport.boxes(boxes), colour, stroke)
        for place in map(viewport.rect, boxes):
            if place.intersects(QRectF(0, 0, viewport.width, viewport.height)):
                draw_tag(painter, viewport, place, sign, colour)


def paint_notices(painter: QPainter, viewport: Viewport, notices: list[str]) -> None:
    """List short notices in the top right corner."""
    pitch = painter.fontMetrics().height() + 8
    for place, text in enumerate(notices, 1):
        left = viewport.width - painter.fontMetrics().horizontalAdvance(text) - 19
        draw_tag(painter, viewport, QRectF(left, 7 + pitch * place, 0, 0), text, _ALTERED)
