"""Offering back work that was never given a name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from crowdview.formats.values import counted
from crowdview.gui.files.asking import Answers, ask
from crowdview.gui.files.opener import Opener
from crowdview.gui.files.request import Opened
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import STRETCH, button, column, confirm, label, row
from crowdview.project.unnamed import Unnamed, unnamed_work

_MOST_SHOWN = 3


class UnnamedWork(QWidget):
    """For the welcome page. Older work moves up as newer work is named or discarded."""

    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self._opener, self._task = opener, Task(self)
        self._list = QWidget()
        self._layout = column(self._list)
        self.setLayout(self._layout)
        self._task.submit(unnamed_work, self._show)

    def _show(self, found: list[Unnamed]) -> None:
        self._list.hide()
        self._list.deleteLater()
        self._list = QWidget()
        if found:
            rows = map(self._row, found[:_MOST_SHOWN])
            self._list.setLayout(column(label("Work without a name", "strong"), *rows, 8))
        self._layout.addWidget(self._list)

    def _row(self, work: Unnamed) -> QWidget:
        name = Path(work.footage.path).name if work.footage else "No footage"
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, 320)
        discard = partial(_ask_to_discard, self, work, partial(self._discard, work))
        widget = QWidget()
        widget.setLayout(
            row(
                column(label(name), label(_described(work), "muted"), spacing=0),
                STRETCH,
                button("Restore", partial(self._opener.open_path, work.path)),
                button("Discard…", discard),
            )
        )
        return widget

    def _discard(self, work: Unnamed) -> None:
        def discard() -> list[Unnamed]:
            work.discard()
            return unnamed_work()

        self._task.submit(discard, self._show, self._opener.refuse)


def offer_back(desk: QWidget, opened: Opened, opener: Opener) -> None:
    """The latest work on the footage that has just been opened, under whatever name."""
    task, fingerprint = Task(desk), opened.project.fingerprint

    def offer(found: list[Unnamed]) -> None:
        work = next((w for w in found if w.footage and w.footage.fingerprint == fingerprint), None)
        if work is None:
            return
        request = replace(opened.request, footage=work.path, relink=opened.footage.path)
        if work.has_edits_or_records:
            request = replace(request, truth=None, unsorted=())  # The work has its own truth.
        discard = partial(task.submit, work.discard, None, opener.refuse)
        answers: Answers = {
            "Restore": partial(opener.open, request),
            "Discard…": partial(_ask_to_discard, desk, work, discard),
        }
        question = f"There is earlier work on this footage: {_described(work)}. Go on with it?"
        ask(desk, question, answers, "Not now")

    task.submit(unnamed_work, offer)


def _ask_to_discard(parent: QWidget, work: Unnamed, discard: Callable[[], object]) -> None:
    confirm(parent, f"Discard {_described(work)}? This cannot be undone.", "Discard", discard)


def _described(work: Unnamed) -> str:
    marks = "1 mark or note" if work.records == 1 else f"{work.records:,} marks or notes"
    parts = (
        (work.edits, counted(work.edits, "edit")),
        (work.records, marks),
        (len(work.runs), counted(len(work.runs), "run")),
    )
    made = " and ".join(words for number, words in parts if number)
    return f"{made} from {work.changed:%Y-%m-%d %H:%M}"
