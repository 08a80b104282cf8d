"""An exception that nothing handles goes to a dialog and a log, and the window lives on."""

import faulthandler
import math
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import TextIO

import platformdirs
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.gui.widgets import show_error

_QUIET_SECONDS = 10


def log_path() -> Path:
    return platformdirs.user_log_path("crowdview") / "errors.log"


def log(details: str) -> str:
    """Append details to the error log, and return a sentence that says where they went."""
    when = datetime.now().isoformat(timespec="seconds")
    try:
        with _open_log() as file:
            file.write(f"{when}  crowdview {version('crowdview')} on {sys.platform}\n{details}\n")
    except OSError as error:
        return f"It could not be written to {log_path()}: {error.strerror}."
    return f"The details are in {log_path()}."


@contextmanager
def report_exceptions(window: QWidget) -> Iterator[None]:
    """Show and log every thread's unhandled exceptions. One that ends the block is logged."""
    reporter, earlier = _Reporter(window), (sys.excepthook, threading.excepthook)
    sys.excepthook = lambda _, error, __: reporter.report(error)
    threading.excepthook = reporter.report_from_thread
    try:
        yield
    except Exception:
        log(traceback.format_exc())
        raise
    finally:
        sys.excepthook, threading.excepthook = earlier


@contextmanager
def log_hard_crashes() -> Iterator[None]:
    """Log faults in compiled code, which end the process and so can have no dialog."""
    with ExitStack() as stack:
        with suppress(OSError):
            faulthandler.enable(stack.enter_context(_open_log()))
            stack.callback(faulthandler.disable)
        yield


class _Reporter(QObject):
    _noticed = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._quiet_until: dict[str, float] = {}
        self._noticed.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def report(self, error: BaseException) -> None:
        """On any thread."""
        if isinstance(error, CrowdviewError):
            self._noticed.emit(window_text(error))
        elif self._is_news(error):
            details = "".join(traceback.format_exception(error))
            self._noticed.emit(
                "Something went wrong, which is a bug in crowdview. Your edits are saved as you "
                f"make them. {log(details)}\n\n{details}"
            )
            with suppress(OSError):  # The terminal may have gone.
                print(details, file=sys.stderr)

    def report_from_thread(self, failure: threading.ExceptHookArgs) -> None:
        if failure.exc_value is not None:
            self.report(failure.exc_value)

    def _is_news(self, error: BaseException) -> bool:
        """A fault in a timer comes back at every tick, and one in painting as its dialog closes."""
        location, now = "".join(traceback.format_tb(error.__traceback__)), time.monotonic()
        is_news = now >= self._quiet_until.get(location, 0)
        self._quiet_until[location] = math.inf if ", in paint" in location else now + _QUIET_SECONDS
        return is_news

    def _show(self, text: str) -> None:
        show_error(self._window, text)


def _open_log() -> TextIO:
    log_path().parent.mkdir(parents=True, exist_ok=True)
    return log_path().open("a", encoding="utf-8", errors="replace")
