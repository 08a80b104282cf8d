"""A DPM's HOG filters as a picture. Each cell shows the edges that its filter rewards."""

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter

from crowdview.core.arrays import Floats
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import Component, DpmModel
from crowdview.draw.colours import TYPE_COLOURS, type_name
from crowdview.draw.strokes import INK, Stroke, draw_boxes, faded

_GLYPH, _DIRECTIONS = 24, 9
_HEIGHT, _GAP, _CAPTION, _SHARPNESS = 330, 16, 44, 2
_OUTLINE = Stroke(1, halo=0)


def model_picture(model: DpmModel) -> QImage:
    """Draw each component's root and part filters, then the blocks that each part type sums."""
    panels: list[tuple[Component, str, PartType | None]] = []
    for component in model.components:
        panels += [(component, "Root filter", None), (component, "Part filters", None)]
        if len(model.components) == 1:
            panels += [(component, type_name(d), d) for d in model.part_types]
    cell = _HEIGHT / max(component.root.shape[0] for component in model.components)
    widths = [cell * component.root.shape[1] for component, _, _ in panels]
    width, height = round(sum(widths) + _GAP * (len(panels) + 1)), _GAP + _HEIGHT + _CAPTION
    picture = QImage(width * _SHARPNESS, height * _SHARPNESS, QImage.Format.Format_RGB32)
    picture.setDevicePixelRatio(_SHARPNESS)
    picture.fill(INK)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setFont(QFont(painter.font().family(), 9))
        painter.translate(_GAP, _GAP)
        for (component, title, part_type), wide in zip(panels, widths, strict=True):
            _paint_panel(painter, component, cell, title != "Root filter", part_type)
            painter.setPen(QColor("white"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(QRectF(-_GAP / 2, _HEIGHT, wide + _GAP, _CAPTION), flags, title)
            painter.translate(round(wide + _GAP), 0)
    return picture


def _paint_panel(
    painter: QPainter, component: Component, cell: float, parts: bool, part_type: PartType | None
) -> None:
    layout = component.layout
    roots = np.array([(b.x, b.y, b.width, b.height) for b in layout.root_blocks]) * cell
    boxes = np.concatenate([roots, component.part_rests[0] * cell])
    is_part = np.arange(len(boxes)) >= len(roots)
    shown = is_part == parts if part_type is None else layout.membership[part_type]
    whole = QRectF(0, 0, *(cell * side for side in component.root.shape[1::-1]))
    painter.drawImage(whole, _glyphs(component.root))
    for box in roots[~shown[~is_part]].tolist():
        painter.fillRect(QRectF(*box), faded(INK, 0.88))
    for part in np.flatnonzero(shown[is_part]):
        painter.drawImage(QRectF(*boxes[is_part][part]), _glyphs(component.parts[part]))
    colour = "#8A94A0" if part_type is None else TYPE_COLOURS[part_type]
    draw_boxes(painter, boxes[shown], colour, _OUTLINE)


def _glyphs(weights: Floats) -> QImage:
    # The first 18 channels tell light-to-dark from dark-to-light, and the next 9 do not.
    rows, columns, _ = weights.shape
    strength = weights[..., : 3 * _DIRECTIONS].reshape(rows, columns, 3, -1).sum(axis=2).clip(0)
    bars = np.zeros((_DIRECTIONS, _GLYPH, _GLYPH), np.uint8)
    for direction, bar in enumerate(bars):
        angle = np.pi * direction / _DIRECTIONS
        along = np.array([-np.sin(angle), np.cos(angle)]) * (_GLYPH / 2 - 1)
        start, end = (np.round(_GLYPH / 2 + way * along).astype(int).tolist() for way in (-1, 1))
        cv2.line(bar, start, end, (255,), 2, cv2.LINE_AA)
    cells = (strength[..., None, None] * bars).max(axis=2) / max(strength.max(), 1e-9)
    pixels = np.ascontiguousarray(cells.swapaxes(1, 2), np.uint8).reshape(rows * _GLYPH, -1)
    height, width = pixels.shape
    return QImage(pixels.data, width, height, width, QImage.Format.Format_Grayscale8).copy()
