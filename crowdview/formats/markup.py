"""XML in, with line numbers and without entities; and XML out."""

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NoReturn, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from crowdview.formats.limits import MAX_NESTING
from crowdview.formats.source import read_bytes
from crowdview.formats.values import BadValue, located

DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Element(Element):
    __slots__ = ("line",)
    line: int


def root_tag(head: str) -> str | None:
    if not head.startswith("<"):
        return None
    match = re.search(r"<([A-Za-z][\w.-]*)", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", head))
    return match and match[1].lower()


def read_xml(path: Path) -> Element:
    """The root, with tags and attribute names in lower case."""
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


def at(path: Path, element: Element) -> AbstractContextManager[None]:
    """Report a `BadValue` at this element's line."""
    return located(path, f"line {cast(_Element, element).line}")


def opening(tag: str, attributes: Mapping[str, Any], *, closed: bool = False) -> str:
    pairs = "".join(f" {key}={quoteattr(_legal(value))}" for key, value in attributes.items())
    return f"<{tag}{pairs}{'/' if closed else ''}>"


def leaf(tag: str, text: Any, /, **attributes: Any) -> str:
    return f"{opening(tag, attributes)}{escape(_legal(text))}</{tag}>"


def leaves(**texts: Any) -> str:
    return "".join(leaf(tag, text) for tag, text in texts.items())


def _legal(value: Any) -> str:
    return _NOT_IN_XML.sub(" ", str(value))
