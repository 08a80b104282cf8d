"""The report's window, and its export of plots and tables."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QTabWidget, QWidget

from crowdview.draw.charts import SUFFIXES
from crowdview.draw.plots import save_curves
from crowdview.evaluate import writers
from crowdview.evaluate.report import comparison_row
from crowdview.gui.canvas.toasts import Toasts
from crowdview.gui.files.dialogs import ask_and_write
from crowdview.gui.scoring.curve_panel import RulesBar, adoption_note, go_to_best_f1, session_curves
from crowdview.gui.scoring.report.compare import ComparePage, write_page, write_people
from crowdview.gui.scoring.report.page import ScoreSnapshot
from crowdview.gui.scoring.report.pages import BreakdownPage, CurvesPage, ErrorsPage
from crowdview.gui.session import Session
from crowdview.gui.session.notes import Notes
from crowdview.gui.shell.top_bar import RunControls
from crowdview.gui.widgets import (
    STRETCH,
    button,
    column,
    label,
    resize_within_screen,
    row,
    show_error,
)
from crowdview.pipeline.runs import Run

_USUAL_SIZE = QSize(940, 660)


class ReportWindow(QWidget):
    """The report's own window, which leaves the main one free to be used."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._session = session
        self.notes = Notes(self)
        """Its own, since it covers those of the main window."""
        self.setWindowTitle(f"Report on {session.footage.name} - crowdview")
        self.tabs, self.compare = QTabWidget(), ComparePage(session)
        self.tabs.addTab(CurvesPage(session), "Curves")
        self.tabs.addTab(ErrorsPage(session), "Errors")
        self.tabs.addTab(BreakdownPage(session), "Breakdown")
        self.tabs.addTab(self.compare, "Compare")
        self.scope, self.export = label(role="muted", wrap=True), QPushButton("Export")
        self.export.setMenu(self._export_menu())
        best = button("Best F1", partial(go_to_best_f1, session))
        rules = row(label("Protocol", "muted"), RulesBar(session.score))
        top = row(RunControls(session), best, STRETCH, rules, margin=8)
        bottom = row(self.scope, self.export, margin=8)
        bottom.setStretchFactor(self.scope, 1)
        self.setLayout(column(top, self.tabs, bottom, spacing=0))
        resize_within_screen(self, _USUAL_SIZE)
        self.tabs.setFocus()
        self.notes.failed.connect(partial(show_error, self))
        Toasts(self.tabs, self.notes)

        for key in ("Esc", "F4", "Ctrl+W"):
            QShortcut(QKeySequence(key), self).activated.connect(self.close)
        session.closing.connect(self.close)
        session.score.changed.connect(self._show_scope)
        session.runs.shown_changed.connect(self._show_scope)
        self._show_scope()

    def _export_menu(self) -> QMenu:
        menu = QMenu(self)
        for suffix in SUFFIXES:
            save = partial(export_plot, self._session, self, self.notes, suffix)
            menu.addAction(f"Plot as {suffix[1:].upper()}…", save)
        menu.addSeparator()
        for suffix in (".csv", ".json"):
            menu.addAction(f"Tables as {suffix[1:].upper()}…", partial(self._export_tables, suffix))
        menu.addSeparator()
        of_two = [
            menu.addAction(f"{what} as {suffix[1:].upper()}…", partial(self._export_two, suffix))
            for what, suffix in (
                ("Comparison", ".png"),
                ("Comparison", ".pdf"),
                ("Gained and lost", ".csv"),
            )
        ]

        def enable() -> None:
            for action in of_two:
                action.setEnabled(self._session.runs.baseline is not None)

        menu.aboutToShow.connect(enable)
        return menu

    def _export_two(self, suffix: str) -> None:
        session = self._session
        run, baseline = (
            ScoreSnapshot.of(session, each) for each in (session.runs.shown, session.runs.baseline)
        )
        if run and baseline:
            write = partial(write_page, session.footage, run, baseline)
            write = partial(write_people, run, baseline) if suffix == ".csv" else write
            name = _name(session, f"comparison{suffix}")
            ask_and_write(self, session, "Save the comparison", name, write, self.notes)

    def _export_tables(self, suffix: str) -> None:
        export_tables(self._session, self, self.notes, suffix, self._session.runs.baseline)

    def _show_scope(self) -> None:
        evaluation = self._session.score.evaluation(self._session.runs.shown)
        parts = [evaluation.description, adoption_note(self._session)] if evaluation else []
        self.scope.setText(". ".join(filter(None, parts)))
        self.export.setEnabled(evaluation is not None and len(evaluation.frames) > 0)


def export_plot(session: Session, parent: QWidget, notes: Notes, suffix: str) -> None:
    curves = [(curve.name, curve.evaluation) for curve in session_curves(session)]
    miss_rate, note = session.score.by_miss_rate, adoption_note(session)
    write = partial(save_curves, curves=curves, miss_rate=miss_rate, note=note)
    ask_and_write(parent, session, "Save the plot", _name(session, f"curves{suffix}"), write, notes)


def export_tables(
    session: Session, parent: QWidget, notes: Notes, suffix: str, baseline: Run | None
) -> None:
    """Save the figures of the run shown, as `crowdview eval` writes them."""
    snapshot, other = (
        ScoreSnapshot.of(session, session.runs.shown),
        ScoreSnapshot.of(session, baseline),
    )
    if snapshot is None:
        return
    original = session.score.evaluation(snapshot.run, original=True)
    adopted = session.score.adopted_count

    def write(path: Path) -> None:
        report = snapshot.report(complete=True)
        if original or adopted:
            report |= {"original_truth_ap": original and original.ap, "adopted_boxes": adopted}
        if other and set(other.matches.frames) & set(snapshot.matches.frames):
            compared = comparison_row(snapshot.against(other))
            report["comparison"] = {"baseline": other.run.name} | compared
        if {".csv": True, ".json": False}.get(path.suffix.lower(), suffix == ".csv"):
            writers.write_csv(path, report)
        else:
            path.write_text(writers.as_json(report) + "\n", "utf-8")

    ask_and_write(
        parent, session, "Save the tables", _name(session, f"figures{suffix}"), write, notes
    )


def _name(session: Session, ending: str) -> str:
    return f"{session.footage.path.resolve().stem}-{ending}"
