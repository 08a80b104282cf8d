"""Importing label files, with a preview of their boxes on the footage."""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QSlider,
    QSpinBox,
    QWidget,
)

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.labels import LabelLookup
from crowdview.draw.overlays import paint_detections
from crowdview.draw.scene import Scene
from crowdview.footage import Footage
from crowdview.formats import Imported
from crowdview.formats.base import Role
from crowdview.formats.classes import used_classes
from crowdview.formats.values import MAX_FRAME
from crowdview.gui.canvas.canvas import Preview
from crowdview.gui.files.dialogs import choose_file, choose_folder
from crowdview.gui.files.request import OpenRequest
from crowdview.gui.session import Session
from crowdview.gui.session.playhead import ShownFrame
from crowdview.gui.session.truth import TruthSource
from crowdview.gui.tasks import Failed, Task
from crowdview.gui.widgets import STRETCH, column, label, open_dialog, row
from crowdview.pipeline.label_files import ImportOptions, needs_person, read_file
from crowdview.pipeline.runs import ImportedRun
from crowdview.project.exchange import means_project

_KINDS = "Labels (*.txt *.csv *.xml *.json *.odgt *.crowdview)"


@dataclass(frozen=True)
class LabelImport:
    """A label file that has been read, and is not yet in the session."""

    choices: ImportOptions
    """With the role settled."""
    imported: Imported
    result: LabelLookup | ImportedRun
    """Truth, or a run."""

    @property
    def needs_person(self) -> bool:
        return needs_person(self.imported.labels)


def read_import(choices: ImportOptions, footage: Footage, truth: TruthSource | None) -> LabelImport:
    """Read a label file, even if no class is known to mean a person: see `needs_person`."""
    like = truth.labels() if truth and choices.role != "truth" else None
    choices, imported = read_file(choices, footage, like)
    if choices.role == "detections":
        return LabelImport(choices, imported, ImportedRun(choices.path.name, imported.labels))
    return LabelImport(choices, imported, LabelLookup(imported.labels))


class ImportDialog(QDialog):
    """Previews a label file on the footage, with its role, person class and frame offset."""

    approved = Signal(object)

    def __init__(self, session: Session, reading: LabelImport, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import {reading.choices.path.name}")
        self.resize(920, 500)
        self._session, self._reading, self._choices = session, reading, reading.choices
        self._still = session.playhead.still
        self._reader, self._decoder = Task(self), Task(self)
        self.preview = Preview(paint_detections)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, session.playhead.frame_count)
        self.role, self.person = QComboBox(), QComboBox(placeholderText="Choose a class")
        self.offset = QSpinBox(minimum=-MAX_FRAME, maximum=MAX_FRAME)
        self.offset.setToolTip("Added to the frame numbers in the file")
        self._frame_label, self.notes = label(role="muted"), label(role="muted", wrap=True)
        self.question = label(role="strong", wrap=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.approve = buttons.addButton("Import", QDialogButtonBox.ButtonRole.AcceptRole)
        self.approve.setDefault(True)
        self._lay_out(buttons)

        self.role.addItems(["Truth", "Detections"])
        self.role.setCurrentIndex(reading.choices.role == "detections")
        self._show(reading)
        self.role.currentTextChanged.connect(lambda text: self._choose(role=text.lower()))
        self.person.textActivated.connect(lambda name: self._choose(person=name))
        self.offset.valueChanged.connect(lambda offset: self._choose(frame_offset=offset))
        self.slider.valueChanged.connect(self._decode)
        session.playhead.indexed.connect(self._lengthen)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        labelled = np.unique(reading.imported.labels.boxes.frame)
        self.slider.setValue(
            self._still.frame if self._still.frame in labelled or not len(labelled) else labelled[0]
        )
        self._decode()

    def accept(self) -> None:
        self.approved.emit(self._reading)
        super().accept()

    def _lay_out(self, buttons: QDialogButtonBox) -> None:
        form = QFormLayout()
        form.addRow("Use as", self.role)
        form.addRow("People are", self.person)
        form.addRow("Frame offset", self.offset)
        side = QWidget()
        side.setFixedWidth(290)
        side.setLayout(column(self.question, form, self.notes, STRETCH, buttons, spacing=12))
        picture = column(self.preview, row(self.slider, self._frame_label))
        self.setLayout(row(picture, side, margin=14, spacing=14))

    def _lengthen(self) -> None:
        self.slider.setMaximum(self._session.playhead.frame_count)

    def _choose(self, **changes: Any) -> None:
        session, self._choices = self._session, replace(self._choices, **changes)
        self.approve.setEnabled(False)
        work = partial(read_import, self._choices, session.footage, session.truth.source)
        self._reader.submit(work, self._show, self._show_error)

    def _show(self, reading: LabelImport) -> None:
        self._reading, labels, truth = reading, reading.imported.labels, self._session.truth
        names = used_classes(labels)
        self.person.clear()
        self.person.addItems(names)
        people = [index for index, name in enumerate(names) if name in labels.person_classes]
        self.person.setCurrentIndex(people[0] if people else -1)
        if reading.choices.frame_offset != self.offset.value():
            with QSignalBlocker(self.offset):
                self.offset.setValue(reading.imported.frame_offset)
        replaces = reading.choices.role == "truth" and truth.source is not None
        notes = [*reading.imported.notes, *[f"It replaces the truth from {truth.name}."] * replaces]
        self.notes.setText("\n\n".join(map(window_text, notes)))
        question = "Do the boxes sit on the people? If not, change the frame offset."
        if replaces and self._session.project.file.has_edits:
            question = "The truth has edits. Replace it? You can undo this in Annotate."
        self.question.setText("Which class means a person?" if reading.needs_person else question)
        self.approve.setText("Replace truth" if replaces else "Import")
        self.approve.setEnabled(not reading.needs_person)
        self._draw(self._still)

    def _show_error(self, error: CrowdviewError) -> None:
        self.notes.setText(window_text(error))
        self.preview.display(self._still.picture, Scene(self._still.frame))

    def _decode(self) -> None:
        frame, footage = self.slider.value(), self._session.footage

        def decode() -> ShownFrame:
            with footage.reopen() as reader:
                return ShownFrame.of(frame, reader.read(frame))

        self._decoder.submit(decode, self._draw)

    def _draw(self, still: ShownFrame) -> None:
        self._still, result = still, self._reading.result
        labels = LabelLookup(self._reading.imported.labels).labels(np.array([still.frame]))
        boxes = labels.boxes if self._reading.needs_person else labels.people()
        cutoff = result.scores.cutoff if isinstance(result, ImportedRun) else -np.inf
        boxes = replace(boxes, score=np.nan_to_num(boxes.score, nan=np.inf))
        self.preview.display(still.picture, Scene(still.frame, detections=boxes, cutoff=cutoff))
        self._frame_label.setText(f"Frame {still.frame}")


@dataclass(frozen=True)
class _PendingImport:
    choices: ImportOptions
    preview: bool
    """Even if nothing is in doubt."""
    failed: Failed | None = None


class Importer(QObject):
    """Imports label files in turn, each once it is read whole and, if in doubt, approved."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._task = Task(self)
        self._queue: deque[_PendingImport] = deque()

    def choose(self, role: Role) -> None:
        choose_file(self._parent, f"Import {role}", lambda path: self.offer([path], role), _KINDS)

    def choose_folder(self) -> None:
        choose_folder(self._parent, "Import a folder of labels", lambda path: self.offer([path]))

    def offer(self, paths: list[Path], role: Role | None = None) -> None:
        """Import these files, each after a preview."""
        for path in paths:
            self._add(_PendingImport(ImportOptions(path, role), preview=True))

    def read_request(self, request: OpenRequest, failed: Failed | None) -> None:
        """Import the labels that the footage was opened with."""
        person, offset = request.person, request.frame_offset
        own = None if means_project(request.footage) else self._session.footage.truth_path
        if truth := request.truth or own:
            on_failure = failed if request.truth else None
            self._add(
                _PendingImport(ImportOptions(truth, "truth", person, offset), False, on_failure)
            )
        if request.truth:
            offset = None
        for path in request.detections:
            self._add(
                _PendingImport(ImportOptions(path, "detections", person, offset), False, failed)
            )
        self.offer(list(request.unsorted))

    def _add(self, pending: _PendingImport) -> None:
        self._queue.append(pending)
        if len(self._queue) == 1:
            self._read()

    def _read(self) -> None:
        session = self._session
        work = partial(read_import, self._queue[0].choices, session.footage, session.truth.source)
        self._task.submit(work, self._consider, self._refuse)

    def _go_on(self) -> None:
        self._queue.popleft()
        if self._queue:
            self._read()

    def _refuse(self, error: CrowdviewError) -> None:
        failed = self._queue[0].failed or self._session.notes.fail
        self._go_on()
        failed(error)

    def _consider(self, reading: LabelImport) -> None:
        replaces = reading.choices.role == "truth" and self._session.truth.source is not None
        in_doubt = reading.needs_person or reading.imported.ambiguous
        go_on = partial(self._session.project.when_idle, self._go_on)
        if self._queue[0].preview or replaces or in_doubt:
            dialog = ImportDialog(self._session, reading, self._parent)
            dialog.approved.connect(self._apply)
            dialog.finished.connect(lambda: go_on())
            open_dialog(dialog)
        else:
            self._apply(reading)
            go_on()

    def _apply(self, reading: LabelImport) -> None:
        name = reading.choices.path.name
        self._session.inputs[reading.choices.path.absolute()] = "labels"
        if isinstance(run := reading.result, ImportedRun):
            runs = self._session.runs
            if same := next(filter(run.repeats, runs.all), None):
                runs.show(same)
            else:
                runs.add(run)
        else:
            self._session.project.import_truth(reading.imported.labels, name)
        self._session.notes.say(f"{name}: {' '.join(map(window_text, reading.imported.notes))}")
