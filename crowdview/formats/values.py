"""Parsing and formatting single values of label files, within the limits in docs/formats.md."""

import math
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from crowdview.core.errors import CrowdviewError

MAX_FILE_BYTES = 2**30
MAX_NESTING = 64
MAX_FRAME = 100_000_000
MAX_ID = 2**53
MAX_PIXELS = 10_000_000
"""For coordinates and for the sides of an image."""
MAX_IMPLIED_ROWS = 5_000_000
"""Boxes between keyframes, or frames in a range, that a file implies without listing them."""

PIXEL_PLACES = 4
SCORE_PLACES = 9

_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}


class BadValue(Exception):
    """The cause of a fault, raised where the file and the line are not at hand."""


@contextmanager
def located(path: Path, place: str = "") -> Iterator[None]:
    """Turn a `BadValue` into a message that says where it is."""
    try:
        yield
    except BadValue as error:
        where = f"{path}, {place}" if place else path
        raise CrowdviewError(f"{where}: {error}. Correct the file and try again.") from None


def unexpected(value: Any, what: str, wanted: str) -> BadValue:
    """The error for a value that is missing, or is not of the `wanted` kind."""
    if value is None or value == "":
        return BadValue(f"{what} is missing")
    return BadValue(f"{what} is {reprlib.repr(value)}, not {wanted}")


def number(value: Any, what: str, limit: float = math.inf) -> float:
    """Parse a finite number. Here and below, `what` names the value in the error message."""
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        raise unexpected(value, what, "a number") from None
    if not math.isfinite(result):
        raise unexpected(value, what, "a finite number")
    if abs(result) > limit:
        raise BadValue(f"{what} is {result:g}, past the limit of {limit:,}")
    return result


def whole(value: Any, what: str, limit: int = MAX_ID) -> int:
    """Parse a whole number."""
    result = number(value, what, limit)
    if not result.is_integer():
        raise unexpected(value, what, "a whole number")
    return int(result)


def frame_number(value: Any, what: str = "the frame") -> int:
    result = whole(value, what, MAX_FRAME)
    if result < 0:
        raise unexpected(value, what, "0 or more")
    return result


def pixels(value: Any, what: str) -> float:
    """Parse a coordinate or a length in pixels."""
    return number(value, what, MAX_PIXELS)


def four_pixels(value: Any, what: str) -> list[float]:
    if not isinstance(value, list) or len(value) != 4:
        raise unexpected(value, what, "a list of four numbers")
    return [pixels(item, f"a value of {what}") for item in value]


def image_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Parse a width and a height. None where they are not given, for which tools write 0 or -1."""
    size = round(pixels(width or 0, "the image width")), round(pixels(height or 0, "the height"))
    return size if min(size) > 0 else None


def flag(value: Any, what: str) -> bool:
    """Parse 0 or 1, true or false, yes or no. A missing value is False."""
    result = _FLAGS.get("" if value is None else str(value).strip().lower().removesuffix(".0"))
    if result is None:
        raise unexpected(value, what, "0 or 1")
    return result


def name(value: Any, what: str) -> str:
    """Parse a name, as printable text on one line."""
    if not isinstance(value, str | int):
        raise unexpected(value, what, "a name")
    text = str(value)
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text.strip()


def mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise unexpected(value, what, "an object")
    return value


def listing(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise unexpected(value, what, "a list")
    return value


def decimal(value: float, places: int = PIXEL_PLACES) -> str:
    """Format a number with two decimals, and up to `places` where they are not zero."""
    text = f"{value:z.{places}f}"
    return text[: 2 - places] + text[2 - places :].rstrip("0")


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 box" or "1,200 boxes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun[-1] in "xs" else "s")
