"""Between frames and Qt's images, and overlays painted into a frame."""

import sys
from collections.abc import Iterable

import cv2
import numpy as np
from PySide6.QtGui import QGuiApplication, QImage, QPainter

from crowdview.core.arrays import Image
from crowdview.draw.overlays import STANDARD, Overlay, paint_overlays
from crowdview.draw.scene import Scene
from crowdview.draw.viewport import Viewport

_HEIGHT_FOR_THIN_LINES = 720


def start_qt() -> None:
    """Make text drawable where no window is open. It needs no display."""
    if QGuiApplication.instance() is None:
        # On Windows the offscreen platform finds no fonts, and the native one always starts.
        platform = "windows" if sys.platform == "win32" else "offscreen"
        QGuiApplication(["crowdview", "-platform", platform])


def to_qimage(image: Image) -> QImage:
    """A copy in the format that Qt paints fastest. Any thread may call it."""
    picture = QImage(image.shape[1], image.shape[0], QImage.Format.Format_RGB32)
    cv2.cvtColor(image, cv2.COLOR_BGR2BGRA, dst=_pixels(picture))
    return picture


def painted(image: Image, scene: Scene, overlays: Iterable[Overlay] = STANDARD) -> Image:
    """The frame with overlays, at its own size. Lines are thicker on large frames."""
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
