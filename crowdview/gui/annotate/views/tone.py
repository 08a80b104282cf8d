"""Brightness and contrast. They change only what is shown."""

import cv2
import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QFormLayout, QSlider, QWidget

from crowdview.core.arrays import Image
from crowdview.draw.pictures import to_qimage
from crowdview.draw.scene import Scene, Viewport
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, button, column, label, row

_LIMIT = 100


class Tone(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.brightness = self.contrast = 0
        self._playhead = session.playhead
        self._toned: tuple[object, QImage] | None = None
        self.changed.connect(session.changed)

    def set(self, brightness: int, contrast: int) -> None:
        self.brightness, self.contrast = np.clip([brightness, contrast], -_LIMIT, _LIMIT).tolist()
        self.changed.emit()

    def brighten(self, by: int) -> None:
        self.set(self.brightness + by, self.contrast)

    def applied(self, image: Image) -> Image:
        """Brightness is a gamma curve, which lifts shadows without burning out the rest."""
        levels = np.linspace(0, 1, 256) ** (3 ** (-self.brightness / _LIMIT))
        levels = (levels - 0.5) * 3 ** (self.contrast / _LIMIT) + 0.5
        return np.asarray(cv2.LUT(image, (levels.clip(0, 1) * 255).round().astype(np.uint8)))

    def paint(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        if self.brightness or self.contrast:
            still = self._playhead.still
            key = (still.frame, self.brightness, self.contrast)
            if self._toned is None or self._toned[0] != key:
                self._toned = key, to_qimage(self.applied(still.image))
            whole = np.array([0, 0, still.picture.width(), still.picture.height()])
            painter.drawImage(viewport.rect(whole), self._toned[1])


class TonePanel(QWidget):
    def __init__(self, tone: Tone) -> None:
        super().__init__()
        self._tone = tone
        self.brightness, self.contrast = (QSlider(Qt.Orientation.Horizontal) for _ in range(2))
        form = QFormLayout()
        for name, slider in (("Brightness", self.brightness), ("Contrast", self.contrast)):
            slider.setRange(-_LIMIT, _LIMIT)
            slider.setAccessibleName(name)
            slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            slider.valueChanged.connect(self._slide)
            form.addRow(label(name), slider)
        reset = button("Reset", lambda: tone.set(0, 0))
        reset.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        note = label("The detector still sees the footage as it is.", "muted", wrap=True)
        self.setLayout(column(form, row(STRETCH, reset), note, STRETCH, margin=10))
        tone.changed.connect(self._follow)
        self._follow()

    def _slide(self) -> None:
        self._tone.set(self.brightness.value(), self.contrast.value())

    def _follow(self) -> None:
        with QSignalBlocker(self.brightness), QSignalBlocker(self.contrast):
            self.brightness.setValue(self._tone.brightness)
            self.contrast.setValue(self._tone.contrast)
