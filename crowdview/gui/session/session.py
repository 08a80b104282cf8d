"""Everything that is open on one footage."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.arrays import Image, Ints
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.table import BoxTable
from crowdview.draw.scene import Scene
from crowdview.evaluate.notices import mismatch
from crowdview.footage import Footage
from crowdview.gui.session.detection import DetectionController
from crowdview.gui.session.notes import Notes
from crowdview.gui.session.playhead import Playhead
from crowdview.gui.session.run_saver import RunSaver
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.score import Score
from crowdview.gui.session.truth import OpenProject, ShownTruth, people_on
from crowdview.gui.session.view import Camera, ViewState
from crowdview.gui.tasks import Task
from crowdview.pipeline.runs import DetectedRun, FrameByFrameRun, Run
from crowdview.project import Project
from crowdview.project.files import close_in_background

_LONGEST_CHECKED = 10_000


class Session(QObject):
    """All that is open on one footage. Other footage gets a new session and new panels."""

    changed = Signal()
    """The scene may have changed. Emit it to repaint the canvas and refresh the actions."""
    closing = Signal()

    def __init__(
        self, parent: QObject | None, footage: Footage, first: Image, file: Project | None = None
    ) -> None:
        super().__init__(parent)
        self.footage = footage
        """For its name, path and size. To read frames, `reopen` it in a task."""
        self.inputs: dict[Path, str] = {}
        """The files that were read, which no output may replace, each with its kind."""
        self.notes = Notes(self)
        self.playhead = Playhead(self, footage, first)
        self.truth = ShownTruth(self)
        self.project = OpenProject(
            self, file or Project.new(footage), self.playhead, self.truth, self.notes
        )
        self.runs = Runs(self)
        self.view = ViewState(self)
        self.camera = Camera(self, self.playhead)
        self.score = Score(self, footage, self.playhead, self.truth, self.runs)
        self.detection = DetectionController(
            self, footage, self.project.file.fingerprint, self.playhead, self.runs
        )
        self.run_saver = RunSaver(self, self.project.file, self.runs, self.score, self.notes)
        self._scene: Scene | None = None
        self._fit_check = Task(self)

        self.playhead.noted.connect(self.notes.warn)
        self.detection.noted.connect(self.notes.warn)
        self.detection.failed.connect(self.notes.fail)
        self.detection.finished.connect(self.run_saver.save_soon)
        self.truth.edited.connect(self._frames_changed)
        self.runs.filled.connect(self._run_filled)
        for signal in (
            self.playhead.moved,
            self.truth.replaced,
            self.runs.shown_changed,
            self.runs.cutoff_changed,
            self.view.filtered,
            self.view.selected,
            self.view.hovered,
            self.score.rules_changed,
        ):
            signal.connect(self._renew_scene)
        for signal in (self.truth.replaced, self.runs.shown_changed, self.detection.finished):
            signal.connect(self._check_fit)

    def scene(self) -> Scene:
        """Return the frame in view with its boxes and matches, cached until something changes."""
        self._scene = self._scene or self.scene_of(self.playhead.frame)
        return self._scene

    def scene_of(self, frame: int, run: Run | None = None) -> Scene:
        """Build the scene of any frame, under the run shown unless another is given."""
        run, view, frames = run or self.runs.shown, self.view, np.array([frame])
        truth, labelled = people_on(self.truth.source, frames)
        detections = run.on_frame(frame) if run else BoxTable.build()
        analysed = bool(run and run.analysed(frames)[0])
        return Scene(
            frame,
            truth,
            detections,
            run.hypotheses(frame) if run else None,
            run.detector.layout if isinstance(run, DetectedRun) else None,
            self.score.matches(frame, truth, detections) if analysed and labelled[0] else None,
            analysed,
            self.runs.cutoff_of(run) if run else self.runs.cutoff,
            view.hidden_types,
            view.shows_truth,
            view.selection,
            view.hover,
        )

    def close(self) -> None:
        self.detection.cancel()
        self.playhead.close()
        self.footage.close()
        self.closing.emit()
        # Panels still get events until they are deleted, and must not read the closed project.
        with suppress(CrowdviewError):
            self.scene()
        self.blockSignals(True)
        close_in_background(self._close_project)

    def _close_project(self) -> None:
        file = self.project.file
        try:
            self.run_saver.save()
            if not (file.path or file.has_work):
                file.discard()
        finally:
            file.close(abandon_unsaved=True)

    def _renew_scene(self) -> None:
        if not self.signalsBlocked():
            self._scene = None
            self.changed.emit()

    def _frames_changed(self, frames: Ints) -> None:
        if self.playhead.frame in frames:
            self._renew_scene()

    def _run_filled(self, run: Run, frames: Ints) -> None:
        if run is self.runs.shown:
            self._frames_changed(frames)

    def _check_fit(self) -> None:
        """Truth and detections that do not belong together get a warning, not a quiet zero."""
        run = self.runs.shown
        # Reading all of a long run would undo the point of keeping it on disk.
        is_long = isinstance(run, FrameByFrameRun) and run.analysed_count > _LONGEST_CHECKED
        if run and run.finished and not is_long and (truth := self.truth.source):
            self._fit_check.submit(
                lambda: mismatch(truth.labels(), run.labels()),
                partial(self._doubt, run),
                lambda error: self._doubt(run, window_text(error)),
            )

    def _doubt(self, run: Run, doubt: str | None) -> None:
        if doubt:
            self.notes.warn(f"{run.name}: {window_text(doubt)}")
