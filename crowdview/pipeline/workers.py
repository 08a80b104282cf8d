"""Run a function in a subprocess, so that it shares no GIL with the window and can be killed.

    run_in_subprocess(partial(train, data, report=report_to_parent), report, grace_seconds=5)

`report_to_parent`, `send_to_parent` and `receive_from_parent` are for that function to call.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, TypeVar, cast

from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Cancelled, Report, cancellable, check_cancelled, unreported

Result = TypeVar("Result")

_NICENESS = 5
"""Playback goes first when the cores are full."""
_POLL_SECONDS = 0.02
_OUTCOMES = ("result", "error", "bug")


def run_in_subprocess(
    work: Callable[[], Result],
    report: Report = unreported,
    *,
    name: str = "The work",
    grace_seconds: float = 0,
    receive: Callable[[Any], object] = lambda message: None,
    outbox: SimpleQueue[Any] | None = None,
) -> Result:
    """Call `work` in a new process, wait, and return its result. Starting costs half a second.

    `work` is a function of a module, or a `partial` of one. It cannot use `multiprocessing`.
    Its `CrowdviewError` is raised here, and any other error as a `RuntimeError`.

    The wait obeys `check_cancelled`. On cancellation, `work` has `grace_seconds` to reach a
    `check_cancelled` or `report_to_parent` of its own and clean up. Then it is killed.

    `report` and `receive` get what it reports and sends, on the calling thread. Whatever is put
    in `outbox` is sent to it. `name` starts the message that says it died.
    """
    connection, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=_serve, args=(theirs,), name="crowdview-worker", daemon=True
    )
    with connection:
        try:
            with theirs:
                process.start()
        except OSError as error:
            raise CrowdviewError(f"{name} could not be started: {error.strerror}.") from error
        try:
            with _death_reported(name):
                connection.send(work)
            while True:
                check_cancelled()
                with _death_reported(name):
                    while outbox and not outbox.empty():
                        connection.send(("message", outbox.get()))
                    if not connection.poll(_POLL_SECONDS):
                        continue
                    kind, value = connection.recv()
                if kind in _OUTCOMES:
                    return cast(Result, _result_or_raise(kind, value))
                if kind == "progress":
                    report(*value)
                else:
                    receive(value)
        except Cancelled:
            _ask_to_stop(connection, grace_seconds)
            raise
        finally:
            process.kill()
            process.join()


@contextmanager
def _death_reported(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise CrowdviewError(f"{name} stopped unexpectedly, perhaps for want of memory.") from error


def _result_or_raise(kind: str, value: Any) -> Any:
    if kind == "bug":
        raise RuntimeError(f"A subprocess failed.\n\n{value}")
    if kind == "error":
        # Not through its constructor, whose arguments may be any.
        error_type, arguments, attributes = value
        error = error_type.__new__(error_type, *arguments)
        vars(error).update(attributes)
        raise error
    return value


def _ask_to_stop(connection: Connection, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with suppress(EOFError, OSError):
        connection.send(("cancel", None))
        while (left := deadline - time.monotonic()) > 0 and connection.poll(left):
            if connection.recv()[0] in _OUTCOMES:
                return


class _Parent:
    """The subprocess's end of the pipe. The process ends as soon as the other end closes."""

    def __init__(self, connection: Connection) -> None:
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self._connection, self._lock, self._is_cancelled = connection, threading.Lock(), False
        threading.Thread(target=self._listen).start()

    def send(self, kind: str, value: object) -> None:
        with self._lock, suppress(ConnectionError):
            self._connection.send((kind, value))

    def check(self) -> None:
        if self._is_cancelled:
            raise Cancelled

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                kind, value = self._connection.recv()
                if kind == "cancel":
                    self._is_cancelled = True
                else:
                    self.inbox.put(value)
        os._exit(0)


_parent: _Parent


def report_to_parent(stage: str, done: int, total: int) -> None:
    """The `Report` for work in a subprocess. It also checks for cancellation."""
    _parent.send("progress", (stage, done, total))
    check_cancelled()


def send_to_parent(message: object) -> None:
    _parent.send("message", message)


def receive_from_parent() -> Any:
    """Wait for the next message from the parent's `outbox`."""
    return _parent.inbox.get()


def _serve(connection: Connection) -> None:
    global _parent
    # Ctrl+C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        work = connection.recv_bytes()
    except (EOFError, OSError):
        return
    _parent = _Parent(connection)
    try:
        # Loaded only now, as its imports may be slow and the parent may go meanwhile.
        with cancellable(_parent.check):
            _parent.send("result", pickle.loads(work)())
    except CrowdviewError as error:
        _parent.send("error", (type(error), error.args, vars(error)))
    except BaseException:
        _parent.send("bug", traceback.format_exc())
