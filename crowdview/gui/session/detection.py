"""Starting, following, cancelling and resuming detection."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.diagnose.differences import run_name
from crowdview.footage import Footage
from crowdview.gui.session.playhead import Playhead
from crowdview.gui.session.runs import Runs
from crowdview.gui.tasks import Failed, Result, Task
from crowdview.neural import hub
from crowdview.neural.hub import NotDownloaded
from crowdview.pipeline.background import BackgroundDetection, Compiling, DetectionRequest, Ended
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.workers import run_in_subprocess

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

STARTING = "Starting the detector"
DOWNLOADING = "Downloading the model"
COMPILING = "Compiling, on this first run only"
DETECTING = "Detecting"


class DetectionController(QObject):
    """Starts, follows, cancels and resumes detection, for one run at a time."""

    changed = Signal()
    finished = Signal()
    failed = Signal(str)
    noted = Signal(str)
    download_wanted = Signal(str, object)
    """A model's name, and what to call if the user agrees to download it."""

    def __init__(
        self, parent: QObject, footage: Footage, fingerprint: str, playhead: Playhead, runs: Runs
    ) -> None:
        super().__init__(parent)
        self.stage = ""
        """Empty when idle."""
        self.run: DetectedRun | None = None
        self._footage, self._playhead, self._runs = footage, playhead, runs
        self._fingerprint = fingerprint
        self._worker: BackgroundDetection | None = None
        self._preparation = Task(self)
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._collect)
        playhead.sought.connect(self._follow_view)
        playhead.state_changed.connect(self._follow_view)
        runs.listed.connect(self._forget_removed)

    def start(
        self,
        settings: "Callable[[], Settings]",
        failed: Failed | None = None,
        begun: Callable[[DetectedRun], object] = lambda run: None,
    ) -> None:
        """Start a new run, or show or resume an existing one with the same settings.

        `settings` is called in the background, as its imports are slow. `begun` is given the run.
        """

        def prepare() -> DetectedRun:
            run = DetectedRun.prepare(settings(), self._fingerprint)
            if run.settings.candidates:
                # Here, and not only in the subprocess, so that the user hears what was assumed.
                with self._footage.reopen() as footage:
                    run.detector.attach(footage)
            return run

        def refuse(error: CrowdviewError) -> None:
            self.cancel()
            if isinstance(error, NotDownloaded):
                self.download_wanted.emit(error.name, partial(self._download, error.name, settings))
            elif failed:
                failed(error)
            else:
                self.failed.emit(window_text(error))

        def begin(new: DetectedRun) -> None:
            new.name = run_name(new.settings, self._runs.all)
            detected = (run for run in self._runs.all if isinstance(run, DetectedRun))
            run = next((run for run in detected if run.is_made_as(new.recipe)), new)
            (self._runs.add if run is new else self._runs.show)(run)
            if run.finished:
                self.cancel()
            else:
                self.resume(run)
            for note in run.detector.notes:
                self.noted.emit(note)
            begun(run)

        self._prepare(STARTING, prepare, begin, refuse)

    def resumable(self) -> DetectedRun | None:
        """The run shown, if it was stopped before its end and nothing else is being detected."""
        run = self._runs.shown
        return run if isinstance(run, DetectedRun) and not (run.finished or self.stage) else None

    def resume(self, run: DetectedRun) -> None:
        """Detect on the frames that a run lacks, starting at the frame in view."""
        self.cancel()
        done = run.frames().tolist()
        order = DetectionRequest(
            self._footage.path, run.settings, self._in_view(), done, run.recipe
        )
        self.run, self._worker = run, BackgroundDetection(order)
        self._timer.start()
        self._set_stage(STARTING)

    def cancel(self) -> None:
        """Stop detecting. What has been found stays."""
        self._preparation.cancel()
        self._timer.stop()
        if self._worker:
            self._worker.cancel()
        self.run = self._worker = None
        self._set_stage("")

    def _download(self, name: str, settings: "Callable[[], Settings]") -> None:
        def refuse(error: CrowdviewError) -> None:
            self.cancel()
            self.failed.emit(window_text(error))

        work = partial(run_in_subprocess, partial(hub.download, name), name="The download")
        self._prepare(DOWNLOADING, work, lambda _: self.start(settings), refuse)

    def _prepare(
        self, stage: str, work: Callable[[], Result], then: Callable[[Result], None], failed: Failed
    ) -> None:
        """The stage ends even if the work raises an error that nobody expected."""

        def attempt() -> Result | Exception:
            try:
                return work()
            except Exception as error:
                return error

        def finish(outcome: Result | Exception) -> None:
            if isinstance(outcome, CrowdviewError):
                failed(outcome)
            elif isinstance(outcome, Exception):
                self.cancel()
                raise outcome
            else:
                then(outcome)

        self.cancel()
        self._set_stage(stage)
        self._preparation.submit(attempt, finish)

    def _in_view(self) -> int:
        return min(self._playhead.wanted, self._playhead.frame_count)

    def _follow_view(self) -> None:
        if self._worker:
            self._worker.look_at(self._in_view())

    def _forget_removed(self) -> None:
        if self.run and self.run not in self._runs.all:
            self.cancel()

    def _collect(self) -> None:
        if not (self._worker and (run := self.run)):
            return
        frames, ended = [], None
        for event in self._worker.events():
            if isinstance(event, Compiling):
                self._set_stage(COMPILING)
            elif isinstance(event, Ended):
                ended = event
            else:
                run.put(event)
                frames.append(event.frame)
        if frames:
            self._runs.filled.emit(run, np.unique(frames))
            self._set_stage(DETECTING)
        if ended:
            run.finished = ended.error is None
            self.cancel()
            if ended.error is None:
                self.finished.emit()
            else:
                self.failed.emit(window_text(ended.error))

    def _set_stage(self, stage: str) -> None:
        self.stage = stage
        self.changed.emit()
