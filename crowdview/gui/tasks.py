"""Work off the interface thread, with results delivered back on it."""

import threading
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import shiboken6
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Cancelled, cancellable

Result = TypeVar("Result")
Failed = Callable[[CrowdviewError], None]


class _Mailbox(QObject):
    """It outlives every task, so a thread never signals an object that is being deleted."""

    posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def _deliver(self, call: Callable[[], None]) -> None:
        call()


_mailbox = cache(_Mailbox)


class Task(QObject):
    """Runs one request at a time. A newer request cancels an older one.

    Work that has begun runs on, unless it calls `check_cancelled`, but its result is dropped,
    as it is once the parent is deleted. The thread exists only while there is work.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.busy = False
        self._mailbox = _mailbox()
        self._lock = threading.Lock()
        self._waiting: Callable[[], None] | None = None
        self._has_thread = False
        self._newest = self._running = 0

    def submit(
        self,
        work: Callable[[], Result],
        then: Callable[[Result], object] | None = None,
        failed: Failed | None = None,
        dropped: Callable[[Result], object] | None = None,
    ) -> None:
        """Run `work` on the task's thread, in place of any earlier request.

        `then` gets its result and `failed` its `CrowdviewError`, on the interface thread. Other
        errors are raised there. `dropped` gets a result that is no longer wanted, to close it.
        """
        self._newest += 1
        self.busy = True
        with self._lock:
            self._waiting = partial(self._attempt, self._newest, work, then, failed, dropped)
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._serve, name="crowdview-task").start()

    def cancel(self) -> None:
        self._newest += 1
        self.busy = False
        with self._lock:
            self._waiting = None

    def stop_if_cancelled(self) -> None:
        """What `check_cancelled` calls on the task's thread."""
        if self._running != self._newest:
            raise Cancelled

    def _serve(self) -> None:
        while True:
            with self._lock:
                request, self._waiting = self._waiting, None
                if request is None:
                    self._has_thread = False
                    return
            request()

    def _attempt(
        self, number: int, work: Callable[[], Any], then: Any, failed: Any, dropped: Any
    ) -> None:
        self._running = number
        try:
            with cancellable(self.stop_if_cancelled):
                outcome = (then, dropped, work())
        except Exception as error:
            is_expected = failed and isinstance(error, CrowdviewError)
            outcome = (failed if is_expected else _raise, None, error)
        if shiboken6.isValid(self._mailbox):
            self._mailbox.posted.emit(partial(self._finish, number, *outcome))

    def _finish(self, number: int, receive: Any, dropped: Any, value: Any) -> None:
        if number == self._newest and shiboken6.isValid(self):
            self.busy = False
            if receive:
                receive(value)
        elif dropped:
            dropped(value)


def _raise(error: Exception) -> None:
    raise error


class Backlog(QObject):
    """Frames that need work, done in the background in batches. None is ever dropped.

    `prepare(frames)` runs on the interface thread, takes what it needs from the session, and
    returns the work. `then` gets the work's result.
    """

    BATCH = 1000

    def __init__(
        self,
        parent: QObject,
        prepare: Callable[[Ints], Callable[[], Result]],
        then: Callable[[Result], object],
    ) -> None:
        super().__init__(parent)
        self._prepare, self._then = prepare, then
        self._task = Task(self)
        self._frames: Ints = np.zeros(0, np.int64)

    def add(self, frames: Ints) -> None:
        self._frames = np.union1d(self._frames, frames).astype(np.int64)
        self._go_on()

    def _go_on(self) -> None:
        if len(self._frames) and not self._task.busy:
            batch, self._frames = self._frames[: self.BATCH], self._frames[self.BATCH :]
            self._task.submit(self._prepare(batch), self._done)

    def _done(self, result: Any) -> None:
        self._then(result)
        self._go_on()


class Throttle(QTimer):
    """Limits a callback's rate: `ask` calls it at once, then at most once an interval."""

    def __init__(self, parent: QObject, milliseconds: int, call: Callable[[], object]) -> None:
        super().__init__(parent, singleShot=True, interval=milliseconds)
        self._call, self._asked = call, False
        self.timeout.connect(self._catch_up)

    def ask(self) -> None:
        self._asked = True
        if not self.isActive():
            self._catch_up()

    def _catch_up(self) -> None:
        if self._asked:
            self._asked = False
            self.start()
            self._call()


def retire(owner: QObject) -> None:
    """Delete an object soon, and silence its tasks and timers now."""
    for task in owner.findChildren(Task):
        task.cancel()
    for timer in owner.findChildren(QTimer):
        timer.stop()
    owner.deleteLater()
