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
_BUNDLED = {
    "network": "The bundled part network, which suits most footage.",
    "dpm": "The bundled deformable part model, for upright people in daylight.",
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
        self.setMinimumWidth(560)
        self._session, self._settings = session, settings
        self.method = QComboBox()
        self.method.addItems(list(METHODS))
        self.method.setCurrentText(settings.method_name)
        self.model = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._about_model = label(role="muted", wrap=True)
        self.smallest = _height_box(settings.heights.smallest)
        self.largest = _height_box(settings.heights.largest)
        self._about, self.advice = label(role="muted", wrap=True), label(role="muted", wrap=True)
        for about in (self._about, self._about_model):
            about.setAlignment(Qt.AlignmentFlag.AlignTop)
            about.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        models = row(self.model, button("Browse…", self._browse))
        models.setStretchFactor(self.model, 1)
        form = QFormLayout()
        form.addRow("Method", self.method)
        form.addRow("", self._about)
        form.addRow("Model", models)
        form.addRow("", self._about_model)
        form.addRow("Smallest person", self.smallest)
        form.addRow("Largest person", self.largest)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Detect", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(form, self.advice, buttons, margin=16, spacing=12))
        self._models = dict[str, str]()
        """What has been typed for each method."""
        self.model.editTextChanged.connect(self._keep_model)
        self.method.currentTextChanged.connect(self._suit_method)
        self._suit_method()

    def accept(self) -> None:
        settings, typed = self._chosen(), self.model.currentText().strip()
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
        self._about_model.setText(_BUNDLED.get(text.strip().lower(), ""))

    def _suit_method(self) -> None:
        chosen = self._chosen()
        usual = "" if chosen.method_name == "mixture" else chosen.method.model
        text = self._models.get(chosen.method_name, str(chosen.model or usual))
        self.model.clear()
        if usual:
            bundled = [name for name in chosen.method.detectors if name in _BUNDLED]
            self.model.addItems(list(dict.fromkeys([usual, *bundled])))
        self.model.setCurrentIndex(self.model.findText(text))
        self.model.setEditText(text)
        if field := self.model.lineEdit():
            field.setPlaceholderText(usual or "Choose the file")
        self._about.setText(_ABOUT.get(chosen.method_name, ""))
        unseen = ", ".join(differences(replace(chosen.with_model(None), heights=Heights())))
        self.advice.setText(_NEW_RUN + f" From the run shown it takes: {unseen}." * bool(unseen))

    def _browse(self) -> None:
        def take(path: Path) -> None:
            self.model.setEditText(str(path))

        method = self._chosen().method
        if method.model != USUAL_MODEL:
            patterns = "*.onnx " * ("network" in method.detectors) + "*.npz *.mat"
            choose_file(self, "Choose a model", take, f"Models ({patterns})")
        else:
            choose_folder(self, "Choose a model's folder", take)


def _height_box(height: float | None) -> QSpinBox:
    box = QSpinBox(maximum=10_000, singleStep=8, suffix=" px tall")
    box.setSpecialValueText("Automatic")
    box.setValue(round(height or 0))
    return box
