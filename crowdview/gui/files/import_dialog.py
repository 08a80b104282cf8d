"""A label file's boxes on the footage, with the choices that decide where they fall."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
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
from crowdview.draw.overlays import paint_detections
from crowdview.draw.scene import Scene
from crowdview.formats.classes import used_classes
from crowdview.formats.values import MAX_FRAME
from crowdview.gui.canvas.preview import Preview
from crowdview.gui.files.reading import Reading, read
from crowdview.gui.session import Session
from crowdview.gui.session.playhead import Still
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.pipeline.lookup import LabelLookup
from crowdview.pipeline.runs import ImportedRun


class ImportDialog(QDialog):
    approved = Signal(object)

    def __init__(self, session: Session, reading: Reading, parent: QWidget) -> None:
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
        self._place, self.notes = label(role="muted"), label(role="muted", wrap=True)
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
        picture = column(self.preview, row(self.slider, self._place))
        self.setLayout(row(picture, side, margin=14, spacing=14))

    def _lengthen(self) -> None:
        self.slider.setMaximum(self._session.playhead.frame_count)

    def _choose(self, **changes: Any) -> None:
        session, self._choices = self._session, replace(self._choices, **changes)
        self.approve.setEnabled(False)
        work = partial(read, self._choices, session.footage, session.truth.source)
        self._reader.submit(work, self._show, self._show_error)

    def _show(self, reading: Reading) -> None:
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

        def decode() -> Still:
            with footage.reopen() as reader:
                return Still.of(frame, reader.read(frame))

        self._decoder.submit(decode, self._draw)

    def _draw(self, still: Still) -> None:
        self._still, result = still, self._reading.result
        labels = LabelLookup(self._reading.imported.labels).labels(np.array([still.frame]))
        boxes = labels.boxes if self._reading.needs_person else labels.people()
        cutoff = result.scores.cutoff if isinstance(result, ImportedRun) else -np.inf
        boxes = replace(boxes, score=np.nan_to_num(boxes.score, nan=np.inf))
        self.preview.display(still.picture, Scene(still.frame, detections=boxes, cutoff=cutoff))
        self._place.setText(f"Frame {still.frame}")
