"""What leaves the Debug workspace: settings, tables, new runs and the picture of the model."""

from functools import partial

from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from crowdview.detectors.dpm.model import DpmModel
from crowdview.diagnose.run_table import write_run_table
from crowdview.draw.dpm_filters import model_picture
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.files.dialogs import ask_and_write
from crowdview.gui.session import Session
from crowdview.gui.widgets import column, label, open_dialog

_MODEL_CAPTION = (
    "A bright line is an edge that the filter rewards. Each detector sums the outlined blocks: "
    "pieces of the root, and parts at twice its resolution."
)


def run_all(session: Session, controller: DebugController) -> None:
    """Start a new run with the what-if's settings."""
    if settings := controller.settings:
        if controller.pins:
            session.notes.say("Forced hypotheses belong to one frame, so the new run has none.")
        session.detection.start(lambda: settings)


def save_settings(session: Session, controller: DebugController, parent: QWidget) -> None:
    from crowdview.pipeline.settings import save_settings

    if settings := controller.settings:
        name = f"{settings.method.name}-settings.json"
        write = partial(save_settings, settings, replace=True)
        ask_and_write(parent, session, "Save the settings", name, write)


def export_table(session: Session, controller: DebugController, parent: QWidget) -> None:
    if run := controller.run:
        name = f"{session.footage.path.resolve().stem}-{run.settings.method.name}.csv"
        write = partial(write_run_table, run, replace=True)
        ask_and_write(parent, session, "Save the table", name, write)


def filters_of(controller: DebugController) -> DpmModel | None:
    """The run's model, if it is made of filters that can be drawn."""
    model = getattr(controller.run and controller.run.detector, "model", None)
    return model if isinstance(model, DpmModel) else None


def show_model(controller: DebugController, parent: QWidget) -> None:
    if model := filters_of(controller):
        dialog, picture = QDialog(parent), QLabel()
        dialog.setWindowTitle("The model")
        picture.setPixmap(QPixmap.fromImage(model_picture(model)))
        dialog.setLayout(column(picture, label(_MODEL_CAPTION, "muted", wrap=True), margin=12))
        open_dialog(dialog)
