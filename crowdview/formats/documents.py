"""Reading text, JSON and XML from label files within the limits, and writing XML."""

import json
import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NoReturn, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.formats.values import MAX_FILE_BYTES, MAX_NESTING, BadValue, located, name

_HEAD_BYTES = 2**16

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def read_bytes(path: Path, count: int = -1) -> bytes:
    """Read an ordinary file within the size limit, or its first `count` bytes."""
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
    """Read enough of a file's start to tell its format."""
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
    """Parse JSON. `line` is where the text lies in a file with one document per line."""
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
    """Read class names, one to a line."""
    return [name(line, "a class") for line in read_text(path).splitlines() if line.strip()]


class _Element(Element):
    __slots__ = ("line",)
    line: int


def root_tag(head: str) -> str | None:
    """The root tag of an XML document, in lower case, from its start. None if it is not XML."""
    if not head.startswith("<"):
        return None
    match = re.search(r"<([A-Za-z][\w.-]*)", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", head))
    return match and match[1].lower()


def read_xml(path: Path) -> Element:
    """Parse XML, refusing entities. Returns the root, with tags and attribute names lower-cased."""
    builder, parser = TreeBuilder(element_factory=_Element), expat.ParserCreate()
    data = read_bytes(path)
    document = data.lstrip()
    blank_lines = data.count(b"\n", 0, len(data) - len(document))
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_NESTING:
            raise BadValue(f"it is nested past the limit of {MAX_NESTING} levels")
        element = builder.start(tag.lower(), {key.lower(): v for key, v in attributes.items()})
        cast(_Element, element).line = parser.CurrentLineNumber + blank_lines

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.lower())

    def refuse_definition(*_: Any) -> NoReturn:
        raise BadValue("it defines XML entities or default values, which are not expanded")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_definition
    try:
        parser.Parse(document, True)
        return builder.close()
    except expat.ExpatError as error:
        cause = f"the XML is damaged, cut off or not UTF-8 ({expat.ErrorString(error.code)})"
    except (LookupError, ValueError):
        cause = "its encoding is not supported; use UTF-8"
    except BadValue as error:
        cause = str(error)
    with located(path, f"line {parser.CurrentLineNumber + blank_lines}"):
        raise BadValue(cause)


def located_at(path: Path, element: Element) -> AbstractContextManager[None]:
    """Report a `BadValue` at this element's line."""
    return located(path, f"line {cast(_Element, element).line}")


def start_tag(tag: str, attributes: Mapping[str, Any], *, closed: bool = False) -> str:
    pairs = "".join(f" {key}={quoteattr(_legal(value))}" for key, value in attributes.items())
    return f"<{tag}{pairs}{'/' if closed else ''}>"


def text_element(tag: str, text: Any, /, **attributes: Any) -> str:
    """XML for an element that holds only text."""
    return f"{start_tag(tag, attributes)}{escape(_legal(text))}</{tag}>"


def text_elements(**texts: Any) -> str:
    """XML for one text element for each keyword."""
    return "".join(text_element(tag, text) for tag, text in texts.items())


def _legal(value: Any) -> str:
    return _NOT_IN_XML.sub(" ", str(value))
