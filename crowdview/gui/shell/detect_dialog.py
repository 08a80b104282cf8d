"""Choosing how to detect, for a new run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from crowdview.detectors.heights import Heights
from crowdview.diagnose.differences import differences
from crowdview.gui.files.dialogs import choose_file, choose_folder
from crowdview.gui.files.request import usual_settings
from crowdview.gui.preferences import preferences
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import button, column, confirm, label, open_dialog, row
from crowdview.neural.hub import USUAL_MODEL
from crowdview.pipeline.runs import DetectedRun

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

_NEW_RUN = "This makes a new run, and keeps the earlier ones."
_LAST_METHOD = "method file"
_ABOUT = {
    "crowd": "Weighs all the people of a frame together, learns their sizes, and tracks them.",
    "paper": "The occlusion reasoning of Wang et al. (2014), on each frame alone.",
    "nms": "Of two boxes that overlap too much, drops the weaker. Then tracks the rest.",
    "soft-nms": "Lowers a box's score by its overlap with better ones. Then tracks them.",
    "final": "Shows which of a detector's raw boxes its own suppression dropped, and for which.",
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
    """Asks for a method, a model or raw boxes, and a range of heights, and starts the run.

    A plug-in's code is not run until the user presses Detect.
    """

    def __init__(self, session: Session, settings: "Settings", parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Detect people")
        self.setMinimumWidth(560)
        self._session, self._settings = session, settings
        self.method = _method_box(settings.method_name)
        self.model = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._about_model = label(role="muted", wrap=True)
        self.candidates = _path_field(
            settings.candidates, "Another detector's, in place of a model"
        )
        self.final = _path_field(settings.final, "Those that it kept after suppression")
        self.smallest = _height_box(settings.heights.smallest)
        self.largest = _height_box(settings.heights.largest)
        self._about, self.advice = label(role="muted", wrap=True), label(role="muted", wrap=True)
        for about in (self._about, self._about_model):
            about.setAlignment(Qt.AlignmentFlag.AlignTop)
            about.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 4)
        self._form = form = QFormLayout()
        self._final_row = _with_button(self.final, "Choose…", partial(self._find, self.final))
        form.addRow("Method", _with_button(self.method, "Your own…", self._find_method))
        form.addRow("", self._about)
        form.addRow("Model", _with_button(self.model, "Browse…", self._browse))
        form.addRow("", self._about_model)
        find_raw = partial(self._find, self.candidates)
        form.addRow("Raw boxes", _with_button(self.candidates, "Choose…", find_raw))
        form.addRow("Final boxes", self._final_row)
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
        self.candidates.textChanged.connect(self._describe_model)
        self.method.currentIndexChanged.connect(self._suit_method)
        self._suit_method()

    def accept(self) -> None:
        base, name, typed = self._settings, self.method.currentData(), self.model.currentText()
        model = _path(typed) if typed.strip().startswith("~") else typed.strip() or None
        raw = _path(self.candidates.text())
        final = _path(self.final.text()) if raw and name == "final" else None
        heights = (self.smallest.value() or None, self.largest.value() or None)

        def settings() -> "Settings":
            chosen = base.with_method(name).reloaded()
            chosen = chosen.with_candidates(raw) if raw else chosen.with_model(model)
            return replace(chosen, heights=Heights(*heights), final=final)

        self._session.detection.start(settings)
        super().accept()

    def _chosen(self) -> "Settings":
        """`nms` stands in for a plug-in that is not loaded, since the two take the same models."""
        name = self.method.currentData()
        is_loaded = name in _ABOUT or name == self._settings.method_name
        return self._settings.with_method(name if is_loaded else "nms")

    def _keep_model(self, text: str) -> None:
        self._models[self.method.currentData()] = text
        self._describe_model()

    def _describe_model(self) -> None:
        unused = bool(self.candidates.text().strip()) or self.method.currentData() == "final"
        about = _BUNDLED.get(self.model.currentText().strip().lower(), "")
        self.model.setEnabled(not unused)
        self._about_model.setText("The raw boxes below take its place." if unused else about)

    def _suit_method(self) -> None:
        chosen, name = self._chosen(), self.method.currentData()
        usual = "" if name == "mixture" else chosen.method.model
        text = self._models.get(name, str(chosen.model or usual))
        self.model.clear()
        if usual:
            bundled = [each for each in chosen.method.detectors if each in _BUNDLED]
            self.model.addItems(list(dict.fromkeys([usual, *bundled])))
        self.model.setCurrentIndex(self.model.findText(text))
        self.model.setEditText(text)
        if field := self.model.lineEdit():
            field.setPlaceholderText(usual or "Choose the file" * (name != "final"))
        self._about.setText(_ABOUT.get(name, f"Detect runs the Python code of {name}"))
        self._form.setRowVisible(self._final_row, name == "final")
        self._describe_model()
        unseen = ", ".join(differences(replace(chosen.with_model(None), heights=Heights())))
        self.advice.setText(_NEW_RUN + f" From the run shown it takes: {unseen}." * bool(unseen))

    def _find_method(self) -> None:
        def take(path: Path) -> None:
            preferences().setValue(_LAST_METHOD, str(path))
            _offer(self.method, str(path))

        choose_file(self, "Choose your method", take, "Python files (*.py)")

    def _find(self, field: QLineEdit) -> None:
        kinds = "Label files (*.txt *.csv *.json *.xml *.odgt)"
        choose_file(self, "Choose the boxes", lambda path: field.setText(str(path)), kinds)

    def _browse(self) -> None:
        def take(path: Path) -> None:
            self.model.setEditText(str(path))
            self.candidates.clear()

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


def _method_box(current: str) -> QComboBox:
    from crowdview.methods.plugins import installed
    from crowdview.methods.registry import METHODS

    box, last = QComboBox(), str(preferences().value(_LAST_METHOD, ""))
    for name in (*METHODS, *installed(), *[last] * Path(last).is_file(), current):
        _offer(box, name)
    return box


def _offer(box: QComboBox, name: str) -> None:
    """Choose a method, and list it if it is new."""
    if box.findData(name) < 0:
        box.addItem(Path(name).name, name)
    box.setCurrentIndex(box.findData(name))


def _with_button(field: QWidget, text: str, run: Callable[[], object]) -> QLayout:
    chooser = button(text, run)
    chooser.setMinimumWidth(13 * chooser.fontMetrics().averageCharWidth())
    layout = row(field, chooser)
    layout.setStretchFactor(field, 1)
    return layout


def _path_field(path: Path | None, hint: str) -> QLineEdit:
    return QLineEdit(str(path or ""), placeholderText=hint, clearButtonEnabled=True)


def _path(typed: str) -> Path | None:
    return Path(typed.strip()).expanduser() if typed.strip() else None
