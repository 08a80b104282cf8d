"""Crops along the selected track, where a drift or a switch of identity shows at a glance."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from crowdview.core.arrays import Boxes, Image
from crowdview.core.frames import ALL_FRAMES, within_footage
from crowdview.core.table import BoxTable
from crowdview.draw.colours import TRUTH_COLOUR
from crowdview.draw.pictures import to_qimage
from crowdview.draw.strokes import TRUTH, draw_boxes
from crowdview.footage import Footage
from crowdview.gui import theme
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.views.tone import Tone
from crowdview.gui.tasks import Task

WIDTH, HEIGHT, GAP = 40, 64, 2
_CAPTION = 14
_CELL = (WIDTH + GAP, HEIGHT + _CAPTION + GAP)
_SHARE_FILLED = 0.8
_MILLISECONDS_OF_REST = 150
_READ_AT_ONCE = 4


@dataclass(frozen=True, eq=False)
class Crop:
    frame: int
    box: tuple[float, ...]
    keyframe: bool
    image: Image | None
    """With the box in its centre. None until it has been read."""


class CropStrip(QWidget):
    """A click goes to a crop's frame. The wheel narrows the strip to the frames around it."""

    def __init__(self, editor: Editor, tone: Tone) -> None:
        super().__init__()
        self.crops: list[Crop] = []
        self._editor, self._tone = editor, tone
        self._frames = ALL_FRAMES
        self._task = Task(self)
        self._soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_OF_REST)
        self._soon.timeout.connect(self._gather)
        self.setAccessibleName("Crops along the track")
        editor.selection.changed.connect(self._start_over)
        editor.edited.connect(self._soon.start)
        editor.proposed.connect(self._soon.start)
        editor.session.playhead.moved.connect(self.update)
        tone.changed.connect(self.update)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Resize):
            self._soon.start()
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, centre = theme.current(), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painter.setPen(QColor(colours.muted))
            if not self.crops:
                if not self._editor.selection.tracks:
                    advice = "Select a track\nto see crops along it."
                    painter.drawText(self.rect(), centre, advice)
                return
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * 0.8)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            nearest = min(self.crops, key=lambda crop: abs(crop.frame - self._editor.frame))
            for index, crop in enumerate(self.crops):
                place = self._place(index)
                if crop.image is None:
                    painter.fillRect(place, QColor(colours.raised))
                else:
                    painter.drawImage(place, to_qimage(self._tone.applied(crop.image)))
                    size = np.array(crop.box[2:]) * _scale(np.array(crop.box))
                    corner = (place.center().x(), place.center().y()) - size / 2
                    draw_boxes(painter, np.array([[*corner, *size]]), TRUTH_COLOUR, TRUTH)
                if crop is nearest:
                    painter.setPen(QPen(QColor(colours.accent), 3))
                    painter.drawRect(place)
                font.setBold(crop.keyframe)
                painter.setFont(font)
                painter.setPen(QColor(colours.text if crop.keyframe else colours.muted))
                caption = QRectF(place.left() - 1, place.bottom(), WIDTH + 2, _CAPTION)
                painter.drawText(caption, centre, str(crop.frame))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if crop := self._crop_at(event.position()):
            self._editor.session.playhead.seek(crop.frame)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if (crop := self._crop_at(event.position())) and (turn := event.angleDelta().y()):
            span = self.crops[-1].frame - self.crops[0].frame
            reach = max(span // 4 if turn > 0 else span * 2, (self._room() - 1) // 2)
            self._frames = range(max(1, crop.frame - reach), crop.frame + reach + 1)
            self._gather()

    def _crop_at(self, point: QPointF) -> Crop | None:
        return next(
            (c for index, c in enumerate(self.crops) if self._place(index).contains(point)), None
        )

    def _place(self, index: int) -> QRectF:
        line, column = divmod(index, self._columns())
        return QRectF(GAP + column * _CELL[0], GAP + line * _CELL[1], WIDTH, HEIGHT)

    def _columns(self) -> int:
        return max(2, self.width() // _CELL[0])

    def _room(self) -> int:
        return self._columns() * max(1, self.height() // _CELL[1])

    def _start_over(self) -> None:
        self._task.cancel()
        self.crops, self._frames = [], ALL_FRAMES
        self._soon.start()
        self.update()

    def _gather(self) -> None:
        session, truth = self._editor.session, self._editor.proposal or self._editor.truth
        if truth and (tracks := self._editor.selection.tracks) and self.isVisible():
            frames = within_footage(self._frames, session.playhead.frame_count)
            room, known, ratio = self._room(), self.crops, self.devicePixelRatioF()

            def work() -> list[Crop]:
                rows = _spread(truth.track(tracks[-1], frames), room)
                return _crops(session.footage, rows, known, ratio)

            self._task.submit(work, self._show, lambda error: session.notes.warn(str(error)))
        self.update()

    def _show(self, crops: list[Crop]) -> None:
        self.crops = crops
        self.update()
        if any(crop.image is None for crop in crops):
            self._gather()


def _crops(footage: Footage, rows: BoxTable, known: list[Crop], ratio: float) -> list[Crop]:
    """Only a few more get their images, since each may cost a seek."""
    images = {(crop.frame, crop.box): crop.image for crop in known}
    places = list(zip(rows.frame.tolist(), map(tuple, rows.box.tolist()), strict=True))
    if missing := [place for place in places if images.get(place) is None]:
        with footage.reopen() as reader:
            for frame, box in missing[:_READ_AT_ONCE]:
                images[frame, box] = _cut_out(reader.read(frame), np.array(box), ratio)
    return [
        Crop(*place, keyframe, images.get(place))
        for place, keyframe in zip(places, rows.keyframe.tolist(), strict=True)
    ]


def _spread(rows: BoxTable, room: int) -> BoxTable:
    return rows.take(np.linspace(0, len(rows) - 1, min(room, len(rows))).round().astype(int))


def _scale(box: Boxes) -> float:
    return _SHARE_FILLED * float(((WIDTH, HEIGHT) / np.maximum(box[2:], 1)).min())


def _cut_out(image: Image, box: Boxes, ratio: float) -> Image:
    """Cut at twice the size and then halved, so that tall people do not shimmer."""
    size = np.round(np.array([WIDTH, HEIGHT]) * ratio).astype(int)
    scale = _scale(box) * ratio * 2
    shift = size - (box[:2] + box[2:] / 2 - 0.5) * scale - 0.5
    matrix = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    large = cv2.warpAffine(image, matrix, (2 * size).tolist())
    return np.asarray(cv2.resize(large, size.tolist(), interpolation=cv2.INTER_AREA))
