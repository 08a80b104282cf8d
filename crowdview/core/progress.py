"""Progress reports and cancellation for long work.

Long work calls `check_cancelled` now and then. Whoever starts it decides, with `cancellable`,
what that check does, so nothing has to be passed down to it.
"""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Report = Callable[[str, int, int], None]
"""Takes the name of the stage, how much of it is done, and how much there is."""
_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)
_SECONDS_TO_TIDY = 5


class Cancelled(Exception):
    """Ends work whose result is no longer wanted."""


def unreported(stage: str, done: int, total: int) -> None:
    """The `Report` of work that nobody watches."""


@contextmanager
def cancellable(check: Callable[[], None]) -> Iterator[None]:
    """Within the block, on this thread, `check_cancelled` calls `check` in place of any other.

    `check` raises `Cancelled` to end the work. It may also sleep, to pause it.
    """
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)


def check_cancelled() -> None:
    """Raise `Cancelled` if this thread's work has been cancelled."""
    _check.get()()


def on_stop_request(stop: Callable[[int], object]) -> None:
    """Call `stop` with the signal's number on SIGTERM, SIGHUP or SIGBREAK.

    A signal that is ignored, as under `nohup`, stays so.
    """
    quiet_until = 0.0

    def handle(number: int, _: object) -> None:
        # `timeout` and a closing terminal both ask twice, which must not cut the tidying short.
        nonlocal quiet_until
        if time.monotonic() >= quiet_until:
            quiet_until = time.monotonic() + _SECONDS_TO_TIDY
            stop(number)

    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):  # The last two are not on every system.
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handle)
