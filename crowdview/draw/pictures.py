"""Converting frames to Qt images, and painting overlays into frames for export."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPainter

from crowdview.analytics.clock import Clock
from crowdview.core.arrays import Floats, Image
from crowdview.core.labels import LabelLookup, Labels, covers
from crowdview.core.table import BoxTable
from crowdview.draw.overlays import STANDARD, Overlay, paint_overlays
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import INK
from crowdview.evaluate import PROTOCOLS
from crowdview.evaluate.matching import match
from crowdview.pipeline.runs import Run

_HEIGHT_FOR_THIN_LINES = 720


def start_qt() -> None:
    """Make text drawable where no window is open. It needs no display."""
    if QGuiApplication.instance() is None:
        # On Windows the offscreen platform finds no fonts, and the native one always starts.
        platform = "windows" if sys.platform == "win32" else "offscreen"
        QGuiApplication(["crowdview", "-platform", platform])


def to_qimage(image: Image) -> QImage:
    """Copy a BGR frame into the format that Qt paints fastest. Any thread may call it."""
    picture = QImage(image.shape[1], image.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(image, cv2.COLOR_BGR2BGRA, dst=_pixels(picture))
    return picture


def painted(image: Image, scene: Scene, overlays: Iterable[Overlay] = STANDARD) -> Image:
    """Return a copy of the frame with overlays on it. Lines are thicker on large frames."""
    start_qt()
    picture = to_qimage(image)
    height, width = image.shape[:2]
    ratio = max(1.0, height / _HEIGHT_FOR_THIN_LINES)
    picture.setDevicePixelRatio(ratio)
    with QPainter(picture) as painter:
        viewport = Viewport(width / ratio, height / ratio, 1 / ratio)
        paint_overlays(painter, viewport, scene, overlays)
    return _pixels(picture)[..., :3].copy()


def _pixels(picture: QImage) -> Image:
    return np.frombuffer(picture.bits(), np.uint8).reshape(picture.height(), picture.width(), 4)


class LabelPainter:
    """Paints truth and detections on any frame, matched by the paper's protocol."""

    def __init__(self, truth: Labels | None, run: Run | None, cutoff: float) -> None:
        self._truth = LabelLookup(truth) if truth else None
        self._run = run
        self._cutoff = cutoff

    def __call__(self, frame: int, image: Image) -> Image:
        run, frames = self._run, np.array([frame])
        truth = self._truth.labels(frames) if self._truth else None
        people = BoxTable.build() if truth is None else truth.people()
        found = BoxTable.build() if run is None else run.on_frame(frame)
        matches = None
        if truth and run and covers(truth, frames)[0] and run.analysed(frames)[0]:
            matches = match(people, found, frames, PROTOCOLS["paper"])
        return painted(image, Scene(frame, people, found, matches=matches, cutoff=self._cutoff))


@dataclass(frozen=True, eq=False)
class ClockStamp:
    """Paints a frame's time in its bottom right corner."""

    clock: Clock
    times: Floats

    def __call__(self, frame: int, image: Image) -> Image:
        return painted(image, Scene(frame), [self._paint])

    def _paint(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        text, font = self.clock.dated(self.times[scene.frame - 1]), painter.font()
        font.setPixelSize(max(10, round(viewport.height / 30)))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        width, height = metrics.horizontalAdvance(text) + 12, metrics.height() + 4
        place = QRectF(viewport.width - width, viewport.height - height, width, height)
        painter.fillRect(place, INK)
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
