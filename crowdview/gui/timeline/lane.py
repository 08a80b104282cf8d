"""What a lane of the timeline must provide."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QPointF, QRectF, Signal
from PySide6.QtGui import QPainter


@dataclass(frozen=True)
class Axis:
    """The frames in view, across a span of the timeline. Each frame has a slot of equal width."""

    first: int
    last: int
    left: float
    width: float

    @property
    def frame_width(self) -> float:
        return self.width / (self.last - self.first + 1)

    def x(self, frame: float) -> float:
        """The left edge of the frame's slot."""
        return self.left + (frame - self.first) * self.frame_width

    def frame(self, x: float) -> int:
        return max(self.first, min(self.first + int((x - self.left) / self.frame_width), self.last))

    def columns(self, per_frame: NDArray[Any]) -> tuple[list[float], NDArray[Any]]:
        """For drawing: at most a column a pixel, as their edges and the largest value in each."""
        values = per_frame[self.first - 1 : self.last]
        starts = np.unique(
            np.linspace(0, len(values), max(int(self.width), 1), endpoint=False).astype(int)
        )
        edges = self.left + np.append(starts, len(values)) * self.frame_width
        return edges.tolist(), np.maximum.reduceat(values, starts)


class Lane(QObject):
    """Its picture is kept until it emits `changed`, so `paint` is not called during playback."""

    changed = Signal()
    title = ""
    height = 16
    """It may change too."""

    def paint(self, painter: QPainter, area: QRectF, axis: Axis) -> None:
        raise NotImplementedError

    def describe(self, frame: int) -> str:
        """For the tooltip."""
        return ""

    def press(self, frame: int, place: QPointF) -> None:
        """After a click has sought this frame. `place` is from the lane's top left corner."""
