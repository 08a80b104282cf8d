"""Exporting truth or a run, and the list of changes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.labels import Labels
from crowdview.formats import FORMATS, export_losses
from crowdview.formats.base import from_cutoff
from crowdview.gui.files.dialogs import ask_and_write, choose_folder, last_folder, output_guard
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import (
    STRETCH,
    button,
    column,
    confirm,
    label,
    open_dialog,
    row,
    show_error,
)
from crowdview.pipeline.label_files import write_file
from crowdview.pipeline.runs import Run
from crowdview.project.changes import write_changes


@dataclass(frozen=True)
class ExportJob:
    """What to export, in which format, and where."""

    run: Run | None
    """None for the truth."""
    with_weak: bool
    format: str
    path: Path

    def is_possible(self, session: Session) -> bool:
        return self.run in session.runs.all if self.run else session.truth.source is not None

    def labels(self, session: Session) -> Callable[[], Labels]:
        """Capture the labels as they are now, as a function for a task to call."""
        if run := self.run:
            cutoff = session.runs.cutoff_of(run)
            return run.labels if self.with_weak else lambda: from_cutoff(run.labels(), cutoff)
        truth = session.truth.source
        assert truth is not None
        return truth.labels

    def writing(self, session: Session, may_replace: bool) -> Callable[[], None]:
        """Return the work of writing the file, for a task."""
        labels, guard = self.labels(session), output_guard(session)
        return lambda: write_file(
            labels(), self.path, self.format, session.footage, may_replace, guard
        )

    def ask_to_replace(self, parent: QWidget, write: Callable[[bool], object]) -> None:
        if self.path.exists():
            what = "the label files in it" if self.path.is_dir() else "it"
            question = f"{self.path} already exists. Replace {what}?"
            confirm(parent, question, "Replace", partial(write, True))
        else:
            write(False)


class ExportDialog(QDialog):
    """Exports the truth or a run, saying first what the format would lose."""

    written = Signal(object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export labels")
        self.resize(560, 330)
        self._session = session
        self._check, self._writer = Task(self), Task(self)
        self._sources: list[Run | None] = [None] if session.truth.source else []
        self._sources += session.runs.all
        self.what, self.format = QComboBox(), QComboBox()
        self.what.addItems([f"Run: {run.name}" if run else "Truth" for run in self._sources])
        for name, entry in FORMATS.items():
            self.format.addItem(entry.title + " (a folder)" * entry.per_image, name)
        self.weak = QCheckBox("Include weak detections, and those on no track")
        self.weak.setToolTip("Other tools need them to draw a complete curve")
        self.weak.setChecked(True)
        self.path = QLineEdit(str(last_folder() / "labels"))
        self.losses = label(wrap=True)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.approve = self._buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole)
        self.approve.setDefault(True)
        form = QFormLayout()
        form.addRow("Export", self.what)
        form.addRow("", self.weak)
        form.addRow("As", self.format)
        form.addRow("To", row(self.path, button("Folder…", self._browse)))
        self.setLayout(column(form, self.losses, STRETCH, self._buttons, margin=16, spacing=12))

        self._suggested = "labels"
        for signal in (
            self.what.currentIndexChanged,
            self.format.currentIndexChanged,
            self.weak.toggled,
        ):
            signal.connect(self._refresh)
        self._buttons.accepted.connect(self._ask_and_write)
        self._buttons.rejected.connect(self.reject)
        self._refresh()

    def reject(self) -> None:
        if not self._writer.busy:
            super().reject()

    def _run(self) -> Run | None:
        return self._sources[self.what.currentIndex()]

    def _export(self) -> ExportJob:
        path = Path(self.path.text()).expanduser()
        return ExportJob(self._run(), self.weak.isChecked(), self.format.currentData(), path)

    def _refresh(self) -> None:
        labels = self._export().labels(self._session)
        name, run = self.format.currentData(), self._run()
        footage, playhead = self._session.footage, self._session.playhead
        self.weak.setVisible(run is not None)
        self._suggest_name(
            f"{footage.path.resolve().stem}-{Path(run.name).stem if run else 'truth'}"
        )

        def find_losses() -> list[str]:
            chosen = labels()
            losses = export_losses(chosen, name, footage=footage.reopen())
            if run and not run.finished and chosen.covered is not None:
                done = f"{len(chosen.covered):,} of {playhead.frame_count:,}"
                losses.insert(0, f"Only {done} frames have been analysed.")
            return losses

        self.approve.setEnabled(False)
        self.losses.setText("Checking what this format can hold…")
        self._check.submit(
            find_losses, self._show_losses, lambda e: self.losses.setText(window_text(e))
        )

    def _suggest_name(self, stem: str) -> None:
        """A name that the user typed is kept, with the ending of the format."""
        path, suffix = Path(self.path.text()), FORMATS[self.format.currentData()].suffix
        typed = (
            path.stem if path.suffix in {entry.suffix for entry in FORMATS.values()} else path.name
        )
        self.path.setText(
            str(path.parent / f"{stem if typed == self._suggested else typed}{suffix}")
        )
        self._suggested = stem

    def _show_losses(self, losses: list[str]) -> None:
        lines = [f"⚠  {window_text(loss)}" for loss in losses] or ["This format holds everything."]
        self.losses.setText("\n".join(lines))
        self.approve.setEnabled(True)

    def _browse(self) -> None:
        def move_to(folder: Path) -> None:
            self.path.setText(str(folder / Path(self.path.text()).name))

        choose_folder(self, "Export into", move_to)

    def _ask_and_write(self) -> None:
        export = self._export()
        export.ask_to_replace(self, partial(self._write, export))

    def _write(self, export: ExportJob, may_replace: bool) -> None:
        def finish(_: None) -> None:
            self.written.emit(export)
            self.accept()

        def refuse(error: CrowdviewError) -> None:
            self._buttons.setEnabled(True)
            show_error(self, error)

        self._buttons.setEnabled(False)
        self._writer.submit(export.writing(self._session, may_replace), finish, refuse)


class Exporter(QObject):
    """Exports labels, repeats the last export, and exports the list of changes."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._parent = session, parent
        self._labels_writer = Task(self)
        self._last: ExportJob | None = None
        self._written_at: int | None = None

    def ask(self) -> None:
        dialog = ExportDialog(self._session, self._parent)
        dialog.written.connect(self._remember)
        open_dialog(dialog)

    def repeat(self) -> None:
        """Export as last time.

        It asks before replacing only if something else has written there.
        """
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

    def _write(self, export: ExportJob, may_replace: bool) -> None:
        work = export.writing(self._session, may_replace)
        self._labels_writer.submit(work, lambda _: self._remember(export), self._session.notes.fail)

    def _remember(self, export: ExportJob) -> None:
        self._last, self._written_at = export, _modified(export.path)
        self._session.notes.say(f"Saved {export.path} as {FORMATS[export.format].title}.")


def _modified(path: Path) -> int | None:
    """The latest change to a file, or to anything in a folder."""
    try:
        files = [path, *path.iterdir()] if path.is_dir() else [path]
        return max(file.stat().st_mtime_ns for file in files)
    except OSError:
        return None
