"""The report's own window, which leaves the main one free to be used."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QTabWidget, QWidget

from crowdview.draw.charts import SUFFIXES
from crowdview.gui.canvas.toasts import Toasts
from crowdview.gui.scoring.curves import adoption_note, go_to_best_f1
from crowdview.gui.scoring.report.breakdown_page import BreakdownPage
from crowdview.gui.scoring.report.compare_page import ComparePage
from crowdview.gui.scoring.report.curves_page import CurvesPage
from crowdview.gui.scoring.report.errors_page import ErrorsPage
from crowdview.gui.scoring.report.export import export_plot, export_tables
from crowdview.gui.scoring.rules_bar import RulesBar
from crowdview.gui.session import Session
from crowdview.gui.session.notes import Notes
from crowdview.gui.shell.top_bar import RunControls
from crowdview.gui.widgets import STRETCH, button, column, label, row, show_error

_USUAL_SIZE = QSize(940, 660)


class ReportWindow(QWidget):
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
        self.resize(_USUAL_SIZE.boundedTo(self.screen().availableSize()))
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
        return menu

    def _export_tables(self, suffix: str) -> None:
        export_tables(self._session, self, self.notes, suffix, self.compare.baseline())

    def _show_scope(self) -> None:
        evaluation = self._session.score.evaluation(self._session.runs.shown)
        parts = [evaluation.description, adoption_note(self._session)] if evaluation else []
        self.scope.setText(". ".join(filter(None, parts)))
        self.export.setEnabled(evaluation is not None and len(evaluation.frames) > 0)
