"""The Qt application around the main window, and its garbage collection."""

import ctypes
import gc
import platform
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.core.progress import on_stop_request
from crowdview.gui import theme
from crowdview.gui.files.request import OpenedFootage, OpenRequest
from crowdview.gui.shell.crashes import log_hard_crashes, report_exceptions
from crowdview.gui.shell.window import MainWindow
from crowdview.gui.tasks import Task

_NEVER = 2**30
_YOUNG_COLLECTIONS = 10
"""Between two full ones, as in Python itself."""
_TICKS_AT_REST = 20
_TRIM_MILLISECONDS = 5000


class IdleCollector(QTimer):
    """Runs full garbage collections only when the window is idle.

    A full collection stops every thread while it visits every object. So what numba and pyqtgraph
    have made is frozen after an import, and none runs while a task is at work, which may be holding
    a million parsed labels. The timer's ticks also let Python handle signals.
    """

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, interval=100)
        self._window, self._session_view, self._modules = window, window.session_view, 0
        self._view_is_aside = self._garbage_is_aside = self._was_closed = False
        self._quiet_ticks, trimmer = 0, Task(self)
        trim_timer = QTimer(self, interval=_TRIM_MILLISECONDS)
        trim_timer.timeout.connect(lambda: trimmer.submit(_return_freed_memory))
        trim_timer.start()
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
        self.timeout.connect(self._tidy)
        self.start()

    def _tidy(self) -> None:
        session_view = self._window.session_view
        if self._session_view is not session_view:
            self._garbage_is_aside |= self._view_is_aside
            self._session_view, self._view_is_aside, self._was_closed = session_view, False, True
        elif len(sys.modules) != self._modules:
            self._set_aside()
        elif any(task.busy for task in self._window.findChildren(Task)):
            self._quiet_ticks = 0
        else:
            self._quiet_ticks = (
                0
                if session_view and session_view.session.playhead.playing
                else self._quiet_ticks + 1
            )
            self._collect()

    def _collect(self) -> None:
        if self._garbage_is_aside and self._quiet_ticks >= _TICKS_AT_REST:
            gc.unfreeze()
            gc.collect()
            self._garbage_is_aside = False
            self._set_aside()
        elif self._was_closed or gc.get_count()[2] > _YOUNG_COLLECTIONS:
            gc.collect()
            self._was_closed = False

    def _set_aside(self) -> None:
        gc.freeze()
        self._modules = len(sys.modules)
        self._view_is_aside = self._session_view is not None
        self._garbage_is_aside |= self._was_closed


def _return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which grows with every footage and every recount."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def set_up_application(application: QApplication) -> None:
    """Set the application's name, icon and theme."""
    application.setApplicationName("crowdview")
    application.setDesktopFileName("crowdview")
    application.setWindowIcon(QIcon(str(bundled("resources", "icon.svg"))))
    application.setStyle("Fusion")
    theme.apply()
    application.styleHints().colorSchemeChanged.connect(lambda: theme.apply())
    # The interface thread gets the GIL back from a task within a millisecond rather than five.
    sys.setswitchinterval(0.001)


def run_window(opened: OpenedFootage | OpenRequest | list[Path] | None) -> None:
    """Open the main window on footage, a request or dropped files, and run until it closes."""
    application = QApplication(["crowdview"])
    set_up_application(application)
    window, failures = MainWindow(), []

    def give_up(error: CrowdviewError) -> None:
        failures.append(error)
        window.close()

    def close_soon(*_: object) -> None:
        QTimer.singleShot(0, application.closeAllWindows)

    signal.signal(signal.SIGINT, close_soon)
    on_stop_request(close_soon)
    with report_exceptions(window), log_hard_crashes():
        if isinstance(opened, OpenedFootage):
            window.show_footage(opened, give_up)
        else:
            window.show_welcome()
        window.show()
        if isinstance(opened, OpenRequest):
            window.opener.open(opened)
        elif isinstance(opened, list):
            window.opener.open_dropped(opened)
        IdleCollector(window)
        application.exec()
    if failures:
        raise failures[0]
