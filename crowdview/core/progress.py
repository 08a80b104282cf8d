"""How long work tells of its progress."""

from collections.abc import Callable

Report = Callable[[str, int, int], None]
"""Takes the stage, how much of it is done, and how much there is. To cancel, it raises."""


def unreported(stage: str, done: int, total: int) -> None:
    """The `Report` of work that nobody watches."""
