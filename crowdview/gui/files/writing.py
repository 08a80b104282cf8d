"""Asking where a file should go, and writing it in the background."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdview.core.files import atomic_output
from crowdview.gui.files.choosing import choose_output
from crowdview.gui.session.notes import Notes
from crowdview.gui.tasks import Task


def ask_and_write(
    parent: QWidget, notes: Notes, title: str, name: str, write: Callable[[Path], object]
) -> None:
    """`write` gets a scratch path with the same suffix, which then takes the chosen one's place."""

    def work(path: Path) -> str:
        with atomic_output(path, replace=True) as scratch:
            write(scratch)
        return f"Saved {path}."

    def start(path: Path) -> None:
        Task(parent).submit(lambda: work(path), notes.say, notes.fail)

    choose_output(parent, title, start, name)
