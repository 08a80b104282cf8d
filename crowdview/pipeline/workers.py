"""Work in a process of its own, so that it shares no GIL with the window."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from crowdview.core.errors import CrowdviewError

Result = TypeVar("Result")

_NICENESS = 5
"""Playback goes first when the cores are full."""


def run_apart(work: Callable[[], Result]) -> Result:
    """Wait for a function of a module, or a `partial` of one. Starting costs half a second."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, serve_parent) as pool:
        try:
            return pool.submit(work).result()
        except BrokenProcessPool as error:
            message = "The work stopped unexpectedly, perhaps for want of memory."
            raise CrowdviewError(message) from error


def serve_parent() -> None:
    """For a new process to call first. It gives way to its parent, and ends with it."""
    # Ctrl+C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
