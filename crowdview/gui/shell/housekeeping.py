"""Keeps the garbage collector's pauses out of the user's way."""

import ctypes
import gc
import platform
import sys

from PySide6.QtCore import QTimer

from crowdview.gui.shell.window import MainWindow
from crowdview.gui.tasks import Task

_NEVER = 2**30
_YOUNG_COLLECTIONS = 10
"""Between two full ones, as in Python itself."""
_TICKS_AT_REST = 20
_TRIM_MILLISECONDS = 5000


class Housekeeping(QTimer):
    """Its ticks also let Python handle signals.

    A full collection stops every thread while it goes through every object. So what numba and
    pyqtgraph have made is set aside after an import, and none is made while a task is at work,
    which may be holding a million parsed labels.
    """

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window, interval=100)
        self._window, self._desk, self._modules = window, window.desk, 0
        self._desk_is_aside = self._garbage_is_aside = self._was_closed = False
        self._quiet_ticks, trimmer = 0, Task(self)
        trim_timer = QTimer(self, interval=_TRIM_MILLISECONDS)
        trim_timer.timeout.connect(lambda: trimmer.submit(_return_freed_memory))
        trim_timer.start()
        gc.set_threshold(*gc.get_threshold()[:2], _NEVER)
        self.timeout.connect(self._tidy)
        self.start()

    def _tidy(self) -> None:
        desk = self._window.desk
        if self._desk is not desk:
            self._garbage_is_aside |= self._desk_is_aside
            self._desk, self._desk_is_aside, self._was_closed = desk, False, True
        elif len(sys.modules) != self._modules:
            self._set_aside()
        elif any(task.busy for task in self._window.findChildren(Task)):
            self._quiet_ticks = 0
        else:
            self._quiet_ticks = (
                0 if desk and desk.session.playhead.playing else self._quiet_ticks + 1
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
        self._desk_is_aside = self._desk is not None
        self._garbage_is_aside |= self._was_closed


def _return_freed_memory() -> None:
    """glibc keeps what each thread has freed, which grows with every footage and every recount."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
