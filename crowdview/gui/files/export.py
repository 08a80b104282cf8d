"""What to export, as what, and where."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from crowdview.core.labels import Labels
from crowdview.footage import open_footage
from crowdview.formats import write_labels
from crowdview.gui.session import Session
from crowdview.gui.widgets import confirm
from crowdview.jobs.apart import run_apart
from crowdview.jobs.runs import Run

_MANY_BOXES = 10_000
"""Writing more than this in the window's process would make it stutter."""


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
            return run.labels if self.with_weak else lambda: _from(cutoff, run.labels())
        truth = session.truth.source
        assert truth is not None
        return truth.labels

    def writing(self, session: Session, may_replace: bool) -> Callable[[], None]:
        labels = self.labels(session)

        def write() -> None:
            chosen, source = labels(), session.footage.path
            work = partial(write_labels, chosen, self.path, self.format, replace=may_replace)
            if len(chosen.boxes) > _MANY_BOXES and source.exists():
                run_apart(partial(_with_footage, work, source))
            else:
                with session.footage.reopen() as footage:
                    work(footage=footage)

        return write

    def ask_to_replace(self, parent: QWidget, write: Callable[[bool], object]) -> None:
        if self.path.exists():
            what = "the label files in it" if self.path.is_dir() else "it"
            question = f"{self.path} already exists. Replace {what}?"
            confirm(parent, question, "Replace", partial(write, True))
        else:
            write(False)


def _with_footage(work: Callable[..., None], source: Path) -> None:
    with open_footage(source) as footage:
        work(footage=footage)


def _from(cutoff: float, labels: Labels) -> Labels:
    return replace(labels, boxes=labels.boxes.take(~(labels.boxes.score < cutoff)))
