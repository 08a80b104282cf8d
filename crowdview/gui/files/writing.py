"""Asking where a file should go, and writing it in the background."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdview.core.files import atomic_output, bundled
from crowdview.footage.guard import OutputGuard
from crowdview.gui.files.choosing import choose_output
from crowdview.gui.session import Session
from crowdview.gui.session.notes import Notes
from crowdview.gui.tasks import Task
from crowdview.pipeline.runs import DetectedRun


def output_guard(session: Session, saving: str = "") -> OutputGuard:
    """Protects the footage, the project, the models in use and every file that was read.

    Those of the kind `saving` are left out, so that zones can be saved back into their file.
    """
    read = [path for path, kind in session.inputs.items() if kind != saving]
    models = [run.settings.model for run in session.runs.all if isinstance(run, DetectedRun)]
    files = [model for model in models if isinstance(model, Path)]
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
