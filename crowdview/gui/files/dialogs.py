"""File dialogs, and guarded writing in the background to the path that was chosen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from crowdview.core.files import atomic_output, bundled
from crowdview.draw.overlays import Overlay
from crowdview.draw.pictures import painted
from crowdview.footage.guard import OutputGuard
from crowdview.footage.images import write_image
from crowdview.gui.preferences import preferences
from crowdview.gui.session import Session
from crowdview.gui.session.notes import Notes
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import open_dialog
from crowdview.pipeline.runs import DetectedRun

Chosen = Callable[[Path], object]


def choose_file(parent: QWidget, title: str, then: Chosen, kinds: str) -> None:
    dialog = _dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters([kinds, "All files (*)"])
    open_dialog(dialog)


def choose_folder(parent: QWidget, title: str, then: Chosen) -> None:
    dialog = _dialog(parent, title, then)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    open_dialog(dialog)


def choose_output(parent: QWidget, title: str, then: Chosen, name: str) -> None:
    """Ask where to save. `then` is called once the user has agreed to replace any file there."""
    dialog = _dialog(parent, title, then)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.selectFile(name)
    open_dialog(dialog)


def last_folder() -> Path:
    return Path(str(preferences().value("folder", str(Path.cwd()))))


def _dialog(parent: QWidget, title: str, then: Chosen) -> QFileDialog:
    def finish() -> None:
        path = Path(dialog.selectedFiles()[0])
        preferences().setValue("folder", str(path.parent))
        then(path)

    dialog = QFileDialog(parent, title, str(last_folder()))
    dialog.accepted.connect(finish)
    return dialog


def output_guard(session: Session, saving: str = "") -> OutputGuard:
    """Protects the footage, the project, the models in use and every file that was read.

    Those of the kind `saving` are left out, so that zones can be saved back into their file.
    """
    read = [path for path, kind in session.inputs.items() if kind != saving]
    detected = [run for run in session.runs.all if isinstance(run, DetectedRun)]
    files = [file for run in detected for file in run.settings.files]
    return OutputGuard(
        [session.footage.path], [session.project.file.location, bundled("models"), *files, *read]
    )


def write_output(guard: OutputGuard, path: Path, write: Callable[[Path], object]) -> str:
    """Write a file that the user has chosen, and return the message to show.

    `write` gets a scratch path with the same suffix, which then takes the chosen one's place.
    """
    guard.check(path)
    with atomic_output(path, replace=True) as scratch:
        write(scratch)
    return f"Saved {path}."


def ask_and_write(
    parent: QWidget,
    session: Session,
    title: str,
    name: str,
    write: Callable[[Path], object],
    notes: Notes | None = None,
) -> None:
    """Ask for a path and call `write_output`. `notes` shows the outcome in another window."""
    told = notes or session.notes

    def start(path: Path) -> None:
        guard = output_guard(session)
        Task(parent).submit(lambda: write_output(guard, path, write), told.say, told.fail)

    choose_output(parent, title, start, name)


def save_picture(session: Session, overlays: Sequence[Overlay], parent: QWidget) -> None:
    """Ask for a path, and save the frame in view with its overlays."""
    session.playhead.pause()
    still = session.playhead.still
    image = painted(still.image, replace(session.scene(), hover=None), overlays)
    name = f"{session.footage.path.resolve().stem}-{still.frame}.png"
    ask_and_write(parent, session, "Save this frame", name, partial(write_image, image=image))
