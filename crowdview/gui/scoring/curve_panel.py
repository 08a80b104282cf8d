"""AP, the curves and the operating point of the run shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedLayout, QToolButton, QWidget

from crowdview.gui.scoring.curves import adoption_note, advice, go_to_best_f1, headline
from crowdview.gui.scoring.live_plot import LivePlot
from crowdview.gui.scoring.rules_bar import RulesBar
from crowdview.gui.session import Session
from crowdview.gui.tasks import Throttle
from crowdview.gui.widgets import STRETCH, column, hint, label, row


class CurvePanel(QWidget):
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
