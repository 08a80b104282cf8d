"""Line charts for print, written as PNG, SVG or PDF without a display."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPdfWriter,
    QPen,
    QPolygonF,
)
from PySide6.QtSvg import QSvgGenerator

from crowdview.core.arrays import Floats
from crowdview.core.errors import CrowdviewError
from crowdview.draw.pictures import start_qt

SUFFIXES = (".png", ".svg", ".pdf")
_DOTS_PER_INCH = 200
_PNG_SCALE = 3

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


def check_page_name(path: Path) -> None:
    """Raise an error unless the suffix is that of a format in which pages can be written."""
    if path.suffix.lower() not in SUFFIXES:
        raise CrowdviewError(f"Cannot draw to {path}. End its name in {', '.join(SUFFIXES)}.")


@contextmanager
def page(path: Path, width: int, height: int) -> Iterator[QPainter]:
    """Yield a painter on a white page, and write the page to `path` on exit.

    Lengths are in 200ths of an inch, and text is about 9 points.
    """
    check_page_name(path)
    start_qt()
    device = _device(path, QSize(width, height))
    painter = QPainter()
    if not painter.begin(device):
        raise CrowdviewError(f"Cannot write {path}.")
    try:
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
        )
        painter.setWindow(0, 0, width, height)
        painter.fillRect(0, 0, width, height, Qt.GlobalColor.white)
        font = QFont(["Helvetica", "Arial", "DejaVu Sans"])
        font.setPixelSize(26)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        painter.setFont(font)
        yield painter
    finally:
        written = painter.end()
    if not written or (isinstance(device, QImage) and not device.save(str(path))):
        raise CrowdviewError(f"Cannot write {path}.")


def _device(path: Path, size: QSize) -> QPaintDevice:
    if path.suffix.lower() == ".svg":
        svg = QSvgGenerator()
        svg.setFileName(str(path))
        svg.setResolution(_DOTS_PER_INCH)
        svg.setSize(size)
        svg.setViewBox(QRectF(QPointF(), size))
        return svg
    if path.suffix.lower() == ".pdf":
        pdf = QPdfWriter(str(path))
        inches = QSizeF(size) / _DOTS_PER_INCH
        pdf.setPageSize(
            QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
        )
        pdf.setPageMargins(QMarginsF())
        return pdf
    image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
    dots_per_metre = round(_DOTS_PER_INCH * _PNG_SCALE / 0.0254)
    image.setDotsPerMeterX(dots_per_metre)
    image.setDotsPerMeterY(dots_per_metre)
    return image


@dataclass(frozen=True)
class ChartAxis:
    title: str
    ticks: tuple[float, ...]
    logarithmic: bool = False

    def share(self, values: Floats | Sequence[float]) -> Floats:
        """Map values to positions on the axis, from 0 at the first tick to 1 at the last."""
        scaled = np.array([self.ticks[0], self.ticks[-1], *values])
        if self.logarithmic:
            scaled = np.log(scaled.clip(min=self.ticks[0] / 10))
        return (scaled[2:] - scaled[0]) / (scaled[1] - scaled[0])


@dataclass(frozen=True, eq=False)
class ChartLine:
    name: str
    figure: str
    """A summary, such as "AP 0.81", written beside the name in the legend."""
    colour: str
    xs: Floats
    ys: Floats
    marked: bool = False
    """Each point gets a dot. They must all lie within the axes."""


@dataclass(frozen=True)
class Chart:
    x_axis: ChartAxis
    y_axis: ChartAxis
    lines: Sequence[ChartLine]
    footer: Sequence[str]


def clip_line(
    xs: Floats, ys: Floats, x_axis: ChartAxis, y_axis: ChartAxis
) -> tuple[Floats, Floats]:
    """Map a line to axis positions from 0 to 1, and clip it. `xs` must not decrease."""
    if not len(xs):
        return xs, ys
    xs, ys = x_axis.share(xs), y_axis.share(ys)
    left, right = np.searchsorted(xs, 0, "left"), np.searchsorted(xs, 1, "right")
    entry, exit_ = (np.full(int(0 < at < len(xs)), side) for at, side in ((left, 0), (right, 1)))
    ys = np.concatenate([np.interp(entry, xs, ys), ys[left:right], np.interp(exit_, xs, ys)])
    return np.concatenate([entry, xs[left:right], exit_]), ys.clip(0, 1)


def save_charts(path: Path, *charts: Chart) -> None:
    """Write charts side by side. It writes in place, so pass a path from `atomic_output`."""
    rows = max(len(chart.lines) + len(chart.footer) for chart in charts)
    with page(path, _WIDTH * len(charts), _LEGEND_TOP + _LINE_HEIGHT * rows + 15) as painter:
        for chart in charts:
            _draw_chart(painter, chart)
            painter.translate(_WIDTH, 0)


def _draw_chart(painter: QPainter, chart: Chart) -> None:
    _draw_axes(painter, chart.x_axis, chart.y_axis)
    for index, line in enumerate(chart.lines):
        pen = QPen(QColor(line.colour), 4, _DASHES[index % len(_DASHES)])
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        painter.setPen(pen)
        _draw_curve(painter, line, chart.x_axis, chart.y_axis)
        _draw_legend_row(painter, index, line.name, line.figure)
    painter.setPen(QColor("#444444"))
    for index, text in enumerate(chart.footer, len(chart.lines)):
        painter.drawText(_row(index), _LEFT, text)


def _draw_axes(painter: QPainter, x_axis: ChartAxis, y_axis: ChartAxis) -> None:
    left, top, right, bottom = _AXES.left(), _AXES.top(), _AXES.right(), _AXES.bottom()
    xs = left + x_axis.share(x_axis.ticks) * _AXES.width()
    ys = bottom - y_axis.share(y_axis.ticks) * _AXES.height()
    painter.setPen(QPen(QColor("#DDDDDD"), 1.5))
    for x in xs:
        painter.drawLine(QPointF(x, top), QPointF(x, bottom))
    for y in ys:
        painter.drawLine(QPointF(left, y), QPointF(right, y))
    painter.setPen(QPen(Qt.GlobalColor.black, 2))
    painter.drawRect(_AXES)
    for x, tick in zip(xs, x_axis.ticks, strict=True):
        painter.drawText(QRectF(x - 60, bottom + 10, 120, 36), _CENTRE, f"{tick:g}")
    for y, tick in zip(ys, y_axis.ticks, strict=True):
        painter.drawText(QRectF(0, y - 18, left - 12, 36), _RIGHT, f"{tick:g}")
    painter.drawText(QRectF(left, bottom + 52, _AXES.width(), 40), _CENTRE, x_axis.title)
    painter.rotate(-90)
    painter.drawText(QRectF(-bottom, 12, _AXES.height(), 40), _CENTRE, y_axis.title)
    painter.rotate(90)


def _draw_curve(painter: QPainter, line: ChartLine, x_axis: ChartAxis, y_axis: ChartAxis) -> None:
    # Qt's SVG 1.2 writer cannot clip, so the line itself is cut.
    xs, ys = clip_line(line.xs, line.ys, x_axis, y_axis)
    xs, ys = _AXES.left() + xs * _AXES.width(), _AXES.bottom() - ys * _AXES.height()
    points = [QPointF(x, y) for x, y in zip(xs, ys, strict=True)]
    painter.drawPolyline(QPolygonF(points))
    dots = QPainterPath()
    for point in points if line.marked else ():
        dots.addEllipse(point, 7, 7)
    painter.fillPath(dots, QColor(line.colour))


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
