"""Opening footage from the window. What is open stays so until the new footage has a frame."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.progress import check_cancelled
from crowdview.demo import cached_demo
from crowdview.footage import open_footage
from crowdview.footage.opening import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from crowdview.formats.registry import NotLabels, recognise
from crowdview.gui.files.dialogs import choose_file, choose_folder
from crowdview.gui.files.request import OpenedFootage, OpenRequest, open_request
from crowdview.gui.tasks import Failed, Task
from crowdview.gui.widgets import Answers, ask, show_error
from crowdview.project import SUFFIX, FootageDiffers, FootageMissing
from crowdview.project.exchange import means_project

_PATTERNS = " ".join(f"*{suffix}" for suffix in sorted(VIDEO_SUFFIXES | IMAGE_SUFFIXES))
_FOOTAGE = f"Footage ({_PATTERNS})"
_Result = OpenedFootage | OpenRequest | list[Path]


class Opener(QObject):
    """Opens footage and projects in the background, and asks where moved footage is."""

    opened = Signal(object)
    labels_dropped = Signal(list)
    progressed = Signal(str, int, int)
    """A stage, how much of it is done, and its total. An empty stage means that it is over."""

    def __init__(self, window: QWidget, is_open: Callable[[Path], bool]) -> None:
        super().__init__(window)
        self._window, self._is_open = window, is_open
        self._task = Task(self)
        self._progress = ("", 0, 0)
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(lambda: self.progressed.emit(*self._progress))

    def choose_file(self) -> None:
        kinds = f"Footage and projects ({_PATTERNS} *{SUFFIX})"
        choose_file(self._window, "Open a video", self.open_path, kinds)

    def choose_project(self) -> None:
        choose_file(self._window, "Open a project", self.open_path, f"Projects (*{SUFFIX})")

    def choose_folder(self) -> None:
        choose_folder(self._window, "Open a folder of images or videos", self.open_path)

    def open_path(self, path: Path) -> None:
        self.open(OpenRequest(path))

    def open(self, request: OpenRequest) -> None:
        if self._is_open(request.footage):
            self.refuse(f"{request.footage.name} is already open in this window.")
            return
        stage = f"Opening {request.footage.name}"
        self._start(stage, partial(open_request, request), partial(self._ask_why, request))

    def open_demo(self) -> None:
        def report(stage: str, done: int, total: int) -> None:
            check_cancelled()
            self._progress = (stage, done, total)

        self._start(
            "Opening the demo", lambda: open_request(OpenRequest.for_demo(cached_demo(report)))
        )

    def open_dropped(self, paths: list[Path]) -> None:
        if paths:
            self._start(f"Opening {paths[0].name}", partial(_sort, paths))

    def refuse(self, error: CrowdviewError | str) -> None:
        self._stop()
        show_error(self._window, error)

    def _ask_why(self, request: OpenRequest, error: CrowdviewError) -> None:
        if not isinstance(error, FootageMissing | FootageDiffers):
            self.refuse(error)
            return

        def relink(path: Path, accept_different: bool = False) -> None:
            self.open(replace(request, relink=path, accept_different=accept_different))

        window, title = self._window, "Where is the footage?"
        answers: Answers = {
            "Find the video…": partial(choose_file, window, title, relink, _FOOTAGE),
            "Find the folder…": partial(choose_folder, window, title, relink),
        }
        if isinstance(error, FootageDiffers):
            answers["Use it anyway"] = partial(relink, error.footage, True)
        self._stop()
        ask(window, window_text(error), answers)

    def _start(self, stage: str, work: Callable[[], _Result], failed: Failed | None = None) -> None:
        self._progress = (stage, 0, 0)
        self._timer.start()
        self._window.setCursor(Qt.CursorShape.BusyCursor)
        self._task.submit(work, self._finish, failed or self.refuse, _close)

    def _finish(self, result: _Result) -> None:
        self._stop()
        if isinstance(result, OpenRequest):
            self.open(result)
        else:
            (self.opened if isinstance(result, OpenedFootage) else self.labels_dropped).emit(result)

    def _stop(self) -> None:
        self._timer.stop()
        self._window.unsetCursor()
        self.progressed.emit("", 0, 0)


def _close(result: _Result) -> None:
    if isinstance(result, OpenedFootage):
        result.close()


def _sort(paths: list[Path]) -> OpenRequest | list[Path]:
    """The footage among the paths, with the rest as its labels; or only the labels."""
    labels = [path for path in paths if _holds_labels(path)]
    footage = [path for path in paths if path not in labels]
    if len(footage) > 1:
        raise CrowdviewError(
            f"Neither {footage[0].name} nor {footage[1].name} holds labels, and one footage is "
            "open at a time. To open several files as one, drop their folder."
        )
    return OpenRequest(footage[0], unsorted=tuple(labels)) if footage else labels


def _holds_labels(path: Path) -> bool:
    """A folder with both, as in MOTChallenge, counts as footage."""
    if path.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES or means_project(path):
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
