"""The plot of curves. Importing it loads pyqtgraph, so do that in a task."""

import html
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from crowdview.core.arrays import Floats
from crowdview.draw.charts import clip_line
from crowdview.draw.plots import curve_axes, curve_points
from crowdview.draw.strokes import faded
from crowdview.evaluate import Curve, OperatingPoint
from crowdview.gui import theme
from crowdview.gui.scoring.curve_panel import NamedCurve, headline
from crowdview.gui.widgets import column

_BESIDE_NAME = 16
"""The letters that the axis and the figure take from a row of the legend."""


class CurvePlot(QWidget):
    """Plots precision-recall or miss-rate curves, and the operating point.

    Both axes run from 0 to 1 inside pyqtgraph. The chart's own axes do the scaling, as in print.
    """

    dragged = Signal(float)
    """The cut-off of the point on the shown run's curve that is nearest the pointer."""

    def __init__(self, points: int) -> None:
        super().__init__()
        self._points = points
        self._miss_rate = False
        self._axes = curve_axes([], False)
        self._shown: Curve | None = None
        self.view = view = pg.PlotWidget(enableMenu=False)
        # pyqtgraph makes this menu even when it is not wanted, and gives it no parent.
        view.getPlotItem().ctrlMenu.setParent(self, Qt.WindowType.Popup)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setMouseEnabled(False, False)
        view.hideButtons()
        view.setRange(xRange=(-0.01, 1.04), yRange=(-0.01, 1.05), padding=0)
        view.showGrid(True, True, 0.15)
        view.viewport().installEventFilter(self)
        view.viewport().setCursor(Qt.CursorShape.CrossCursor)
        view.setToolTip("Drag along the curve to set the cut-off")
        self.lines: list[pg.PlotCurveItem] = []
        self.point, self.legend = pg.ScatterPlotItem(size=12), pg.TextItem(anchor=(0, 1))
        for item in (self.point, self.legend):
            item.setZValue(2)
            view.addItem(item)
        self.setLayout(column(view))
        self._apply_theme()

    def show_curves(self, curves: Sequence[NamedCurve], miss_rate: bool) -> None:
        thinned = [each.evaluation.thinned_curve(self._points) for each in curves]
        self._shown = next((c for c, each in zip(thinned, curves, strict=True) if each.shown), None)
        self._miss_rate = miss_rate
        if (axes := curve_axes(thinned, miss_rate)) != self._axes:
            self._axes = axes
            self._apply_theme()
        while len(self.lines) > len(curves):
            self.view.removeItem(self.lines.pop())
        while len(self.lines) < len(curves):
            self.lines.append(pg.PlotCurveItem(antialias=True))
            self.view.addItem(self.lines[-1])
        for line, curve, each in zip(self.lines, thinned, curves, strict=True):
            line.setData(*clip_line(*curve_points(curve, miss_rate), *self._axes))
            style = Qt.PenStyle.DashLine if each.original else Qt.PenStyle.SolidLine
            width = (2 if each.shown else 1) * self.devicePixelRatioF()
            line.setPen(each.colour, width=width, style=style)
            line.setFillLevel(0 if each.shown and not miss_rate else None)
            line.setBrush(faded(each.colour, 0.1))
            line.setZValue(each.shown)
        rows = [self._legend_row(each) for each in curves] if len(curves) > 1 else []
        self.legend.setHtml("<br>".join(rows))

    def show_point(self, point: OperatingPoint) -> None:
        x, y = (point.fppi, point.miss_rate) if self._miss_rate else (point.recall, point.precision)
        count = int(
            point.true_positives + point.false_positives > 0 and x <= self._axes[0].ticks[-1]
        )
        self.point.setData(*self._placed(np.full(count, x), np.full(count, y)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent):
            return False
        if event.buttons() & Qt.MouseButton.LeftButton and (curve := self._shown):
            box = self.view.getViewBox()
            pointer = box.mapSceneToView(self.view.mapToScene(event.position().toPoint()))
            xs, ys = (
                self._placed(curve.fppi, curve.miss_rate)
                if self._miss_rate
                else self._placed(curve.recall, curve.precision)
            )
            gaps = np.hypot((xs - pointer.x()) * box.width(), (ys - pointer.y()) * box.height())
            gaps[xs > 1] = np.inf
            self.dragged.emit(float(curve.scores[gaps.argmin()]))
        return True

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._apply_theme()

    def _placed(self, xs: Floats, ys: Floats) -> tuple[Floats, Floats]:
        return self._axes[0].share(xs).clip(min=0), self._axes[1].share(ys).clip(0, 1)

    def _apply_theme(self) -> None:
        colours = theme.current()
        self.view.setBackground(colours.panel)
        for side, scale in zip(("bottom", "left"), self._axes, strict=True):
            axis = self.view.getAxis(side)
            ticks = zip(scale.share(scale.ticks).tolist(), scale.ticks, strict=True)
            axis.setTicks([[(position, f"{tick:g}") for position, tick in ticks], []])
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(scale.title, color=colours.muted)
        self.view.getAxis("bottom").setHeight(2 * self.fontMetrics().height())
        self.point.setPen(colours.panel, width=2)
        self.point.setBrush(colours.text)

    def _legend_row(self, curve: NamedCurve) -> str:
        name = "original truth" if curve.original else curve.name
        room = self.width() - _BESIDE_NAME * self.fontMetrics().averageCharWidth()
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room)
        text = html.escape(f"{name}, {headline(curve.evaluation, self._miss_rate)}")
        return (
            f"<b style='color:{curve.colour}'>{'- -' if curve.original else '—'}</b> "
            f"<small style='color:{theme.current().text}'>{text}</small>"
        )
