"""The errors and messages that people see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CrowdviewError(Exception):
    """A problem that the user can fix. The message names the file, the cause and what to do."""


class Message(str):
    """An error's or a note's text, with advice for each interface. See `advised`.

    As a string it is the command line's text. Pass it on whole: text built from it is plain.
    """

    window: str


def advised(cause: str, *, command_line: str, window: str = "") -> Message:
    """Make a message of a cause and what to do about it, for advice that names an option."""
    message = Message(f"{cause} {command_line}".strip())
    message.window = f"{cause} {window}".strip()
    return message


def message_of(error: Exception) -> str:
    """Return an error's text, which is a `Message` if it was raised with one."""
    return next((arg for arg in error.args if isinstance(arg, Message)), str(error))


def prefixed(prefix: str, message: str) -> Message:
    """Put words before a message, keeping its advice for each interface."""
    return advised("", command_line=prefix + message, window=prefix + window_text(message))


def window_text(problem: Exception | str) -> str:
    """Return the text of an error or a note as the window shows it."""
    message = message_of(problem) if isinstance(problem, Exception) else problem
    return message.window if isinstance(message, Message) else message


def already_exists(path: Path) -> CrowdviewError:
    """Return the error for an output that may not be replaced."""
    advice = "Choose another name"
    return CrowdviewError(
        advised(
            f"{path} already exists.",
            command_line=f"{advice}, or use --force.",
            window=f"{advice}.",
        )
    )


@contextmanager
def file_errors(action: str, path: Path) -> Iterator[None]:
    """Report an `OSError` as "Cannot ACTION PATH", with the system's reason."""
    try:
        yield
    except OSError as error:
        raise CrowdviewError(f"Cannot {action} {path}: {error.strerror or error}.") from error
