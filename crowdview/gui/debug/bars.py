"""A small bar chart with a line for each value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from crowdview.draw.strokes import faded
from crowdview.gui import theme


class Bar(NamedTuple):
    name: str
    value: float
    colour: str
    counts: bool = True
    """One that does not is faint."""


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self.setStyleSheet("font-size: 8pt")

    def display(self, bars: Sequence[Bar]) -> None:
        self.bars = [bar for bar in bars if not np.isnan(bar.value)]
        self.ensurePolished()
        self.setFixedHeight(len(self.bars) * self.fontMetrics().height())
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        metrics, look = self.fontMetrics(), theme.current()
        pitch, figure = metrics.height(), metrics.horizontalAdvance("+0.00") + 6
        left = max(metrics.horizontalAdvance(bar.name) for bar in self.bars) + 6
        values = [0.0, *(bar.value for bar in self.bars)]
        scale = (self.width() - left - figure) / max(max(values) - min(values), 1e-6)
        zero = left - min(values) * scale
        with QPainter(self) as painter:
            for place, bar in enumerate(self.bars):
                line = QRectF(0, place * pitch, self.width(), pitch)
                painter.setPen(QColor(look.text if bar.counts else look.muted))
                painter.drawText(line, Qt.AlignmentFlag.AlignLeft, bar.name)
                painter.drawText(line, Qt.AlignmentFlag.AlignRight, f"{bar.value:+.2f}")
                shape = QRectF(zero, line.top() + 2, bar.value * scale, pitch - 4).normalized()
                painter.fillRect(shape, faded(bar.colour, 1 if bar.counts else 0.3))
            painter.fillRect(QRectF(zero, 0, 1, self.height()), QColor(look.muted))
