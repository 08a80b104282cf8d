"""Writing a clip or a still, once the frames that it needs are analysed."""

from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from crowdview.analytics.privacy import needed_frames
from crowdview.core.errors import CrowdviewError
from crowdview.draw.pictures import ClockStamp
from crowdview.gui.files.request import usual_settings
from crowdview.gui.files.writing import output_guard
from crowdview.gui.review.model import Review
from crowdview.gui.review.sharing.handover import box_painter, own_run, plan_pixelation
from crowdview.gui.review.tally import analysed_in
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import STRETCH, button, column, label, row
from crowdview.pipeline.render import Decorate, in_turn, render_frames
from crowdview.pipeline.runs import DetectedRun

_SETTLING_SECONDS = 7.0
"""The tracker fills a frame's gaps only once it has this much of the footage on both sides."""


class Exporting(QDialog):
    """Closing it cancels, and leaves no file."""

    def __init__(self, review: Review, parent: QWidget, frames: range, path: Path) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Saving {path.name}")
        self.setMinimumWidth(420)
        self._review, self._session, self._frames, self._path = review, review.session, frames, path
        self.text, self._bar = label(wrap=True), QProgressBar(textVisible=False)
        cancel = row(STRETCH, button("Cancel", self.reject))
        self.setLayout(column(self.text, self._bar, cancel, margin=16, spacing=10))
        self._progress = ("Preparing", 0, 0)
        self._has_asked, self._frame_before = False, self._session.playhead.wanted
        self._task, self._timer = Task(self), QTimer(self, interval=100)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self.finished.connect(self._stop)

    def _tick(self) -> None:
        if not self._task.busy and self._is_analysed():
            self._write()
        stage, done, total = self._progress
        self.text.setText(f"{stage}: {done:,} of {total:,} frames" if total else f"{stage}…")
        self._bar.setMaximum(total)
        self._bar.setValue(done)

    def _is_analysed(self) -> bool:
        """If not, sees to it that detection is on its way there."""
        session, choices = self._session, self._review.choices
        if not (choices.pixelate or choices.boxes):
            return True
        run = own_run(session) if choices.pixelate else session.runs.shown
        needed = np.array(needed_frames(self._frames, session.playhead.times, _SETTLING_SECONDS))
        analysed = run.analysed(needed) if run else np.zeros(len(needed), bool)
        if not analysed.all() and (run is None or isinstance(run, DetectedRun)):
            self._progress = ("Finding the people first", int(analysed.sum()), len(needed))
            self._detect(run, int(needed[analysed.argmin()]))
            return False
        session.runs.show(run)
        counts = self._review.tally.counts
        return bool(counts and run and counts.analysed[needed[analysed_in(run, needed)] - 1].all())

    def _detect(self, run: DetectedRun | None, first: int) -> None:
        detection = self._session.detection
        if not self._has_asked:
            self._has_asked = True
            self._session.playhead.seek(first)
            if run and detection.run is not run:
                detection.resume(run)
            elif not detection.stage:
                detection.start(usual_settings)
        elif not detection.stage:
            self._fail(CrowdviewError("Some frames could not be analysed, so nothing was saved."))

    def _write(self) -> None:
        review, playhead, frames = self._review, self._session.playhead, self._frames
        choices, counts, run = review.choices, review.tally.counts, own_run(self._session)
        footage, path, steps = self._session.footage, self._path, list[Decorate]()
        plan, guard = None, output_guard(self._session)
        if choices.pixelate:
            assert run
            plan = plan_pixelation(review, run, frames)
        if choices.boxes and counts:
            steps.append(box_painter(counts.people.everyone))
        if choices.clock:
            steps.append(ClockStamp(playhead.clock, playhead.times))

        def report(_: str, done: int, total: int) -> None:
            self._progress = ("Saving", done, total)

        def work() -> str:
            guard.check(path)
            pixelation = plan() if plan else None
            decorate = in_turn([pixelation, *steps] if pixelation else steps)
            with footage.reopen() as reader:
                render_frames(reader, frames, path, decorate, report, replace=True)
            return f"Saved {path}. {pixelation.caution(frames) if pixelation else ''}".strip()

        self._progress = ("Saving", 0, len(frames))
        self._task.submit(work, self._succeed, self._fail)

    def _succeed(self, message: str) -> None:
        self.accept()
        notes = self._session.notes
        (notes.caution if self._review.choices.pixelate else notes.say)(message)

    def _fail(self, error: CrowdviewError) -> None:
        self.reject()
        self._session.notes.fail(error)

    def _stop(self) -> None:
        self._timer.stop()
        self._task.cancel()
        self._session.playhead.seek(self._frame_before)
