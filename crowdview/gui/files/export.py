"""What to export, as what, and where."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdview.core.labels import Labels
from crowdview.formats.base import from_cutoff
from crowdview.gui.files.writing import output_guard
from crowdview.gui.session import Session
from crowdview.gui.widgets import confirm
from crowdview.pipeline.label_files import write_file
from crowdview.pipeline.runs import Run


@dataclass(frozen=True)
class Export:
    run: Run | None
    """None for the truth."""
    with_weak: bool
    format: str
    path: Path

    def is_possible(self, session: Session) -> bool:
        return self.run in session.runs.all if self.run else session.truth.source is not None

    def labels(self, session: Session) -> Callable[[], Labels]:
        """As they are now. The result is to be called in the background."""
        if run := self.run:
            cutoff = session.runs.cutoff_of(run)
            return run.labels if self.with_weak else lambda: from_cutoff(run.labels(), cutoff)
        truth = session.truth.source
        assert truth is not None
        return truth.labels

    def writing(self, session: Session, may_replace: bool) -> Callable[[], None]:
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
