"""Ending tidily when the system asks the program to stop."""

import signal
import time
from collections.abc import Callable

_SECONDS_TO_TIDY = 5


def on_stop_request(stop: Callable[[int], object]) -> None:
    """`stop` gets the signal's number. One that is ignored, as under `nohup`, stays so."""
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
