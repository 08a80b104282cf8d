"""The welcome page, and the recovery of work that was never given a name."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QWidget

from crowdview.core.files import bundled
from crowdview.formats.values import counted
from crowdview.gui import theme
from crowdview.gui.files.opener import Opener
from crowdview.gui.files.request import OpenedFootage
from crowdview.gui.preferences import recent_footage
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import (
    STRETCH,
    Answers,
    Item,
    ask,
    button,
    column,
    confirm,
    label,
    row,
    tooltip,
)
from crowdview.project.unnamed import UnnamedProject, unnamed_work

_WIDTH = 560
_RECENT_SHOWN = 5
_MOST_SHOWN = 3


class WelcomePage(QWidget):
    """The page shown while nothing is open: a drop zone, unnamed work and recent footage."""

    def __init__(self, opener: Opener) -> None:
        super().__init__()
        logo = QLabel()
        logo.setPixmap(QIcon(str(bundled("resources", "icon.svg"))).pixmap(64, 64))
        tagline = label("Find and check people in crowded footage", "muted")
        heading = row(
            logo, column(label("crowdview", "title"), tagline, spacing=0), STRETCH, spacing=16
        )
        self.status = label(role="muted")
        self._progress = QProgressBar(textVisible=False)
        page = QWidget()
        page.setFixedWidth(_WIDTH)
        parts: tuple[Item, ...] = (
            heading,
            16,
            _drop_zone(opener),
            self._progress,
            self.status,
            4,
            UnnamedWork(opener),
            *self._recent(opener),
        )
        page.setLayout(column(*parts, spacing=4))
        self.setLayout(column(STRETCH, row(STRETCH, page, STRETCH), STRETCH, margin=16))
        opener.progressed.connect(self._show_progress)
        self._show_progress("", 0, 0)

    def _recent(self, opener: Opener) -> list[QWidget]:
        rows: list[QWidget] = []
        for path in recent_footage()[:_RECENT_SHOWN]:
            text = self.fontMetrics().elidedText(
                _told_apart(path), Qt.TextElideMode.ElideMiddle, _WIDTH - 70
            )
            entry = button(f" {text}", partial(opener.open_path, path), "row")
            entry.setIcon(theme.icon("history"))
            entry.setToolTip(tooltip(str(path)))
            rows.append(entry)
        return [label("Recent", "strong"), *rows] if rows else []

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        self.status.setText(stage and f"{stage}…")
        self._progress.setVisible(bool(stage))
        self._progress.setMaximum(total)
        self._progress.setValue(done)


def _drop_zone(opener: Opener) -> QFrame:
    sign = QLabel()
    sign.setPixmap(theme.icon("movie-open-outline", "#7D8794").pixmap(44, 44))
    lines = [
        sign,
        label("Drop a video, a folder of images or a project here", "strong"),
        label("Drop its labels with it: MOT, CVML, CVAT, COCO, VOC, YOLO and more", "muted"),
    ]
    for line in lines:
        line.setAlignment(Qt.AlignmentFlag.AlignCenter)
    choices: list[tuple[str, Callable[[], None], str]] = [
        ("Open a video…", opener.choose_file, "primary"),
        ("Open a folder…", opener.choose_folder, ""),
        ("Try the demo", opener.open_demo, ""),
    ]
    buttons = row(STRETCH, *(button(*choice) for choice in choices), STRETCH, spacing=8)
    zone = QFrame()
    zone.setObjectName("dropZone")
    zone.setLayout(column(*lines, 14, buttons, margin=32))
    return zone


def _told_apart(path: Path) -> str:
    """Recorders give many files one name, so the folder comes too."""
    return f"{path.name}   in {path.parent}"


class UnnamedWork(QWidget):
    """Lists projects that were never named, to restore or discard, on the welcome page."""

    def __init__(self, opener: Opener) -> None:
        super().__init__()
        self._opener, self._task = opener, Task(self)
        self._list = QWidget()
        self._layout = column(self._list)
        self.setLayout(self._layout)
        self._task.submit(unnamed_work, self._show)

    def _show(self, found: list[UnnamedProject]) -> None:
        self._list.hide()
        self._list.deleteLater()
        self._list = QWidget()
        if found:
            rows = map(self._row, found[:_MOST_SHOWN])
            self._list.setLayout(column(label("Work without a name", "strong"), *rows, 8))
        self._layout.addWidget(self._list)

    def _row(self, work: UnnamedProject) -> QWidget:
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

    def _discard(self, work: UnnamedProject) -> None:
        def discard() -> list[UnnamedProject]:
            work.discard()
            return unnamed_work()

        self._task.submit(discard, self._show, self._opener.refuse)


def offer_unnamed_work(session_view: QWidget, opened: OpenedFootage, opener: Opener) -> None:
    """Offer to restore the latest unnamed work on the footage that has just been opened."""
    task, fingerprint = Task(session_view), opened.project.fingerprint

    def offer(found: list[UnnamedProject]) -> None:
        work = next((w for w in found if w.footage and w.footage.fingerprint == fingerprint), None)
        if work is None:
            return
        request = replace(opened.request, footage=work.path, relink=opened.footage.path)
        if work.has_edits_or_records:
            request = replace(request, truth=None, unsorted=())  # The work has its own truth.
        discard = partial(task.submit, work.discard, None, opener.refuse)
        answers: Answers = {
            "Restore": partial(opener.open, request),
            "Discard…": partial(_ask_to_discard, session_view, work, discard),
        }
        question = f"There is earlier work on this footage: {_described(work)}. Go on with it?"
        ask(session_view, question, answers, "Not now")

    task.submit(unnamed_work, offer)


def _ask_to_discard(parent: QWidget, work: UnnamedProject, discard: Callable[[], object]) -> None:
    confirm(parent, f"Discard {_described(work)}? This cannot be undone.", "Discard", discard)


def _described(work: UnnamedProject) -> str:
    marks = "1 mark or note" if work.records == 1 else f"{work.records:,} marks or notes"
    parts = (
        (work.edits, counted(work.edits, "edit")),
        (work.records, marks),
        (len(work.runs), counted(len(work.runs), "run")),
    )
    made = " and ".join(words for number, words in parts if number)
    return f"{made} from {work.changed:%Y-%m-%d %H:%M}"
