"""Small pictures of frames, or of parts of them, decoded in the background."""

from collections import deque
from functools import cached_property, partial

import cv2
import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.arrays import Boxes, Image
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.footage import Footage
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task

Size = tuple[int, int]
_Request = tuple[int, tuple[float, ...]]

_DETAIL = 2
"""Pixels for each screen unit, to stay sharp on HiDPI."""
_MOST_KEPT, _MOST_AVERAGED = 300, 6


def view_around(box: Boxes, size: Size, share: float) -> Boxes:
    """Return the box with the aspect of `size` that has `box` centred, filling `share` of it."""
    sides = np.array(size) * (np.maximum(box[2:], 1) / size).max() / share
    return np.r_[box[:2] + (box[2:] - sides) / 2, sides]


class Thumbnails(QObject):
    """Decodes and caches small pictures of frames in the background.

    `size` is in screen units. At most `max_waiting` requests wait, and older ones are dropped.
    """

    arrived = Signal()

    def __init__(self, parent: QObject, session: Session, size: Size, max_waiting: int) -> None:
        super().__init__(parent)
        self._footage, self._notes = session.footage, session.notes
        self._size = _DETAIL * size[0], _DETAIL * size[1]
        self._images: dict[_Request, Image] = {}
        self._requests: deque[_Request] = deque(maxlen=max_waiting)
        self._task = Task(self)
        session.closing.connect(self._close)

    def get(self, frame: int, view: Boxes | None = None) -> Image | None:
        """Return a frame, or the box `view` of it, or None until it has `arrived`.

        What lies past the frame's edge is black.
        """
        request = frame, () if view is None else tuple(view.tolist())
        if request not in self._images and request not in self._requests:
            self._requests.append(request)
            self._go_on()
        return self._images.get(request)

    @cached_property
    def _reader(self) -> Footage:
        return self._footage.reopen()

    def _go_on(self) -> None:
        """In frame order, which spares seeks."""
        while self._requests and not self._task.busy:
            self._requests.remove(request := min(self._requests))
            if request not in self._images:
                keep = partial(self._keep, request)
                self._task.submit(
                    partial(self._make, *request), keep, partial(self._show_blank, request)
                )

    def _make(self, frame: int, view: tuple[float, ...]) -> Image:
        image = self._reader.read(frame)
        if view:
            image = cut_out(image, np.array(view), self._size)
        return np.asarray(cv2.resize(image, self._size, interpolation=cv2.INTER_AREA))

    def _show_blank(self, request: _Request, error: CrowdviewError) -> None:
        self._notes.warn(window_text(error))
        self._keep(request, np.zeros((*self._size[::-1], 3), np.uint8))

    def _keep(self, request: _Request, image: Image) -> None:
        self._images[request] = image
        if len(self._images) > _MOST_KEPT:
            del self._images[next(iter(self._images))]
        self._go_on()
        self.arrived.emit()

    def _close(self) -> None:
        self._requests.clear()
        if self._images or self._task.busy or "_reader" in vars(self):
            self._task.submit(lambda: self._reader.close())


def cut_out(image: Image, view: Boxes, size: Size) -> Image:
    """Cut a box out at a multiple of `size`, which is averaged down so as not to shimmer."""
    large = np.array(size) * min(int(np.ceil(view[2] / size[0])), _MOST_AVERAGED)
    scale = large / view[2:]
    matrix = np.c_[np.diag(scale), (0.5 - view[:2]) * scale - 0.5]
    return np.asarray(cv2.warpAffine(image, matrix, large.tolist()))
