"""Precision-recall and miss-rate curves for print, as PNG, SVG or PDF."""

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
from crowdview.evaluate import Evaluation

# Lengths are in 200ths of an inch.
_WIDTH = 1000
_AXES = QRectF(125, 30, 840, 660)
_LEGEND_TOP = 810
_LINE_HEIGHT = 38
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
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
class _Axis:
    title: str
    ticks: tuple[float, ...]
    logarithmic: bool = False

    def share(self, values: Floats | Sequence[float]) -> Floats:
        """From 0 at the first tick to 1 at the last."""
        scaled = np.array([self.ticks[0], self.ticks[-1], *values])
        if self.logarithmic:
            scaled = np.log(scaled.clip(min=self.ticks[0] / 10))
        return (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])


_FIFTHS = (0, 0.2, 0.4, 0.6, 0.8, 1)
_FPPI = (0.001, 0.01, 0.1, 1, 10)


def save_curves(
    path: Path, curves: Sequence[tuple[str, Evaluation]], *, miss_rate: bool = False
) -> None:
    """Draw one or more named curves. Pass a path from `atomic_output`: this one writes in place."""
    axes = (
        _miss_rate_axes(curves)
        if miss_rate
        else (_Axis("Recall", _FIFTHS), _Axis("Precision", _FIFTHS))
    )
    legend, footer = _captions(curves, miss_rate)
    height = _LEGEND_TOP + _LINE_HEIGHT * (len(legend) + len(footer)) + 15
    with page(path, _WIDTH, height) as painter:
        _draw_axes(painter, *axes)
        for index, (name, evaluation) in enumerate(curves):
            pen = QPen(QColor(_COLOURS[index % len(_COLOURS)]), 4, _DASHES[index % len(_DASHES)])
            pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(pen)
            _draw_curve(painter, *_points(evaluation, miss_rate), *axes)
            _draw_legend_row(painter, index, name, legend[index])
        painter.setPen(QColor("#444444"))
        for index, line in enumerate(footer, len(legend)):
            painter.drawText(_row(index), _LEFT, line)


def _miss_rate_axes(curves: Sequence[tuple[str, Evaluation]]) -> tuple[_Axis, _Axis]:
    lowest = min(evaluation.at().miss_rate for _, evaluation in curves)
    ticks = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1)
    first = int(np.clip(np.searchsorted(ticks, lowest) - 1, 0, 3))
    return (
        _Axis("False positives per image", _FPPI, logarithmic=True),
        _Axis("Miss rate", ticks[first:], logarithmic=True),
    )


def _points(evaluation: Evaluation, miss_rate: bool) -> tuple[Floats, Floats]:
    curve = evaluation.thinned_curve(4000)
    if not len(curve) or not evaluation.people:
        return np.zeros(0), np.zeros(0)
    if miss_rate:
        # From the last point left of the axis, and level after the last detection.
        first = max(int(np.searchsorted(curve.fppi, _FPPI[0])) - 1, 0)
        misses = curve.miss_rate[first:]
        return np.append(curve.fppi[first:], _FPPI[-1]), np.append(misses, misses[-1])
    return np.append(0, curve.recall), np.append(curve.precision[0], curve.precision)


def _captions(
    curves: Sequence[tuple[str, Evaluation]], miss_rate: bool
) -> tuple[list[str], list[str]]:
    """Each curve's figure, and the lines beneath. What curves have in common is said once."""
    same_frames = len({evaluation.frames_text for _, evaluation in curves}) == 1
    figures, footer = [], []
    for _, evaluation in curves:
        figure = "no truth"
        if evaluation.people and miss_rate:
            figure = f"log-average {evaluation.log_average_miss_rate:.3f}"
        elif evaluation.people:
            figure = f"AP {evaluation.ap_by_iou[0]:.3f}"
        figures.append(figure if same_frames else f"{evaluation.frames_text}, {figure}")
        frames = f", {evaluation.frames_text}" * same_frames
        footer.append(f"{evaluation.protocol} protocol, IoU {evaluation.iou:g}{frames}")
    return figures, list(dict.fromkeys(footer))


def _draw_axes(painter: QPainter, across: _Axis, up: _Axis) -> None:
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


def _draw_curve(painter: QPainter, xs: Floats, ys: Floats, across: _Axis, up: _Axis) -> None:
    # Qt's SVG 1.2 writer cannot clip, so points are held within the axes instead.
    xs = _AXES.left() + across.share(xs).clip(0, 1) * _AXES.width()
    ys = _AXES.bottom() - up.share(ys).clip(0, 1) * _AXES.height()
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
