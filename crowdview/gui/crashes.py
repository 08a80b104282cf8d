"""An exception that nothing handles goes to a dialog and a log, and the window lives on."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from types import TracebackType

import platformdirs
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError
from crowdview.gui.widgets import show_error


def log_path() -> Path:
    return platformdirs.user_log_path("crowdview") / "errors.log"


@contextmanager
def report_exceptions(window: QWidget) -> Iterator[None]:
    seen: set[str] = set()

    def report(_: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        text = str(error)
        if not isinstance(error, CrowdviewError):
            # A fault in painting comes back with every repaint, so each place is reported once.
            place = "".join(traceback.format_tb(trace))
            if place in seen:
                return
            seen.add(place)
            details = "".join(traceback.format_exception(error))
            text = (
                f"Something went wrong, which is a bug in crowdview. {_log(details)}\n\n{details}"
            )
        QTimer.singleShot(0, window, lambda: show_error(window, text))

    earlier, sys.excepthook = sys.excepthook, report
    try:
        yield
    finally:
        sys.excepthook = earlier


def _log(details: str) -> str:
    print(details, file=sys.stderr)
    path = log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{datetime.now().isoformat(timespec='seconds')}\n{details}\n")
    except OSError as error:
        return f"It could not be written to {path}: {error.strerror}."
    return f"The details are in {path}."
