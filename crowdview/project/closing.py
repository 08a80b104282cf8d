"""Closing a project in the background, without getting in the way of opening it again."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLOSER = "crowdview-close"
_claiming = threading.Lock()


def close_in_background(close: Callable[[], object]) -> None:
    """Closing waits for the disk. The program does not end before it is done."""
    threading.Thread(target=close, name=_CLOSER).start()


@contextmanager
def own_claims_ended() -> Iterator[None]:
    """Take a claim in here, so that this process is not mistaken for another window.

    A project is still claimed while it is being closed, and for a moment while it is looked at.
    """
    for thread in threading.enumerate():
        if thread.name == _CLOSER:
            thread.join()
    with _claiming:
        yield
