"""File dialogs, which start where the last one ended."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from crowdview.gui.preferences import preferences
from crowdview.gui.widgets import open_dialog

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
    """The user has agreed to replace the file, if it exists."""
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
