"""Keeps the project's runs, and how they are shown, in step with the session's."""

import threading
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from crowdview.core.errors import window_text
from crowdview.gui.session.notes import Notes
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.score import Score
from crowdview.gui.session.view_state import ViewState
from crowdview.gui.tasks import Task, Throttle
from crowdview.pipeline.runs import Run, restore_run
from crowdview.project import Project

_PAUSE_MILLISECONDS = 1000
"""Between saves of what changes all the time, since each waits for the disk."""


class KeptRuns(QObject):
    def __init__(
        self, parent: QObject, file: Project, runs: Runs, score: Score, notes: Notes
    ) -> None:
        super().__init__(parent)
        self._file, self._runs, self._notes = file, runs, notes
        self._reader, self._writer = Task(self), Task(self)
        self._known: set[Run] = set()
        self._renamed: set[Run] = set()
        self._lock = threading.Lock()
        self._view_state = ViewState(file, runs, score)
        later = Throttle(self, _PAUSE_MILLISECONDS, self.save_soon)
        for signal in (
            runs.filled,
            runs.shown_changed,
            runs.cutoff_changed,
            runs.what_if_changed,
            score.rules_changed,
        ):
            signal.connect(later.ask)
        runs.listed.connect(self.save_soon)
        runs.renamed.connect(self._save_name)

    def restore(self, then: Callable[[], object]) -> None:
        """Add the runs that the project came with. One that is damaged is left in the file."""
        waiting = list(self._file.runs)
        self._view_state.restore_rules()

        def go_on() -> None:
            if waiting:
                stored = waiting.pop(0)
                read = partial(restore_run, stored, self._file)
                self._reader.submit(read, partial(add, stored.id), leave_out)
            else:
                self._view_state.restore_shown()
                then()

        def add(number: int, run: Run) -> None:
            self._view_state.add(run, number)
            go_on()

        def leave_out(error: Exception) -> None:
            self._notes.warn(f"A run cannot be shown. {window_text(error)}")
            go_on()

        go_on()

    def save_soon(self, *_: object) -> None:
        self._known.update(self._runs.all)
        self._writer.submit(self.save)

    def save(self) -> None:
        """On any thread."""
        with self._lock:
            known, runs = self._known.copy(), list(self._runs.all)
            for run in known.difference(runs):
                self._known.remove(run)
                if run.stored:
                    self._file.runs.remove(run.stored)
                    run.stored = None
            for run in runs:
                run.save(self._file.runs)
                if run.stored and run in self._renamed:
                    self._renamed.remove(run)
                    self._file.runs.rename(run.stored, run.name)
            self._view_state.save()
            self._file.flush()

    def _save_name(self, run: Run) -> None:
        self._renamed.add(run)
        self.save_soon()
