"""The precision-recall plot. Importing it loads pyqtgraph, so do that in a task."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QWidget

from crowdview.draw.strokes import faded
from crowdview.evaluate import Evaluation, OperatingPoint
from crowdview.gui import theme
from crowdview.gui.widgets import column

_POINTS = 400
_TICKS = [[(value, f"{value:g}") for value in (0, 0.25, 0.5, 0.75, 1)], []]


class CurvePlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._view = pg.PlotWidget(enableMenu=False)
        # pyqtgraph makes this menu even when it is not wanted, and gives it no parent.
        self._view.getPlotItem().ctrlMenu.setParent(self, Qt.WindowType.Popup)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view.setMouseEnabled(False, False)
        self._view.hideButtons()
        self._view.setRange(xRange=(0, 1.03), yRange=(0, 1.04), padding=0)
        self._view.showGrid(True, True, 0.15)
        self.others = pg.PlotCurveItem(antialias=True, connect="finite")
        self.curve = pg.PlotCurveItem(antialias=True, fillLevel=0)
        self.point = pg.ScatterPlotItem(size=10)
        for item in (self.others, self.curve, self.point):
            self._view.addItem(item)
        self.setMinimumHeight(110)
        self.setLayout(column(self._view))
        self._colour()

    def show_curves(self, shown: Evaluation, others: Sequence[Evaluation]) -> None:
        self.curve.setData(*_points(shown))
        gap = np.full((2, 1), np.nan)
        self.others.setData(
            *np.hstack([gap[:, :0], *(p for e in others for p in (_points(e), gap))])
        )

    def show_point(self, point: OperatingPoint) -> None:
        anything = point.true_positives + point.false_positives > 0
        self.point.setData([point.recall] * anything, [point.precision] * anything)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.layout():
            self._colour()

    def _colour(self) -> None:
        colours = theme.current()
        self._view.setBackground(colours.panel)
        for side, title in (("left", "Precision"), ("bottom", "Recall")):
            axis = self._view.getAxis(side)
            axis.setTicks(_TICKS)
            axis.setPen(colours.muted)
            axis.setTextPen(colours.muted)
            axis.enableAutoSIPrefix(False)
            axis.setLabel(title, color=colours.muted)
        self._view.getAxis("bottom").setHeight(2 * self.fontMetrics().height())
        self.curve.setPen(colours.accent, width=2 * self.devicePixelRatioF())
        self.curve.setBrush(faded(colours.accent, 0.12))
        self.others.setPen(colours.muted, width=1)
        self.point.setPen(colours.panel, width=2)
        self.point.setBrush(colours.text)


def _points(evaluation: Evaluation) -> np.ndarray:
    curve = evaluation.thinned_curve(_POINTS)
    if not len(curve) or not evaluation.people:
        return np.zeros((2, 0))
    return np.array([np.append(0, curve.recall), np.append(curve.precision[0], curve.precision)])
