"""A plot that follows the session's runs, and sets the cut-off when it is dragged."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from crowdview.gui.scoring.curves import session_curves
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.widgets import column

if TYPE_CHECKING:
    from crowdview.gui.scoring.curve_plot import CurvePlot

_PLOT_MODULE = "crowdview.gui.scoring.curve_plot"


class LivePlot(QWidget):
    def __init__(self, session: Session, points: int) -> None:
        """Each curve is thinned to that many points."""
        super().__init__()
        self.plot: CurvePlot | None = None
        self._session, self._points = session, points
        self._loader, self._redraw = Task(self), Throttle(self, 120, self._show_curves)
        self._layout = column()
        self.setLayout(self._layout)
        self.setMinimumHeight(110)
        session.score.changed.connect(self._redraw.ask)
        session.runs.shown_changed.connect(self._redraw.ask)
        session.runs.cutoff_changed.connect(self._show_point)

    def showEvent(self, event: QShowEvent) -> None:
        if not self.plot and not self._loader.busy:
            # pyqtgraph takes too long to import on the interface thread.
            self._loader.submit(lambda: importlib.import_module(_PLOT_MODULE), self._add_plot)
        self._show_curves()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw.ask()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.plot:
            self._redraw.ask()

    def _add_plot(self, module: ModuleType) -> None:
        self.plot = plot = module.CurvePlot(self._points)
        plot.resize(self.size())  # The legend is fitted to it before the layout has run.
        plot.dragged.connect(self._session.runs.set_cutoff)
        self._layout.addWidget(plot)
        self._show_curves()

    def _show_curves(self) -> None:
        if self.plot and self.isVisible():
            self.plot.show_curves(session_curves(self._session), self._session.score.by_miss_rate)
            self._show_point()

    def _show_point(self) -> None:
        runs = self._session.runs
        if self.plot and (evaluation := self._session.score.evaluation(runs.shown)):
            self.plot.show_point(evaluation.at(runs.cutoff))
