"""Small pictures of frames, decoded in the background."""

from collections import deque
from functools import cached_property, partial

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from crowdview.draw.pictures import to_qimage
from crowdview.footage import Footage
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task

Wish = tuple[int, tuple[float, ...] | None]
"""A frame, and perhaps a box to close in on."""

_MOST_KEPT, _ROOM_AROUND = 300, 1.3


class Thumbnails(QObject):
    """The latest wishes are served first, and only `patience` of them wait."""

    arrived = Signal()

    def __init__(
        self, parent: QObject, session: Session, size: tuple[int, int], patience: int
    ) -> None:
        super().__init__(parent)
        self._footage, self._size = session.footage, size
        self._pictures: dict[Wish, QImage] = {}
        self._wishes: deque[Wish] = deque(maxlen=patience)
        self._task = Task(self)
        session.closing.connect(self._close)

    def get(self, wish: Wish) -> QImage | None:
        """None until it has `arrived`."""
        if wish not in self._pictures and wish not in self._wishes:
            self._wishes.append(wish)
            self._go_on()
        return self._pictures.get(wish)

    @cached_property
    def _reader(self) -> Footage:
        return self._footage.reopen()

    def _go_on(self) -> None:
        while self._wishes and not self._task.busy:
            if (wish := self._wishes.pop()) not in self._pictures:
                keep = partial(self._keep, wish)
                self._task.submit(partial(self._make, *wish), keep, partial(self._lack, wish))

    def _make(self, frame: int, box: tuple[float, ...] | None) -> QImage:
        image = self._reader.read(frame)
        whole, size = np.array(image.shape[1::-1]), np.array(self._size)
        if box:
            scale = min((_ROOM_AROUND * np.array(box[2:]) / size).max(), (whole / size).min())
            width, height = crop = np.maximum(size * scale, 1).astype(int)
            corner = np.add(box[:2], np.divide(box[2:], 2)) - crop / 2
            left, top = corner.clip(0, whole - crop).astype(int)
            image = image[top : top + height, left : left + width]
        return to_qimage(np.asarray(cv2.resize(image, self._size, None, 0, 0, cv2.INTER_AREA)))

    def _lack(self, wish: Wish, _: Exception) -> None:
        self._keep(wish, QImage())

    def _keep(self, wish: Wish, picture: QImage) -> None:
        self._pictures[wish] = picture
        if len(self._pictures) > _MOST_KEPT:
            del self._pictures[next(iter(self._pictures))]
        self._go_on()
        self.arrived.emit()

    def _close(self) -> None:
        self._wishes.clear()
        if self._pictures or self._task.busy or "_reader" in vars(self):
            self._task.submit(lambda: self._reader.close())
