"""The time, in the corner of an exported frame."""

from dataclasses import dataclass

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from crowdview.analytics.clock import Clock
from crowdview.core.arrays import Floats, Image
from crowdview.draw.pictures import painted
from crowdview.draw.scene import Scene
from crowdview.draw.strokes import INK
from crowdview.draw.viewport import Viewport


@dataclass(frozen=True, eq=False)
class ClockStamp:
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
