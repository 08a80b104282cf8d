"""The session's truth: the one that is shown, and the project through which it is changed."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from crowdview.core.arrays import Flags, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels, covers
from crowdview.core.table import BoxTable
from crowdview.footage.guard import OutputGuard
from crowdview.gui.session.notes import Notes
from crowdview.gui.session.playhead import Playhead
from crowdview.gui.tasks import Task
from crowdview.project import Change, Edit, Project, Truth
from crowdview.project.project import Records

_HEAVY_ROWS = 5000
"""A change of more rows than this would hold up the window."""


class TruthSource(Protocol):
    """The truth at one moment. It never changes, so a task may read it."""

    def labels(self, frames: Ints | None = None) -> Labels:
        """All of it, or just the boxes on these sorted frames."""


class ShownTruth(QObject):
    """The truth that the canvas and the score see: the saved one, or the preview of an edit."""

    replaced = Signal()
    edited = Signal(object)
    """The sorted frames that changed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.source: TruthSource | None = None
        self.name = ""

    def replace(self, source: TruthSource | None, name: str) -> None:
        self.source, self.name = source, name
        self.replaced.emit()

    def edit(self, source: TruthSource, frames: Ints) -> None:
        """Move on to a truth that differs from the present one only on these sorted frames."""
        self.source = source
        self.edited.emit(frames)


def people_on(source: TruthSource | None, frames: Ints) -> tuple[BoxTable, Flags]:
    """Return the people and ignored boxes on sorted frames, and whether each is labelled."""
    if source is None:
        return BoxTable.build(), np.zeros(len(frames), bool)
    labels = source.labels(frames)
    return labels.people(), covers(labels, frames)


@dataclass(frozen=True)
class _Job:
    work: Callable[[], Change | None]
    is_heavy: Callable[[], bool] = lambda: True
    seeks: bool = False
    then: Callable[[], object] = lambda: None


class OpenProject(QObject):
    """Applies changes to the project in order, and tells the user of any that fail.

    Light ones are done before the call returns, and heavy ones in a task.
    """

    changed = Signal()
    """The truth, the history, the name or `problem` may have changed."""
    saving_failed = Signal(str)
    """Once, when saving starts to fail."""
    _troubled = Signal(str)

    def __init__(
        self, parent: QObject, file: Project, playhead: Playhead, shown: ShownTruth, notes: Notes
    ) -> None:
        super().__init__(parent)
        self.file = file
        """For its path, runs and records. Truth is changed through the methods here."""
        self.undo_label, self.redo_label = file.undo_label, file.redo_label
        self._playhead, self._shown, self._notes = playhead, shown, notes
        self._truth = file.truth
        self._jobs: deque[_Job] = deque()
        self._task = Task(self)
        self._watch = QTimer(self, interval=500)
        self._watch.timeout.connect(self._notice_recovery)
        self._troubled.connect(self._warn, Qt.ConnectionType.QueuedConnection)
        file.on_problem(self._troubled.emit)
        playhead.indexed.connect(self.changed)
        if file.problem:
            self._troubled.emit(file.problem)

    @property
    def truth(self) -> Truth | None:
        """The saved truth: None until the footage is indexed, and blank if there is none yet."""
        return self._truth if self._playhead.is_indexed else None

    @property
    def busy(self) -> bool:
        """Whether a heavy change is under way. An edit made meanwhile may be refused."""
        return bool(self._jobs)

    @property
    def problem(self) -> str | None:
        """Why there are unsaved changes, if there are."""
        return self.file.problem

    def show_stored_truth(self) -> None:
        """Announce the project's truth. Call it once the panels are connected."""
        if not self._truth.is_blank:
            self._show_all()

    def apply(self, edit: Edit) -> None:
        self._add(_Job(partial(self.file.apply, edit), lambda: edit.size > _HEAVY_ROWS))

    def undo(self) -> None:
        self._add(_Job(self.file.undo, lambda: self.file.step_size(-1) > _HEAVY_ROWS, seeks=True))

    def redo(self) -> None:
        self._add(_Job(self.file.redo, lambda: self.file.step_size(+1) > _HEAVY_ROWS, seeks=True))

    def replace_truth(self, labels: Labels, source: str, label: str = "Import truth") -> None:
        """Replace the whole truth as one undo step. Ask first if `file.has_edits`."""
        self._add(_Job(partial(self.file.replace_truth, labels, source, label)))

    def import_truth(self, labels: Labels, source: str) -> None:
        """As `replace_truth`, but the first truth of a new project is where its history starts."""
        self._add(_Job(partial(self.file.import_truth, labels, source)))

    def records(self, kind: str) -> Records:
        """Return the project's JSON records of one kind, which are outside the undo history."""
        return self.file.records(kind)

    def save(self, then: Callable[[], object]) -> None:
        """Write unsaved changes again, after a problem."""
        self._add(_Job(self.file.save, then=then))

    def save_as(
        self, path: Path, guard: OutputGuard, then: Callable[[], object], *, replace: bool
    ) -> None:
        """Go on in another file, if `guard` allows it, or save again in the project's own."""

        def work() -> None:
            if not (self.file.path and self.file.path.resolve() == path.resolve()):
                guard.check(path)
            self.file.save_as(path, replace=replace)

        self._add(_Job(work, then=then))

    def when_idle(self, then: Callable[[], object]) -> None:
        """Call back once the changes queued so far are done."""
        self._add(_Job(lambda: None, lambda: False, then=then))

    def _add(self, job: _Job) -> None:
        self._jobs.append(job)
        if len(self._jobs) == 1:
            self._start(job)

    def _start(self, job: _Job) -> None:
        def attempt() -> Change | Exception | None:
            try:
                return job.work()
            except Exception as error:  # Whatever it is, the jobs behind it must go on.
                return error

        heavy = True
        with suppress(CrowdviewError):  # The work meets the same damage, and reports it.
            heavy = job.is_heavy()
        if heavy:
            self._task.submit(attempt, self._finish)
            self.changed.emit()
        else:
            self._finish(attempt())

    def _finish(self, outcome: Change | Exception | None) -> None:
        job = self._jobs.popleft()
        following = self._jobs[0] if self._jobs else None
        try:
            if isinstance(outcome, Exception):
                raise outcome
            self._take_in(outcome, job.seeks)
            job.then()
        except CrowdviewError as error:
            self._notes.fail(error)
        finally:
            self.changed.emit()
            if following:
                self._start(following)

    def _take_in(self, change: Change | None, seeks: bool) -> None:
        if change is None:
            return
        was_blank, self._truth = self._truth.is_blank, self.file.truth
        self.undo_label, self.redo_label = self.file.undo_label, self.file.redo_label
        if change.frames is None or was_blank or self._truth.is_blank or self._reclassed():
            self._show_all()
        else:
            self._shown.edit(self._truth, change.frames)
        if seeks and change.go_to is not None:
            self._playhead.seek(change.go_to)

    def _reclassed(self) -> bool:
        """Scores are set up for one list of classes."""
        shown = self._shown.source
        return not isinstance(shown, Truth) or shown.state.classes != self._truth.state.classes

    def _show_all(self) -> None:
        truth = self._truth
        self._shown.replace(
            None if truth.is_blank else truth, Path(truth.details.source or "Truth").name
        )

    def _warn(self, problem: str) -> None:
        self._watch.start()
        self.saving_failed.emit(problem)
        self.changed.emit()

    def _notice_recovery(self) -> None:
        if not self.problem:
            self._watch.stop()
            self.changed.emit()
