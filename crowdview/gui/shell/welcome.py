"""What the window shows while nothing is open."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QWidget

from crowdview.core.files import bundled
from crowdview.gui import theme
from crowdview.gui.files.opener import Opener
from crowdview.gui.files.recovery import UnnamedWork
from crowdview.gui.preferences import recent_footage
from crowdview.gui.widgets import STRETCH, Item, button, column, label, row, tooltip

_WIDTH = 560
_RECENT_SHOWN = 5


class Welcome(QWidget):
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
