"""Small pictures of boxes, cut from the footage in the background as they are needed."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter

from crowdview.draw.pictures import to_qimage
from crowdview.draw.scene import Pick
from crowdview.footage import Footage
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task

SIZE = QSize(92, 128)
_BOX_SHARE = 0.72
_DETAIL = 2
"""Pixels for each screen unit, to stay sharp on HiDPI."""
_BATCH, _MOST_KEPT = 12, 400


class Crop(NamedTuple):
    frame: int
    box: tuple[float, ...]
    pick: Pick
    caption: str

    @property
    def scale(self) -> float:
        _, _, width, height = self.box
        return _BOX_SHARE / max(width / SIZE.width(), height / SIZE.height(), 0.01)

    def box_within(self, tile: QRectF) -> np.ndarray:
        size = np.array(self.box[2:]) * self.scale
        return np.array([[*((tile.center().x(), tile.center().y()) - size / 2), *size]])


class Crops(QObject):
    arrived = Signal()
    """Ask again for what is still in view: other requests are forgotten."""

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._footage, self._notes = session.footage, session.notes
        self._pictures: dict[Crop, QImage] = {}
        self._wanted: list[Crop] = []
        self._task = Task(self)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._fetch)

    def picture(self, crop: Crop) -> QImage | None:
        if crop not in self._pictures and not self._task.busy:
            self._wanted.append(crop)
            self._soon.start()
        return self._pictures.get(crop)

    def _fetch(self) -> None:
        batch, self._wanted = sorted(self._wanted[:_BATCH]), []

        def failed(error: Exception) -> None:
            self._notes.warn(str(error))
            self._keep(dict.fromkeys(batch, QImage()))

        self._task.submit(lambda: _cut_all(self._footage, batch), self._keep, failed)

    def _keep(self, pictures: dict[Crop, QImage]) -> None:
        self._pictures = dict(list(self._pictures.items())[-_MOST_KEPT:]) | pictures
        self.arrived.emit()


def _cut_all(footage: Footage, crops: Iterable[Crop]) -> dict[Crop, QImage]:
    pictures: dict[Crop, QImage] = {}
    with footage.reopen() as reader:
        for frame, together in groupby(crops, lambda crop: crop.frame):
            whole = to_qimage(reader.read(frame))
            pictures |= {crop: _cut(whole, crop) for crop in together}
    return pictures


def _cut(whole: QImage, crop: Crop) -> QImage:
    x, y, width, height = crop.box
    picture = QImage(SIZE * _DETAIL, QImage.Format.Format_RGB32)
    picture.fill(theme.STAGE)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.translate(picture.width() / 2, picture.height() / 2)
        painter.scale(crop.scale * _DETAIL, crop.scale * _DETAIL)
        painter.translate(-x - width / 2, -y - height / 2)
        painter.drawImage(0, 0, whole)
    return picture
