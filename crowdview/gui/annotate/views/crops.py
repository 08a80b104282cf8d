"""Crops along the selected track, where a drift or a switch of identity shows at a glance."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from crowdview.core.frames import ALL_FRAMES, within_footage
from crowdview.core.table import BoxTable
from crowdview.draw.colours import TRUTH_COLOUR
from crowdview.draw.pictures import to_qimage
from crowdview.draw.strokes import TRUTH, draw_boxes
from crowdview.gui import theme
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.following import Follower
from crowdview.gui.annotate.views.display import ImageAdjustment
from crowdview.gui.tasks import Task
from crowdview.gui.thumbnails import Thumbnails, view_around

WIDTH, HEIGHT, GAP = 40, 64, 2
_CAPTION = 14
_CELL = (WIDTH + GAP, HEIGHT + _CAPTION + GAP)
_SHARE_FILLED = 0.8
_MILLISECONDS_OF_REST = 150
_MOST_CROPS = 120


class CropStrip(QWidget):
    """Crops along the selected track. A click goes to one, and the wheel zooms in time."""

    def __init__(self, editor: Editor, adjustment: ImageAdjustment, follower: Follower) -> None:
        super().__init__()
        self.crops = BoxTable.build()
        self._editor, self._adjustment, self._follower = editor, adjustment, follower
        self._frames = ALL_FRAMES
        self._task = Task(self)
        self._thumbnails = Thumbnails(self, editor.session, (WIDTH, HEIGHT), _MOST_CROPS)
        self._thumbnails.arrived.connect(self.update)
        self._soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_REST)
        self._soon.timeout.connect(self._gather)
        self.setAccessibleName("Crops along the track")
        editor.selection.changed.connect(self._start_over)
        editor.edited.connect(self._soon.start)
        follower.offered.connect(self._start_over)
        editor.session.playhead.moved.connect(self.update)
        adjustment.changed.connect(self.update)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize):
            self._soon.start()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, centre = theme.current(), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setPen(QColor(colours.muted))
            if not len(self.crops):
                if not self._editor.selection.tracks and not self._follower.offer:
                    advice = "Select a track\nto see crops along it."
                    painter.drawText(self.rect(), centre, advice)
                return
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * 0.8)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            nearest = abs(self.crops.frame - self._editor.frame).argmin()
            for index, is_key in enumerate(self.crops.keyframe.tolist()):
                rect = self._rect(index)
                self._paint_crop(painter, rect, index)
                if index == nearest:
                    painter.setPen(QPen(QColor(colours.accent), 3))
                    painter.drawRect(rect)
                font.setBold(is_key)
                painter.setFont(font)
                painter.setPen(QColor(colours.text if is_key else colours.muted))
                caption = QRectF(rect.left() - 1, rect.bottom(), WIDTH + 2, _CAPTION)
                painter.drawText(caption, centre, str(self.crops.frame[index]))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if frame := self._frame_at(event.position()):
            self._editor.session.playhead.seek(frame)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (frame := self._frame_at(event.position())) and (turn := event.angleDelta().y()):
            span = int(np.ptp(self.crops.frame))
            reach = max(span // 4 if turn > 0 else span * 2, (self._room() - 1) // 2)
            self._frames = range(max(1, frame - reach), frame + reach + 1)
            self._gather()

    def _paint_crop(self, painter: QPainter, rect: QRectF, index: int) -> None:
        box = self.crops.box[index]
        view = view_around(box, (WIDTH, HEIGHT), _SHARE_FILLED)
        if (image := self._thumbnails.get(int(self.crops.frame[index]), view)) is None:
            painter.fillRect(rect, QColor(theme.current().raised))
            return
        painter.drawImage(rect, to_qimage(self._adjustment.applied(image)))
        size = box[2:] * WIDTH / view[2]
        corner = rect.center().toTuple() - size / 2
        draw_boxes(painter, np.array([[*corner, *size]]), TRUTH_COLOUR, TRUTH)

    def _frame_at(self, point: QPointF) -> int | None:
        frames = enumerate(self.crops.frame.tolist())
        return next((frame for index, frame in frames if self._rect(index).contains(point)), None)

    def _rect(self, index: int) -> QRectF:
        line, column = divmod(index, self._columns())
        return QRectF(GAP + column * _CELL[0], GAP + line * _CELL[1], WIDTH, HEIGHT)

    def _columns(self) -> int:
        return max(2, self.width() // _CELL[0])

    def _room(self) -> int:
        return min(self._columns() * max(1, self.height() // _CELL[1]), _MOST_CROPS)

    def _start_over(self) -> None:
        self._task.cancel()
        self.crops, self._frames = BoxTable.build(), ALL_FRAMES
        self._soon.start()
        self.update()

    def _gather(self) -> None:
        """A proposal is what is being judged, whatever is selected meanwhile."""
        truth, tracks = self._editor.truth, self._editor.selection.tracks
        if offer := self._follower.offer:
            truth, tracks = offer.truth, (offer.track,)
        if truth and tracks and self.isVisible():
            frames = within_footage(self._frames, self._editor.session.playhead.frame_count)
            room = self._room()
            self._task.submit(lambda: _spread(truth.track(tracks[-1], frames), room), self._show)

    def _show(self, crops: BoxTable) -> None:
        self.crops = crops
        self.update()


def _spread(rows: BoxTable, room: int) -> BoxTable:
    return rows.take(np.linspace(0, len(rows) - 1, min(room, len(rows))).round().astype(int))
