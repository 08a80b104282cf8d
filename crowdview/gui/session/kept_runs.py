"""Keeps the project's runs in step with the session's."""

import threading
from collections.abc import Callable

from PySide6.QtCore import QObject

from crowdview.gui.session.notes import Notes
from crowdview.gui.session.runs import Runs
from crowdview.gui.tasks import Task
from crowdview.jobs.runs import Run, restore_run
from crowdview.project import Project


class KeptRuns(QObject):
    def __init__(self, parent: QObject, file: Project, runs: Runs, notes: Notes) -> None:
        super().__init__(parent)
        self._file, self._runs, self._notes = file, runs, notes
        self._reader, self._writer = Task(self), Task(self)
        self._known: set[Run] = set()
        self._renamed: set[Run] = set()
        self._lock = threading.Lock()
        runs.listed.connect(self.save_soon)
        runs.filled.connect(self.save_soon)
        runs.renamed.connect(self._save_name)

    def restore(self, then: Callable[[], object]) -> None:
        """Add the runs that the project came with. One that is damaged is left in the file."""
        waiting = list(self._file.runs)

        def go_on() -> None:
            if waiting:
                stored = waiting.pop(0)
                self._reader.submit(lambda: restore_run(stored, self._file), add, leave_out)
            else:
                then()

        def add(run: Run) -> None:
            self._runs.add(run)
            go_on()

        def leave_out(error: Exception) -> None:
            self._notes.warn(f"A run cannot be shown. {error}")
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

    def _save_name(self, run: Run) -> None:
        self._renamed.add(run)
        self.save_soon()
