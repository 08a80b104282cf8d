"""Keeps the project's runs, and how they are shown, in step with the session's."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import msgspec
from PySide6.QtCore import QObject

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.evaluate.protocols import choose_protocol
from crowdview.gui.session.notes import Notes
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.score import Score
from crowdview.gui.tasks import Task, Throttle
from crowdview.pipeline.runs import DetectedRun, Run, restore_run
from crowdview.project import Project
from crowdview.project.stored_view import StoredView

_WHAT_IF_KEYS = ("method", "constants", "switched_off", "size_prior")
_PAUSE_MILLISECONDS = 1000
"""Between saves of what changes all the time, since each waits for the disk."""


class StoredViewState:
    """Saves and restores the run shown, the cut-offs, what-ifs and protocol.

    It writes only after a change, so that a project which is just looked at stays as it is.
    """

    def __init__(self, file: Project, runs: Runs, score: Score) -> None:
        self._file, self._runs, self._score = file, runs, score
        self._stored = StoredView.of(file)
        self._written: StoredView | None = None
        """None until the project's runs are back."""

    def restore_rules(self) -> None:
        stored = self._stored
        with suppress(CrowdviewError):
            if (stored.protocol, stored.iou) != self._rules():
                self._score.set_rules(stored.protocol, stored.iou)
        stored.protocol, stored.iou = self._rules()

    def add(self, run: Run, number: int) -> None:
        """List one of the project's runs, with its cut-off and what-if."""
        from crowdview.pipeline.settings import Settings

        if isinstance(run, DetectedRun) and (stored := self._stored.what_ifs.get(number)):
            with suppress(CrowdviewError, ValueError, TypeError):
                tried = Settings.from_json(stored)
                settings = replace(
                    run.settings,
                    changed=tried.changed,
                    switched_off=tried.switched_off,
                    size_prior=tried.size_prior,
                )
                self._runs.set_what_if(run, settings)
        self._runs.add(run, self._stored.cutoffs.get(number))

    def restore_shown(self) -> None:
        """Show the run that was shown last, and start saving changes. Call it after every `add`."""
        stored, runs = self._stored, self._numbered()
        if shown := stored.shown_among(list(runs), self._file.fingerprint):
            self._runs.show(runs[shown])
        # A cut-off or protocol that was chosen while the runs were loading is still to be saved.
        cutoffs = {
            number: cutoff
            for number, cutoff in stored.cutoffs.items()
            if number in runs and cutoff != runs[number].scores.cutoff
        }
        self._written = msgspec.structs.replace(
            self._current(), cutoffs=cutoffs, protocol=stored.protocol, iou=stored.iou
        )

    def save(self) -> None:
        """Write the state if it has changed.

        Call it on one thread at a time, after saving the runs, which gives them their numbers.
        """
        if self._written and (current := self._current()) != self._written:
            self._file.keep_view_state(msgspec.to_builtins(current, str_keys=True))
            self._written = current

    def _numbered(self) -> dict[int, Run]:
        return {stored.id: run for run in list(self._runs.all) if (stored := run.stored)}

    def _rules(self) -> tuple[str, float | None]:
        rules = self._score.rules
        return rules.name, None if rules.ious == choose_protocol(rules.name).ious else rules.ious[0]

    def _current(self) -> StoredView:
        runs, numbered = self._runs, self._numbered()
        state = StoredView(self._file.fingerprint, latest=max(numbered, default=0))
        state.protocol, state.iou = self._rules()
        for number, run in numbered.items():
            if run is runs.shown:
                state.shown = number
            if (cutoff := runs.cutoff_of(run)) != run.scores.cutoff:
                state.cutoffs[number] = cutoff
            if settings := runs.what_if_of(run):
                whole = settings.to_json()
                state.what_ifs[number] = {key: whole[key] for key in _WHAT_IF_KEYS}
        return state


class RunSaver(QObject):
    """Restores the project's runs into the session, and saves them as they change."""

    def __init__(
        self, parent: QObject, file: Project, runs: Runs, score: Score, notes: Notes
    ) -> None:
        super().__init__(parent)
        self._file, self._runs, self._notes = file, runs, notes
        self._reader, self._writer = Task(self), Task(self)
        self._known: set[Run] = set()
        self._renamed: set[Run] = set()
        self._lock = threading.Lock()
        self._view_state = StoredViewState(file, runs, score)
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
        """Write the runs and the view state to the project. Any thread may call it."""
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
