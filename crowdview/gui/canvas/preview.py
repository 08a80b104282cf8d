"""A small picture of one frame with a scene on it."""

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from crowdview.core.arrays import Boxes
from crowdview.draw.overlays import Overlay, paint_overlays
from crowdview.draw.scene import Scene, Viewport
from crowdview.gui import theme

_MARGIN = 0.1


class Preview(QWidget):
    def __init__(self, *overlays: Overlay) -> None:
        super().__init__()
        self.scene = Scene(1)
        self._overlays = overlays
        self._picture = QImage()
        self._part: Boxes | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def display(self, picture: QImage, scene: Scene, box: Boxes | None = None) -> None:
        """The whole picture, or a box of it with a margin."""
        self._picture, self.scene = picture, scene
        self._part = None if box is None else box + _MARGIN * np.append(-box[2:], 2 * box[2:])
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        whole = np.array([0, 0, self._picture.width(), self._picture.height()], float)
        part, size = whole if self._part is None else self._part, np.array(self.size().toTuple())
        scale = float((size / np.maximum(part[2:], 1)).min())
        left, top = size / 2 - (part[:2] + part[2:] / 2) * scale
        viewport = Viewport(self.width(), self.height(), scale, left, top)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.STAGE))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(viewport.rect(whole), self._picture)
            paint_overlays(painter, viewport, self.scene, self._overlays)
