"""Saving clips and stills, with boxes, a clock and pixelation."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QProgressBar,
    QSpinBox,
    QWidget,
)

from crowdview.analytics.clock import duration_text
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.privacy import Pixelation, needed_frames, with_labels
from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError
from crowdview.draw import strokes
from crowdview.draw.pictures import ClockStamp, painted
from crowdview.draw.places import PERSON_COLOUR
from crowdview.draw.scene import Scene, Viewport
from crowdview.gui.files.dialogs import choose_output, output_guard
from crowdview.gui.files.request import usual_settings
from crowdview.gui.review.model import ClipOptions, ReviewModel
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import STRETCH, button, column, label, open_dialog, row
from crowdview.pipeline.counting import analysed_in, boxes_of, searched_in
from crowdview.pipeline.render import FrameFilter, compose, render_frames
from crowdview.pipeline.runs import DetectedRun, ImportedRun

_PIXELATIONS = ("Nobody", "Everyone", "Everyone but the chosen person")
_SETTLING_SECONDS = 7.0
"""The tracker fills a frame's gaps only once it has this much of the footage on both sides."""


class ClipDialog(QDialog):
    """Asks which frames a clip or a still has, and what it shows."""

    def __init__(self, review: ReviewModel, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save a clip or a still")
        self._review, self._parent, playhead = review, parent, review.session.playhead
        playhead.pause()
        frames, choices = review.frames_to_export(), review.choices
        self.first = QSpinBox(minimum=1, maximum=playhead.frame_count, value=frames[0])
        self.last = QSpinBox(minimum=1, maximum=playhead.frame_count, value=frames[-1])
        self.boxes, self.clock = QCheckBox("&Boxes around people"), QCheckBox("&Clock")
        self.boxes.setChecked(choices.boxes)
        self.clock.setChecked(choices.clock)
        self.pixelate, can_spare = QComboBox(), bool(len(review.person.path))
        self.pixelate.addItems(_PIXELATIONS[: 2 + can_spare])
        self.pixelate.setCurrentIndex(choices.pixelate * (1 + (choices.spare and can_spare)))
        self._span = label(role="muted")
        form = QFormLayout()
        form.addRow("Frames", row(self.first, label("to"), self.last, STRETCH))
        form.addRow("", self._span)
        form.addRow("&Pixelate", self.pixelate)
        if not can_spare:
            form.addRow("", label("To leave one person clear, click them first.", "muted"))
        form.addRow("Show", row(self.boxes, self.clock, STRETCH, spacing=14))
        self._save = button(
            "Save the clip…", lambda: self._export(self._frames(), ".mp4"), "primary"
        )
        self._save.setDefault(True)
        one = range(playhead.frame, playhead.frame + 1)
        still = button("Save this frame…", lambda: self._export(one, ".png"))
        look, cancel = button("Preview pixelation", self._preview), button("Cancel", self.reject)
        self.setLayout(column(form, 8, row(look, STRETCH, cancel, still, self._save), margin=16))
        for box in (self.first, self.last):
            box.valueChanged.connect(self._show_span)
        self._show_span()
        self.pixelate.setFocus()

    def _frames(self) -> range:
        return range(self.first.value(), self.last.value() + 1)

    def _show_span(self) -> None:
        frames, review, text = self._frames(), self._review, "The clip ends before it starts."
        if frames:
            length = duration_text(len(frames) / review.session.playhead.fps)
            text = f"{review.time_text(frames[0])} to {review.time_text(frames[-1])}, {length}"
        self._span.setText(text)
        self._save.setEnabled(bool(frames))

    def _keep_choices(self) -> None:
        who = self.pixelate.currentIndex()
        self._review.choices = ClipOptions(
            self.boxes.isChecked(), self.clock.isChecked(), who > 0, who > 1
        )
        self.accept()

    def _preview(self) -> None:
        self._review.set_clip(self._frames() or None)
        self._keep_choices()
        if not self._review.previews:
            toggle_preview(self._review)

    def _export(self, frames: range, suffix: str) -> None:
        review, parent = self._review, self._parent
        self._keep_choices()

        def save(path: Path) -> None:
            open_dialog(ClipProgressDialog(review, parent, frames, path))

        span = "-".join(map(str, dict.fromkeys([frames[0], frames[-1]])))
        name = f"{review.session.footage.path.resolve().stem}-{span}{suffix}"
        choose_output(parent, "Save as", save, name)


def toggle_preview(review: ReviewModel) -> None:
    """Switch the preview of pixelation. Previewing also turns it on for the export."""
    review.toggle("previews")
    review.choices.pixelate |= review.previews


class ClipProgressDialog(QDialog):
    """Writes a clip or a still once its frames are analysed. Closing it leaves no file."""

    def __init__(self, review: ReviewModel, parent: QWidget, frames: range, path: Path) -> None:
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
        footage, path, steps = self._session.footage, self._path, list[FrameFilter]()
        plan, guard, searched = None, output_guard(self._session), searched_in(run, footage)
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
            decorate = compose([pixelation, *steps] if pixelation else steps)
            with footage.reopen() as reader:
                render_frames(reader, frames, path, decorate, report, replace=True)
            caution = pixelation.caution(frames, searched) if pixelation else ""
            return f"Saved {path}. {caution}".strip()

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


def own_run(session: Session) -> DetectedRun | None:
    """Return a detected run to pixelate by, since a file's silence on a frame proves nothing."""
    runs = [session.runs.shown, session.detection.run, *reversed(session.runs.all)]
    return next((run for run in runs if isinstance(run, DetectedRun)), None)


def plan_pixelation(
    review: ReviewModel, run: DetectedRun, frames: range
) -> Callable[[], Pixelation]:
    """Capture what pixelation needs, as work for any thread. Excluded areas are covered too."""
    session = review.session
    times, truth = session.playhead.times, session.truth.source
    files = [other for other in session.runs.all if isinstance(other, ImportedRun)]
    covered = np.reshape([cover["box"] for cover in review.covers.values.values()], (-1, 4))
    spared = review.person.path if review.choices.spare else ScoredBoxes.none()

    def work() -> Pixelation:
        needed = np.array(needed_frames(frames, times))
        labels = [people_on(truth, needed)[0], *(file.on_frames(needed) for file in files)]
        return Pixelation(with_labels(boxes_of(run, needed), labels), times, covered, spared)

    return work


def preview_pixelation(review: ReviewModel, frame: int, image: Image) -> Image:
    """Pixelate a frame as an export would. One that is not analysed yet is covered whole."""
    run, times, one = (
        own_run(review.session),
        review.session.playhead.times,
        range(frame, frame + 1),
    )
    if run and review.session.playhead.is_indexed and run.analysed(np.array(one))[0]:
        return plan_pixelation(review, run, one)()(frame, image)
    whole = np.array([[0, 0, *image.shape[1::-1]]], float)
    return Pixelation(ScoredBoxes.none(), times, whole)(frame, image)


def box_painter(people: ScoredBoxes) -> FrameFilter:
    def paint(painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        boxes = viewport.boxes(people.between(scene.frame, scene.frame).box)
        strokes.draw_boxes(painter, boxes, PERSON_COLOUR, strokes.DETECTION)

    return lambda frame, image: painted(image, Scene(frame), [paint])
