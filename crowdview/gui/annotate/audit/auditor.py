"""Audits the truth against every run, in the background, for as long as somebody is looking."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QObject, QTimer, Signal

from crowdview.audit.backdrop import Backdrop
from crowdview.audit.finding import Finding
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.progress import cancellable
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.tasks import Task
from crowdview.pipeline.runs import Run
from crowdview.project import Truth

_MILLISECONDS_AFTER_AN_EDIT, _MILLISECONDS_WHILE_DETECTING = 150, 5000
_SECONDS_AFTER_A_DRAG, _SECONDS_AT_A_STRETCH = 0.3, 0.001


class Auditor(QObject):
    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.findings: list[Finding] = []
        self.truth: Truth | None = None
        """That which `findings` are about. It may be some edits behind."""
        self.audited = 0
        """How many frames had both truth and detections."""
        self.problem = ""
        self.is_watched = False
        self._session = session = editor.session
        self._is_due = True
        self._task = Task(self)
        self._backdrop = Backdrop(session.footage)
        self._rests_until = self._went_on = 0.0
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._start)
        for signal in (editor.edited, session.runs.listed, session.detection.finished):
            signal.connect(self._start_over)
        session.runs.filled.connect(self._catch_up)
        session.truth.edited.connect(self._rest)

    @property
    def busy(self) -> bool:
        return self._task.busy or self._soon.isActive()

    def watch(self, is_watched: bool) -> None:
        self.is_watched = is_watched
        if self._is_due or self.busy:
            self._start_over()
        else:
            self.changed.emit()

    def _start_over(self) -> None:
        self._is_due = True
        self._task.cancel()
        self._soon.stop()
        if self.is_watched:
            self._soon.start(_MILLISECONDS_AFTER_AN_EDIT)
        self.changed.emit()

    def _catch_up(self) -> None:
        """New detections spoil nothing, so an audit that is under way may finish."""
        self._is_due = True
        if self.is_watched and not self.busy:
            self._soon.start(_MILLISECONDS_WHILE_DETECTING)

    def _start(self) -> None:
        self._is_due = False
        truth, runs = self._session.project.truth, list(self._session.runs.all)
        if truth is None or truth.is_blank or not runs:
            self._keep(truth, [])
            return

        def failed(error: CrowdviewError) -> None:
            self._keep(truth, [], problem=window_text(error))

        self._task.submit(
            lambda: self._audit(truth, runs), lambda found: self._keep(truth, *found), failed
        )

    def _audit(self, truth: Truth, runs: Sequence[Run]) -> tuple[list[Finding], int]:
        from crowdview.audit.ranking import audit, audited_frames

        labels, detections = truth.labels(), [run.labels() for run in runs]
        frames = audited_frames(labels, detections, self._backdrop.footage.frame_count)
        with cancellable(self._give_way):
            return audit(labels, detections, self._backdrop), len(frames)

    def _rest(self) -> None:
        """Each step of a drag comes here."""
        self._rests_until = time.monotonic() + _SECONDS_AFTER_A_DRAG

    def _give_way(self) -> None:
        """Even a sleep of no length hands the interpreter's lock to the window."""
        if (now := time.monotonic()) > self._went_on + _SECONDS_AT_A_STRETCH:
            time.sleep(max(self._rests_until - now, 0))
            self._went_on = time.monotonic()
        self._task.stop_if_cancelled()

    def _keep(
        self, truth: Truth | None, findings: list[Finding], audited: int = 0, problem: str = ""
    ) -> None:
        self.truth, self.findings, self.problem = truth, findings, problem
        self.audited = audited
        if self._is_due:
            self._catch_up()
        self.changed.emit()
