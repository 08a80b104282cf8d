"""Crops of a finding as the truth is now, above those as its fix would leave it."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from crowdview.core.arrays import Boxes
from crowdview.core.boxes import iou
from crowdview.draw.colours import TRUTH_COLOUR
from crowdview.draw.pictures import to_qimage
from crowdview.draw.scene import Viewport
from crowdview.draw.strokes import TRUTH, draw_boxes
from crowdview.gui import theme
from crowdview.gui.annotate.audit.overlay import AFTER, BEFORE
from crowdview.gui.annotate.audit.proposal import Look, with_surroundings
from crowdview.gui.session import Session
from crowdview.gui.thumbnails import Thumbnails, view_around

_COLUMNS, _GAP, _HEADING = 3, 3, 18
_WIDTH, _HEIGHT = _SIZE = 92, 128
_SHARE_FILLED = 0.72


class Comparison(QWidget):
    """A click goes to a crop's frame."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.looks: list[Look] = []
        self._has_fix, self._playhead = False, session.playhead
        self._picture_height = session.footage.height
        self._thumbnails = Thumbnails(self, session, _SIZE, 2 * _COLUMNS)
        self._thumbnails.arrived.connect(self.update)
        self.setAccessibleName("Crops before and after the fix")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_looks(self, looks: list[Look], has_fix: bool) -> None:
        self.looks, self._has_fix = looks, has_fix
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(0, 2 * (_HEADING + _HEIGHT))

    def tile(self, line: int, column: int) -> QRectF:
        widest = (self.width() + _GAP) / _COLUMNS - _GAP
        scale = min(widest / _WIDTH, (self.height() / 2 - _HEADING) / _HEIGHT)
        width, height = _WIDTH * scale, _HEIGHT * scale
        return QRectF(column * (width + _GAP), line * (height + _HEADING) + _HEADING, width, height)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for line, heading in enumerate(("Now", "With the fix")[: 1 + self._has_fix]):
                painter.setPen(QColor(theme.current().muted))
                painter.drawText(0, round(self.tile(line, 0).top()) - 4, heading)
                for column, look in enumerate(self.looks):
                    self._paint_tile(painter, self.tile(line, column), look, bool(line))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for column, look in enumerate(self.looks):
            for line, frame in enumerate((look.frame, look.after_frame)):
                if self.tile(line, column).contains(event.position()):
                    self._playhead.seek(frame)

    def _paint_tile(self, painter: QPainter, tile: QRectF, look: Look, is_after: bool) -> None:
        frame, boxes = (look.after_frame, look.after) if is_after else (look.frame, look.before)
        shown = with_surroundings(
            _shown(boxes, np.r_[look.before, look.after]), self._picture_height
        )
        view = view_around(shown, _SIZE, _SHARE_FILLED)
        painter.save()
        painter.setClipRect(tile)
        painter.fillRect(tile, QColor(theme.STAGE))
        if (image := self._thumbnails.get(frame, view)) is not None:
            painter.drawImage(tile, to_qimage(image))
        scale = tile.width() / view[2]
        left, top = tile.topLeft().toTuple() - view[:2] * scale
        viewport = Viewport(self.width(), self.height(), scale, left, top)
        if frame == look.frame:
            draw_boxes(painter, viewport.boxes(look.neighbours), TRUTH_COLOUR, TRUTH)
        draw_boxes(painter, viewport.boxes(boxes), *(AFTER if is_after else BEFORE))
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.8)
        painter.setFont(font)
        corner = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight
        painter.fillRect(painter.boundingRect(tile, corner, f" {frame} "), QColor(theme.STAGE))
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(tile, corner, f" {frame} ")
        painter.restore()


def _shown(own: Boxes, both: Boxes) -> Boxes:
    """Before and after share one view, unless they lie apart."""
    return own if len(own) and not iou(both[0], both[-1]) else both
