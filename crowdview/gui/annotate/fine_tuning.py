"""Teach it this camera: fine-tune the network on the checked frames, and offer the result."""

import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QWidget

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.files import make_folder
from crowdview.core.progress import Report
from crowdview.footage.guard import OutputGuard
from crowdview.formats.values import counted
from crowdview.gui.actions import Action
from crowdview.gui.files.dialogs import output_guard
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import column, label, panel_button, row, tooltip
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.workers import report_to_parent, run_in_subprocess
from crowdview.project import Truth

if TYPE_CHECKING:
    from crowdview.pipeline.fine_tuning import FineTuned
    from crowdview.pipeline.settings import Settings

_LEAST_CHANGE = 0.005
"""A smaller change of AP counts as none."""
_SECONDS_TO_TIDY = 5


@dataclass(frozen=True)
class _Offer:
    result: "FineTuned"
    settings: "Settings"
    """For a run with the new model."""


class FineTuningCard(QWidget):
    """Shows the progress of fine-tuning, and then its result.

    It is no dialog, since one that opened minutes later would take the keys of an edit.
    """

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._task = session, Task(self)
        self._offer: _Offer | None = None
        self._reports: list[tuple[str, int, int]] = []
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._refresh)
        self.action = Action(
            "Detect",
            "Teach it this camera",
            self._start,
            enabled=lambda: session.project.truth and not self._task.busy,
            starts_group=True,
        )
        self.title, self.text = label(role="strong"), label(wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self._cancel = panel_button("Cancel", self._close)
        self._use = panel_button("Use it in a new run", self._detect, "primary")
        self._later = panel_button("Not now", self._close)
        self._discard = panel_button("Delete it", self._delete, "primary")
        self._use_anyway = panel_button("Use it anyway", self._detect)
        self._buttons = [self._cancel, self._use, self._later, self._discard, self._use_anyway]
        answers = row(*self._buttons)
        self.setLayout(column(self.title, self.text, self.bar, answers, margin=5, spacing=4))
        session.closing.connect(self._task.cancel)
        self.hide()

    def _start(self) -> None:
        session, run = self._session, self._session.runs.shown
        if (truth := session.project.truth) is None:
            return
        # A list for each job, so that a cancelled one's last reports go nowhere.
        self._offer, reports = None, [("Starting", 0, 0)]
        self._reports = reports
        work = partial(
            _fine_tune,
            session.footage.path,
            session.playhead.frame_count,
            truth,
            run.settings if isinstance(run, DetectedRun) else None,
            output_guard(session),
            lambda *report: reports.append(report),
        )
        self._task.submit(work, self._finish, self._fail)
        self._timer.start()
        self._refresh()

    def _finish(self, offer: _Offer) -> None:
        self._offer = offer
        self._session.notes.say(f"Saved the fine-tuned model as {offer.result.model}.")
        self._refresh()

    def _fail(self, error: CrowdviewError) -> None:
        self._close()
        self._session.notes.fail(error)

    def _detect(self) -> None:
        if offer := self._offer:
            self._session.detection.start(lambda: offer.settings)
        self._close()

    def _delete(self) -> None:
        if offer := self._offer:
            guard, notes = output_guard(self._session), self._session.notes
            Task(self).submit(partial(_remove, offer.result.model, guard), notes.say, notes.fail)
        self._close()

    def _close(self) -> None:
        self._task.cancel()
        self._offer = None
        self._refresh()

    def _refresh(self) -> None:
        busy, offer, buttons = self._task.busy, self._offer, [self._cancel]
        if busy:
            stage, done, total = self._reports[-1]
            self.title.setText("Teaching it this camera")
            self.text.setText(f"{stage}, {done:,} of {total:,}" if total else stage)
            self.bar.setMaximum(total)
            self.bar.setValue(done)
        else:  # Also after a bug, which calls neither `_finish` nor `_fail`.
            self._timer.stop()
            self._session.changed.emit()
        if offer:
            result = offer.result
            gain = result.ap_after - result.ap_before
            is_better = gain >= _LEAST_CHANGE
            verdict = "better" if is_better else "worse" if gain <= -_LEAST_CHANGE else "no better"
            self.title.setText(f"The new model is {verdict}")
            self.text.setText(_summary(result) + " More checked frames may help." * (not is_better))
            buttons = [self._use, self._later] if is_better else [self._discard, self._use_anyway]
        self.text.setToolTip(tooltip(str(offer.result.model)) if offer else "")
        self.bar.setVisible(busy)
        for button in self._buttons:
            button.setVisible(button in buttons)
        self.setVisible(busy or bool(offer))


def _summary(result: "FineTuned") -> str:
    return (
        f"It learned from {counted(result.trained_on, 'frame')}. On {result.held_out} that it did "
        f"not see, AP went from {result.ap_before:.3f} to {result.ap_after:.3f}, where 1 is "
        "everyone found with no false alarm."
    )


def _fine_tune(
    footage: Path,
    frame_count: int,
    truth: Truth,
    shown: "Settings | None",
    guard: OutputGuard,
    report: Report,
) -> _Offer:
    """Start from the network of the `shown` settings, or from the bundled one if they have none."""
    from crowdview.detectors.network import NetworkDetector
    from crowdview.pipeline import fine_tuning
    from crowdview.pipeline.settings import Settings

    settings = shown or Settings()
    if settings.detector_kind is not NetworkDetector:
        settings = Settings(heights=settings.heights)
    every = range(1, frame_count + 1)
    frames = [frame for frame, is_in in zip(every, truth.is_checked(every), strict=True) if is_in]
    labels = truth.labels(frames)
    fine_tuning.check_ready(labels, frames)

    # Not beside the footage, which may be read-only, nor in a cache, which may be emptied.
    folder = platformdirs.user_data_path("crowdview") / "models"
    make_folder(folder)
    output = folder / f"{footage.resolve().stem[:40]}-{time.strftime('%Y%m%d-%H%M%S')}.onnx"
    guard.check(output)
    work = partial(
        fine_tuning.fine_tune_on,
        *(footage, labels, frames, output, report_to_parent),
        start=settings.source,
        heights=settings.heights,
    )
    result = run_in_subprocess(work, report, name="Fine-tuning", grace_seconds=_SECONDS_TO_TIDY)
    return _Offer(result, settings.with_model(result.model))


def _remove(model: Path, guard: OutputGuard) -> str:
    try:
        guard.check(model)
    except CrowdviewError:
        return f"Kept {model}, since a run uses it."
    with file_errors("delete", model):
        model.unlink(missing_ok=True)
    return f"Deleted {model}."
