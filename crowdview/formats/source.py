"""Bytes, text and JSON from a label file, within the limits."""

import json
from pathlib import Path
from typing import Any, NoReturn

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.formats.limits import MAX_FILE_BYTES, MAX_NESTING
from crowdview.formats.values import BadValue, located, name

_HEAD_BYTES = 2**16


def read_bytes(path: Path, count: int = -1) -> bytes:
    with file_errors("read", path):
        if path.exists() and not path.is_file():
            raise CrowdviewError(f"{path} is not an ordinary file.")
        if count < 0 and path.stat().st_size > MAX_FILE_BYTES:
            raise CrowdviewError(
                f"{path} is past the limit of {MAX_FILE_BYTES >> 30} GiB for labels. Split it."
            )
        with path.open("rb") as file:
            return file.read(count)


def read_head(path: Path) -> str:
    """Enough of the start to tell the format."""
    return read_bytes(path, _HEAD_BYTES).decode("utf-8-sig", "replace").lstrip()


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CrowdviewError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: Path, line: int | None = None) -> Any:
    """`line` is where the text lies in a file with one document per line."""
    try:
        return json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        line, cause = line or error.lineno, f"the JSON is damaged or cut off ({error.msg})"
    except RecursionError:
        cause = f"it is nested past the limit of {MAX_NESTING} levels"
    except ValueError as error:
        cause = str(error).partition(";")[0]
    with located(path, f"line {line}" if line else ""):
        raise BadValue(cause)


def _refuse_constant(text: str) -> NoReturn:
    raise ValueError(f"it holds {text}, which is not a finite number")


def read_names(path: Path) -> list[str]:
    """Class names, one to a line."""
    return [name(line, "a class") for line in read_text(path).splitlines() if line.strip()]
