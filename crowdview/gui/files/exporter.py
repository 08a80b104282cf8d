"""Exporting labels, doing so again with one key, and exporting the list of changes."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from crowdview.formats import FORMATS
from crowdview.gui.files.export import Export
from crowdview.gui.files.export_dialog import ExportDialog
from crowdview.gui.files.writing import ask_and_write
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import open_dialog
from crowdview.project.changes import write_changes


class Exporter(QObject):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._labels_writer = Task(self)
        self._last: Export | None = None
        self._written_at: int | None = None

    def ask(self) -> None:
        dialog = ExportDialog(self._session, self._parent)
        dialog.written.connect(self._remember)
        open_dialog(dialog)

    def repeat(self) -> None:
        """It replaces what it wrote itself, and asks if something else has written there since."""
        last = self._last
        if last is None or not last.is_possible(self._session):
            self.ask()
        elif self._labels_writer.busy or _modified(last.path) == self._written_at:
            self._write(last, True)
        else:
            last.ask_to_replace(self._parent, partial(self._write, last))

    def export_changes(self) -> None:
        session = self._session
        name = f"{session.footage.path.resolve().stem}-changes.csv"

        def write(path: Path) -> None:
            write_changes(session.project.file.truth, path, replace=True)

        ask_and_write(self._parent, session, "Export the list of changes", name, write)

    def _write(self, export: Export, may_replace: bool) -> None:
        work = export.writing(self._session, may_replace)
        self._labels_writer.submit(work, lambda _: self._remember(export), self._session.notes.fail)

    def _remember(self, export: Export) -> None:
        self._last, self._written_at = export, _modified(export.path)
        self._session.notes.say(f"Saved {export.path} as {FORMATS[export.format].title}.")


def _modified(path: Path) -> int | None:
    """The latest change to a file, or to anything in a folder."""
    try:
        files = [path, *path.iterdir()] if path.is_dir() else [path]
        return max(file.stat().st_mtime_ns for file in files)
    except OSError:
        return None
