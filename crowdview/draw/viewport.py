"""From the frame's pixels to a painter's."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from crowdview.core.arrays import Boxes


@dataclass(frozen=True)
class Viewport:
    """Overlays paint in screen units, so that lines and text keep their size at any zoom."""

    width: float
    height: float
    scale: float = 1.0
    left: float = 0.0
    """Where the frame's top left corner lies."""
    top: float = 0.0

    def boxes(self, boxes: Boxes) -> Boxes:
        return boxes * self.scale + np.array([self.left, self.top, 0, 0])

    def rect(self, box: Boxes) -> QRectF:
        return QRectF(*self.boxes(box).tolist())

    def shows(self, box: Boxes) -> bool:
        return self.rect(box).intersects(QRectF(0, 0, self.width, self.height))

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(self.left + x * self.scale, self.top + y * self.scale)

    def to_frame(self, point: QPointF) -> tuple[float, float]:
        return (point.x() - self.left) / self.scale, (point.y() - self.top) / self.scale
