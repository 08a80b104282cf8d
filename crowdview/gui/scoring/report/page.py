"""A page of the report, which follows the session while it is in view."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from crowdview.core.errors import window_text
from crowdview.gui.scoring.curves import advice
from crowdview.gui.scoring.report.snapshot import Snapshot
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.widgets import hint


class Page(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.hint, self._body = hint("Scoring…"), QWidget()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.hint)
        self._stack.addWidget(self._body)
        self._task, self._throttle = Task(self), Throttle(self, 300, self._start)
        runs = session.runs
        for signal in (session.score.changed, runs.cutoff_changed):
            signal.connect(self.refresh)
        for signal in (session.score.rules_changed, runs.shown_changed):
            signal.connect(self._start_over)

    def prepare(self, snapshot: Snapshot) -> Callable[[], Any] | str:
        """The work for a task, or what to say in its place."""
        raise NotImplementedError

    def present(self, result: Any) -> None:
        raise NotImplementedError

    def set_body(self, layout: QLayout) -> None:
        self._body.setLayout(layout)

    def refresh(self) -> None:
        self._throttle.ask()

    def showEvent(self, event: QShowEvent) -> None:
        self._start()

    def _start_over(self) -> None:
        """What is in view is for another run or protocol than the window now names."""
        self._task.cancel()
        self._body.setEnabled(False)
        self.refresh()

    def _start(self) -> None:
        if not self.isVisible():
            return
        if self._task.busy:
            # Cancelling would leave the page empty for as long as results keep arriving.
            self.refresh()
            return
        snapshot = Snapshot.of(self.session, self.session.runs.shown)
        work = advice(self.session) or (self.prepare(snapshot) if snapshot else "")
        if isinstance(work, str):
            self._say(work)
        else:
            self._task.submit(work, self._finish, self._say)

    def _say(self, text: Exception | str) -> None:
        self.hint.setText(window_text(text))
        self._stack.setCurrentWidget(self.hint)

    def _finish(self, result: Any) -> None:
        self._body.setEnabled(True)
        self.present(result)
        self._stack.setCurrentWidget(self._body)
