"""Lets whoever started an audit hold it up or end it, from deep within any check."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_hook: ContextVar[Callable[[], None]] = ContextVar("hook", default=lambda: None)


@contextmanager
def giving_way_to(hook: Callable[[], None]) -> Iterator[None]:
    """On this thread, `hook` is called for each frame and track. It may wait, or raise."""
    token = _hook.set(hook)
    try:
        yield
    finally:
        _hook.reset(token)


def give_way() -> None:
    _hook.get()()
