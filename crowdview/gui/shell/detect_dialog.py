"""Choosing how to detect, for a new run."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from crowdview.detectors.heights import Heights
from crowdview.diagnose.differences import differences
from crowdview.gui.files.dialogs import choose_file, choose_folder
from crowdview.gui.files.request import usual_settings
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import button, column, confirm, label, open_dialog, row
from crowdview.neural.hub import USUAL_MODEL
from crowdview.pipeline.runs import DetectedRun

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

_NEW_RUN = "This makes a new run, and keeps the earlier ones."
_ABOUT = {
    "crowd": "Weighs all the people of a frame together, learns their sizes, and tracks them.",
    "paper": "The occlusion reasoning of Wang et al. (2014), on each frame alone.",
    "full-body": "A baseline: the full-body detector, with overlaps suppressed.",
    "mixture": "A baseline. As its model it needs VOC2007/person_final.mat from voc-release 5.",
    "neural": "As its model, give an object detector's name on Hugging Face, or its folder. "
    "Without a GPU it takes seconds for each frame.",
}


def ask_to_detect(session: Session, parent: QWidget) -> None:
    """Open the dialog for a new run, starting from the settings of the run shown."""
    run, loading = session.runs.shown, Task(parent)

    def show(settings: "Settings") -> None:
        loading.deleteLater()
        open_dialog(DetectDialog(session, settings, parent))

    loading.submit(lambda: run.settings if isinstance(run, DetectedRun) else usual_settings(), show)


def ask_to_download(parent: QWidget, name: str, download: Callable[[], object]) -> None:
    question = (
        f"The model {name} is not on this computer. Download it from Hugging Face?\n\n"
        "Such models take from tens to hundreds of megabytes, and are kept for later runs. "
        "No footage is sent."
    )
    confirm(parent, question, "Download", download)


class DetectDialog(QDialog):
    """Asks for a method, a model and a range of heights, and starts the run."""

    def __init__(self, session: Session, settings: "Settings", parent: QWidget) -> None:
        from crowdview.methods.registry import METHODS

        super().__init__(parent)
        self.setWindowTitle("Detect people")
        self.setMinimumWidth(500)
        self._session, self._settings = session, settings
        self.method = QComboBox()
        self.method.addItems(list(METHODS))
        self.method.setCurrentText(settings.method_name)
        self.model = QLineEdit()
        self.smallest = _height_box(settings.heights.smallest)
        self.largest = _height_box(settings.heights.largest)
        self._about, self.advice = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self._about.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._about.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        form = QFormLayout()
        form.addRow("Method", self.method)
        form.addRow("", self._about)
        form.addRow("Model", row(self.model, button("Browse…", self._browse)))
        form.addRow("Smallest person", self.smallest)
        form.addRow("Largest person", self.largest)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Detect", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(form, self.advice, buttons, margin=16, spacing=12))
        self._models = {settings.method_name: str(settings.model or "")}
        """What has been typed for each method."""
        self.model.textChanged.connect(self._keep_model)
        self.method.currentTextChanged.connect(self._suit_method)
        self._suit_method()

    def accept(self) -> None:
        settings, typed = self._chosen(), self.model.text().strip()
        model = Path(typed).expanduser() if typed.startswith("~") else typed or None
        heights = (self.smallest.value() or None, self.largest.value() or None)
        self._session.detection.start(
            lambda: replace(settings.with_model(model), heights=Heights(*heights))
        )
        super().accept()

    def _chosen(self) -> "Settings":
        return self._settings.with_method(self.method.currentText())

    def _keep_model(self, text: str) -> None:
        self._models[self.method.currentText()] = text

    def _suit_method(self) -> None:
        chosen = self._chosen()
        self.model.setText(self._models.get(chosen.method_name, str(chosen.model or "")))
        usual = {"mixture": "Choose the file", "neural": USUAL_MODEL}
        self.model.setPlaceholderText(usual.get(chosen.method_name, "The bundled model"))
        self._about.setText(_ABOUT.get(chosen.method_name, ""))
        unseen = ", ".join(differences(replace(chosen.with_model(None), heights=Heights())))
        self.advice.setText(_NEW_RUN + f" From the run shown it takes: {unseen}." * bool(unseen))

    def _browse(self) -> None:
        def take(path: Path) -> None:
            self.model.setText(str(path))

        if self._chosen().method.model != USUAL_MODEL:
            choose_file(self, "Choose a model", take, "Models (*.npz *.mat)")
        else:
            choose_folder(self, "Choose a model's folder", take)


def _height_box(height: float | None) -> QSpinBox:
    box = QSpinBox(maximum=10_000, singleStep=8, suffix=" px tall")
    box.setSpecialValueText("Automatic")
    box.setValue(round(height or 0))
    return box
