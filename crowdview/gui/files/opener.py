"""Opening footage from the window. What is open stays so until the new footage has a frame."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError
from crowdview.demo import cached_demo
from crowdview.footage import open_footage
from crowdview.footage.opening import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from crowdview.formats.recognise import NotLabels, recognise
from crowdview.gui.files.choosing import choose_file, choose_folder
from crowdview.gui.files.request import Opened, Request, open_request
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import show_error


class Opener(QObject):
    opened = Signal(object)
    labels_dropped = Signal(list)
    progressed = Signal(str, int, int)
    """A stage, how much of it is done, and its total. An empty stage means that it is over."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._task = Task(self)
        self._progress = ("", 0, 0)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(lambda: self.progressed.emit(*self._progress))

    def choose_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in sorted(VIDEO_SUFFIXES | IMAGE_SUFFIXES))
        choose_file(self._window, "Open a video", self.open_path, f"Footage ({patterns})")

    def choose_folder(self) -> None:
        choose_folder(self._window, "Open a folder of images or videos", self.open_path)

    def open_path(self, path: Path) -> None:
        self._start(f"Opening {path.name}", partial(open_request, Request(path)))

    def open_demo(self) -> None:
        def report(stage: str, done: int, total: int) -> None:
            self._task.stop_if_cancelled()
            self._progress = (stage, done, total)

        self._start("Opening the demo", lambda: open_request(Request.for_demo(cached_demo(report))))

    def open_dropped(self, paths: list[Path]) -> None:
        if paths:
            self._start(f"Opening {paths[0].name}", partial(_sort_and_open, paths))

    def refuse(self, error: CrowdviewError | str) -> None:
        self._stop()
        show_error(self._window, str(error))

    def _start(self, stage: str, work: Callable[[], Opened | list[Path]]) -> None:
        self._progress = (stage, 0, 0)
        self._timer.start()
        self._window.setCursor(Qt.CursorShape.BusyCursor)
        self._task.submit(work, self._finish, self.refuse)

    def _finish(self, result: Opened | list[Path]) -> None:
        self._stop()
        (self.opened if isinstance(result, Opened) else self.labels_dropped).emit(result)

    def _stop(self) -> None:
        self._timer.stop()
        self._window.unsetCursor()
        self.progressed.emit("", 0, 0)


def _sort_and_open(paths: list[Path]) -> Opened | list[Path]:
    """The footage among the paths, with the rest as its labels; or only the labels."""
    labels = [path for path in paths if _holds_labels(path)]
    footage = [path for path in paths if path not in labels]
    if len(footage) > 1:
        raise CrowdviewError(
            f"Neither {footage[0].name} nor {footage[1].name} holds labels, and one footage is "
            "open at a time. To open several files as one, drop their folder."
        )
    return open_request(Request(footage[0], unsorted=tuple(labels))) if footage else labels


def _holds_labels(path: Path) -> bool:
    """A folder with both, as in MOTChallenge, counts as footage."""
    if path.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES:
        return False
    try:
        if path.is_dir():
            open_footage(path).close()
            return False
    except CrowdviewError:
        pass
    try:
        recognise(path)
    except NotLabels:
        return False
    return True
