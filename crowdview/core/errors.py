"""The error that people see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CrowdviewError(Exception):
    """A problem that the user can fix. The message names the file, the cause and what to do."""


@contextmanager
def file_errors(action: str, path: Path) -> Iterator[None]:
    """Report an `OSError` as "Cannot ACTION PATH", with the system's reason."""
    try:
        yield
    except OSError as error:
        raise CrowdviewError(f"Cannot {action} {path}: {error.strerror or error}.") from error
