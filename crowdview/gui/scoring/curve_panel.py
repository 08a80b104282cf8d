"""The Score panel, with the curves, plot and protocol bar that the report shares."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QStackedLayout, QToolButton, QWidget

from crowdview.draw.plots import curve_colour
from crowdview.evaluate import Evaluation
from crowdview.evaluate.protocols import WITH_SUBSETS
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.gui.session.score import Score
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.widgets import STRETCH, column, give_back_keys, hint, label, row
from crowdview.pipeline.runs import Run

if TYPE_CHECKING:
    from crowdview.gui.scoring.curve_plot import CurvePlot

_PLOT_MODULE = "crowdview.gui.scoring.curve_plot"


@dataclass(frozen=True)
class NamedCurve:
    """One curve of the plot, with its name and colour."""

    name: str
    evaluation: Evaluation
    colour: str
    shown: bool = False
    """That of the run shown, on the truth as it stands."""
    original: bool = False


def session_curves(session: Session) -> list[NamedCurve]:
    """Return every run's curve, and the shown run's also on the truth as it was imported."""
    curves = []
    for index, run in enumerate(session.runs.all):
        colour = curve_colour(index) if index else theme.current().accent
        shown = run is session.runs.shown
        if (evaluation := session.score.evaluation(run)) and len(evaluation.frames):
            curves.append(NamedCurve(run_title(run), evaluation, colour, shown))
        if shown and (before := session.score.evaluation(run, original=True)):
            curves.append(NamedCurve(f"{run.name}, original truth", before, colour, original=True))
    return curves


def run_title(run: Run) -> str:
    """Return a run's name, marked if it is unfinished, since its figures may still improve."""
    return run.name if run.finished else f"{run.name} (unfinished)"


def headline(evaluation: Evaluation, miss_rate: bool) -> str:
    """Format the AP or the log-average miss rate."""
    if not evaluation.people:
        return "No truth"
    return f"MR {evaluation.log_average_miss_rate:.3f}" if miss_rate else f"AP {evaluation.ap:.3f}"


def adoption_note(session: Session) -> str:
    """Say how many truth boxes were adopted from detections, which flatters their detector."""
    score = session.score
    count = score.adopted_count
    if not count and not score.evaluation(session.runs.shown, original=True):
        return ""
    return f"Edited truth, with {count:,} adopted {'box' if count == 1 else 'boxes'}"


def advice(session: Session) -> str:
    """What to do when there is nothing to score, and otherwise empty."""
    if not session.truth.source:
        return (
            "To see precision and recall, drop a file of truth here, or choose "
            "Import truth in the File menu."
        )
    if not session.runs.shown:
        return "The curve appears when people are detected, or detections are imported."
    evaluation = session.score.evaluation(session.runs.shown)
    if evaluation and not len(evaluation.frames):
        return "The curve appears once a labelled frame has been analysed."
    return ""


def go_to_best_f1(session: Session) -> None:
    if evaluation := session.score.evaluation(session.runs.shown):
        session.runs.set_cutoff(evaluation.best_f1().cutoff)


class RulesBar(QWidget):
    """Chooses the scoring protocol and its IoU."""

    def __init__(self, score: Score) -> None:
        super().__init__()
        self._score = score
        self.protocol = choice("Protocol")
        self.protocol.setToolTip("Protocol: the rules by which detections are scored")
        for index, protocol in enumerate(WITH_SUBSETS.values()):
            self.protocol.addItem(protocol.name)
            self.protocol.setItemData(index, protocol.summary, Qt.ItemDataRole.ToolTipRole)
        # The longest names would widen the panel, so they are sure of room only in the list.
        self.protocol.view().setMinimumWidth(self.protocol.sizeHint().width())
        self.protocol.setMinimumWidth(self.fontMetrics().horizontalAdvance("caltech") + 40)
        self.iou = QDoubleSpinBox(prefix="IoU ", minimum=0.05, maximum=1, singleStep=0.05)
        self.iou.setAccessibleName("IoU")
        self.iou.setFixedWidth(self.fontMetrics().horizontalAdvance("IoU 0.00") + 44)
        give_back_keys(self.iou)
        self.setLayout(row(self.protocol, self.iou))
        self.protocol.textActivated.connect(score.set_rules)
        self.iou.valueChanged.connect(lambda iou: score.set_rules(score.rules.name, iou))
        score.rules_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        rules = self._score.rules
        self.protocol.setCurrentText(rules.name)
        with QSignalBlocker(self.iou):
            self.iou.setValue(rules.ious[0])


def choice(name: str, *items: str) -> QComboBox:
    """Make a drop-down list that never takes the keyboard's focus."""
    box = QComboBox()
    box.setAccessibleName(name)
    box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    box.addItems(items)
    return box


class LivePlot(QWidget):
    """A plot that follows the session's runs, and sets the cut-off when it is dragged."""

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


class CurvePanel(QWidget):
    """Shows AP, the curves and the operating point of the run shown."""

    def __init__(self, session: Session, open_report: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.ap, self.point = label(role="figure"), label(wrap=True)
        self.scope, self.hint = label(role="muted", wrap=True), hint()
        self.unfinished = label("so far", "muted")
        self.unfinished.setToolTip("The run is unfinished, and its boxes may still improve")
        self.rules, self.curves = RulesBar(session.score), LivePlot(session, 400)
        best = _link(
            "Best F1", "Go to the cut-off with the best F1", partial(go_to_best_f1, session)
        )
        report = _link("Report…", "Errors, breakdowns, comparison and export", open_report)
        operating = row(self.point, best, report, spacing=0)
        operating.setStretchFactor(self.point, 1)
        heading = row(self.ap, self.unfinished, STRETCH, self.rules, spacing=4)
        body = column(heading, self.curves, operating, self.scope, margin=8, spacing=2)
        body.setStretchFactor(self.curves, 1)
        figures = QWidget()
        figures.setLayout(body)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.hint)
        self._pages.addWidget(figures)

        self._update = Throttle(self, 120, self._show_figures)
        session.score.changed.connect(self._update.ask)
        session.runs.shown_changed.connect(self._update.ask)
        session.runs.cutoff_changed.connect(self._show_point)
        self._show_figures()

    def _show_figures(self) -> None:
        session, score = self._session, self._session.score
        self.hint.setText(advice(session) or "Scoring…")
        if advice(session):
            self._pages.setCurrentIndex(0)
        elif evaluation := score.evaluation(session.runs.shown):
            self._pages.setCurrentIndex(1)
            self.ap.setText(headline(evaluation, score.by_miss_rate))
            self.unfinished.setVisible(not (session.runs.shown and session.runs.shown.finished))
            self.ap.setToolTip(
                "Log-average miss rate" if score.by_miss_rate else "Average precision"
            )
            self.scope.setText(f"{evaluation.description}\n{adoption_note(session)}".strip())
            self._show_point()

    def _show_point(self) -> None:
        runs, score = self._session.runs, self._session.score
        if evaluation := score.evaluation(runs.shown):
            point = evaluation.at(runs.cutoff)
            self.point.setText(
                f"Miss rate {point.miss_rate:.2f}, FPPI {point.fppi:.2f}"
                if score.by_miss_rate
                else f"Precision {point.precision:.2f}, recall {point.recall:.2f}"
            )
            self.point.setToolTip(
                f"At the cut-off: {point.true_positives:,} hits, {point.false_positives:,} false "
                f"alarms, {point.missed:,} missed, F1 {point.f1:.3f}"
            )


def _link(text: str, tip: str, run: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.setProperty("role", "link")
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: run())
    return button
