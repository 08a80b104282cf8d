"""Line charts for print, as PNG, SVG or PDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QPainter,
    QPen,
    QPolygonF,
)

from crowdview.core.arrays import Floats
from crowdview.draw.page import page

# Lengths are in 200ths of an inch.
_WIDTH = 1000
_AXES = QRectF(125, 30, 840, 660)
_LEGEND_TOP = 810
_LINE_HEIGHT = 38
_DASHES = (
    Qt.PenStyle.SolidLine,
    Qt.PenStyle.DashLine,
    Qt.PenStyle.DashDotLine,
    Qt.PenStyle.DotLine,
)
_LEFT, _CENTRE, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter
    for side in (
        Qt.AlignmentFlag.AlignLeft,
        Qt.AlignmentFlag.AlignHCenter,
        Qt.AlignmentFlag.AlignRight,
    )
)


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: tuple[float, ...]
    logarithmic: bool = False

    def share(self, values: Floats | Sequence[float]) -> Floats:
        """From 0 at the first tick to 1 at the last."""
        scaled = np.array([self.ticks[0], self.ticks[-1], *values])
        if self.logarithmic:
            scaled = np.log(scaled.clip(min=self.ticks[0] / 10))
        return (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    figure: str
    """Written beside the name."""
    colour: str
    xs: Floats
    ys: Floats


@dataclass(frozen=True)
class Chart:
    across: Axis
    up: Axis
    lines: Sequence[Line]
    footer: Sequence[str]


def place_line(xs: Floats, ys: Floats, across: Axis, up: Axis) -> tuple[Floats, Floats]:
    """A line whose `xs` never fall, as shares of the axes, cut where it crosses either side."""
    if not len(xs):
        return xs, ys
    xs, ys = across.share(xs), up.share(ys)
    left, right = np.searchsorted(xs, 0, "left"), np.searchsorted(xs, 1, "right")
    entry, exit_ = (np.full(int(0 < at < len(xs)), side) for at, side in ((left, 0), (right, 1)))
    ys = np.concatenate([np.interp(entry, xs, ys), ys[left:right], np.interp(exit_, xs, ys)])
    return np.concatenate([entry, xs[left:right], exit_]), ys.clip(0, 1)


def save_charts(path: Path, *charts: Chart) -> None:
    """Side by side. Pass a path from `atomic_output`: this one writes in place."""
    rows = max(len(chart.lines) + len(chart.footer) for chart in charts)
    with page(path, _WIDTH * len(charts), _LEGEND_TOP + _LINE_HEIGHT * rows + 15) as painter:
        for chart in charts:
            _draw_chart(painter, chart)
            painter.translate(_WIDTH, 0)


def _draw_chart(painter: QPainter, chart: Chart) -> None:
    _draw_axes(painter, chart.across, chart.up)
    for index, line in enumerate(chart.lines):
        pen = QPen(QColor(line.colour), 4, _DASHES[index % len(_DASHES)])
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        painter.setPen(pen)
        _draw_curve(painter, line.xs, line.ys, chart.across, chart.up)
        _draw_legend_row(painter, index, line.name, line.figure)
    painter.setPen(QColor("#444444"))
    for index, text in enumerate(chart.footer, len(chart.lines)):
        painter.drawText(_row(index), _LEFT, text)


def _draw_axes(painter: QPainter, across: Axis, up: Axis) -> None:
    left, top, right, bottom = _AXES.left(), _AXES.top(), _AXES.right(), _AXES.bottom()
    xs = left + across.share(across.ticks) * _AXES.width()
    ys = bottom - up.share(up.ticks) * _AXES.height()
    painter.setPen(QPen(QColor("#DDDDDD"), 1.5))
    for x in xs:
        painter.drawLine(QPointF(x, top), QPointF(x, bottom))
    for y in ys:
        painter.drawLine(QPointF(left, y), QPointF(right, y))
    painter.setPen(QPen(Qt.GlobalColor.black, 2))
    painter.drawRect(_AXES)
    for x, tick in zip(xs, across.ticks, strict=True):
        painter.drawText(QRectF(x - 60, bottom + 10, 120, 36), _CENTRE, f"{tick:g}")
    for y, tick in zip(ys, up.ticks, strict=True):
        painter.drawText(QRectF(0, y - 18, left - 12, 36), _RIGHT, f"{tick:g}")
    painter.drawText(QRectF(left, bottom + 52, _AXES.width(), 40), _CENTRE, across.title)
    painter.rotate(-90)
    painter.drawText(QRectF(-bottom, 12, _AXES.height(), 40), _CENTRE, up.title)
    painter.rotate(90)


def _draw_curve(painter: QPainter, xs: Floats, ys: Floats, across: Axis, up: Axis) -> None:
    # Qt's SVG 1.2 writer cannot clip, so the line itself is cut.
    xs, ys = place_line(xs, ys, across, up)
    xs, ys = _AXES.left() + xs * _AXES.width(), _AXES.bottom() - ys * _AXES.height()
    painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in zip(xs, ys, strict=True)]))


def _draw_legend_row(painter: QPainter, index: int, name: str, figure: str) -> None:
    """The sample of line is drawn with the painter's pen."""
    row = _row(index)
    painter.drawLine(
        QPointF(row.left(), row.center().y()), QPointF(row.left() + 70, row.center().y())
    )
    painter.setPen(Qt.GlobalColor.black)
    painter.drawText(row, _RIGHT, figure)
    metrics = painter.fontMetrics()
    room = row.adjusted(85, 0, -metrics.horizontalAdvance(figure) - 20, 0)
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    painter.drawText(
        room, _LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(room.width()))
    )


def _row(index: int) -> QRectF:
    return QRectF(_AXES.left(), _LEGEND_TOP + index * _LINE_HEIGHT, _AXES.width(), _LINE_HEIGHT)
