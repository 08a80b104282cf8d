"""Choosing how to detect, for a new run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from crowdview.gui.files.choosing import choose_file
from crowdview.gui.files.request import usual_settings
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import button, column, label, open_dialog, row
from crowdview.jobs.runs import DetectedRun
from crowdview.scan.heights import Heights

if TYPE_CHECKING:
    from crowdview.jobs.settings import Settings


def ask_to_detect(session: Session, parent: QWidget) -> None:
    """It starts from the settings of the run shown."""
    run, loading = session.runs.shown, Task(parent)

    def show(settings: "Settings") -> None:
        loading.deleteLater()
        open_dialog(DetectDialog(session, settings, parent))

    loading.submit(lambda: run.settings if isinstance(run, DetectedRun) else usual_settings(), show)


class DetectDialog(QDialog):
    def __init__(self, session: Session, settings: "Settings", parent: QWidget) -> None:
        from crowdview.decide.registry import METHODS

        super().__init__(parent)
        self.setWindowTitle("Detect people")
        self.setMinimumWidth(460)
        self._session, self._settings = session, settings
        self.method = QComboBox()
        self.method.addItems(list(METHODS))
        self.method.setCurrentText(settings.method_name)
        self.model = QLineEdit(str(settings.model or ""), placeholderText="The bundled model")
        self.smallest = _height_box(settings.heights.smallest)
        self.largest = _height_box(settings.heights.largest)
        form = QFormLayout()
        form.addRow("Method", self.method)
        form.addRow("Model", row(self.model, button("Browse…", self._browse)))
        form.addRow("Smallest person", self.smallest)
        form.addRow("Largest person", self.largest)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Detect", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        advice = label("This makes a new run, and keeps the earlier ones.", "muted")
        self.setLayout(column(form, advice, buttons, margin=16, spacing=12))

    def accept(self) -> None:
        settings = self._settings.with_method(self.method.currentText())
        model = Path(self.model.text()).expanduser() if self.model.text().strip() else None
        heights = (self.smallest.value() or None, self.largest.value() or None)
        self._session.detection.start(
            lambda: replace(settings, model=model, heights=Heights(*heights))
        )
        super().accept()

    def _browse(self) -> None:
        kinds = "Models (*.npz *.mat)"
        choose_file(self, "Choose a model", lambda path: self.model.setText(str(path)), kinds)


def _height_box(height: float | None) -> QSpinBox:
    box = QSpinBox(maximum=10_000, singleStep=8, suffix=" px tall")
    box.setSpecialValueText("Automatic")
    box.setValue(round(height or 0))
    return box
