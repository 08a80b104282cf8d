"""AP, the curve and the operating point of the run shown."""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QStackedLayout, QWidget

from crowdview.evaluate import PROTOCOLS
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.widgets import STRETCH, column, give_back_keys, hint, label, row

if TYPE_CHECKING:
    from crowdview.gui.scoring.curve_plot import CurvePlot


class CurvePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, score = session, session.score
        self.plot: CurvePlot | None = None
        self.ap, self.point = label(role="figure"), label(wrap=True)
        self.scope, self.hint = label(role="muted", wrap=True), hint()
        self.protocol = QComboBox()
        self.protocol.setAccessibleName("Protocol")
        self.protocol.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for index, protocol in enumerate(PROTOCOLS.values()):
            self.protocol.addItem(protocol.name)
            self.protocol.setItemData(index, protocol.summary, Qt.ItemDataRole.ToolTipRole)
        self.iou = QDoubleSpinBox(prefix="IoU ", minimum=0.05, maximum=1, singleStep=0.05)
        give_back_keys(self.iou)
        heading = row(self.ap, STRETCH, self.protocol, self.iou)
        self._body = column(heading, self.point, self.scope, margin=8, spacing=2)
        figures = QWidget()
        figures.setLayout(self._body)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.hint)
        self._pages.addWidget(figures)

        self._loader = Task(self)
        self._redraw = Throttle(self, 120, self._show_curves)
        self.protocol.textActivated.connect(score.set_rules)
        self.iou.valueChanged.connect(lambda iou: score.set_rules(score.rules.name, iou))
        score.changed.connect(self._redraw.ask)
        score.rules_changed.connect(self._show_rules)
        session.runs.shown_changed.connect(self._redraw.ask)
        session.runs.cutoff_changed.connect(self._show_point)
        self._show_rules()
        self._show_curves()

    def _show_rules(self) -> None:
        rules = self._session.score.rules
        self.protocol.setCurrentText(rules.name)
        with QSignalBlocker(self.iou):
            self.iou.setValue(rules.ious[0])

    def _show_curves(self) -> None:
        session = self._session
        evaluation = session.score.evaluation(session.runs.shown)
        if session.truth.source and not self.plot and not self._loader.busy:
            # pyqtgraph takes too long to import on the interface thread.
            self._loader.submit(lambda: importlib.import_module(_PLOT_MODULE), self._add_plot)
        self.hint.setText(self._advice())
        nothing_scored = evaluation and not len(evaluation.frames)
        if nothing_scored or not (session.truth.source and session.runs.shown and self.plot):
            self._pages.setCurrentIndex(0)
        elif evaluation:
            self._pages.setCurrentIndex(1)
            ap = evaluation.ap
            self.ap.setText("No truth" if ap is None else f"AP {ap:.3f}")
            self.scope.setText(evaluation.description)
            others = [session.score.evaluation(run) for run in session.runs.all]
            self.plot.show_curves(evaluation, [e for e in others if e and e is not evaluation])
            self._show_point()

    def _show_point(self) -> None:
        runs = self._session.runs
        if self.plot and (evaluation := self._session.score.evaluation(runs.shown)):
            point = evaluation.at(runs.cutoff)
            self.plot.show_point(point)
            self.point.setText(
                f"At the cut-off: precision {point.precision:.2f}, recall {point.recall:.2f}"
            )
            self.point.setToolTip(
                f"{point.true_positives:,} hits, {point.false_positives:,} false alarms, "
                f"{point.missed:,} missed"
            )

    def _advice(self) -> str:
        if not self._session.truth.source:
            return (
                "To see precision and recall, drop a file of truth here, or choose "
                "Import truth in the File menu."
            )
        if not self._session.runs.shown:
            return "The curve appears when people are detected, or detections are imported."
        return "The curve appears once a labelled frame has been analysed."

    def _add_plot(self, module: ModuleType) -> None:
        self.plot = plot = module.CurvePlot()
        self._body.insertWidget(1, plot, 1)
        self._show_curves()


_PLOT_MODULE = "crowdview.gui.scoring.curve_plot"
