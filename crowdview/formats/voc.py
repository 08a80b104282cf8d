"""Pascal VOC: an XML file per image. Corners count from 1 and include both ends."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from crowdview.core.labels import FrameInfo
from crowdview.formats.attributes import DIFFICULT, as_text, is_marked, pack
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    corners,
)
from crowdview.formats.documents import DECLARATION, located_at, read_xml, root_tag, text_elements
from crowdview.formats.images import image_file, read_image_files, write_image_files
from crowdview.formats.values import BadValue, decimal, flag, image_size, name, pixels

_SIDES = ("xmin", "ymin", "xmax", "ymax")


def recognises(head: str) -> bool:
    return root_tag(head) == "annotation"


def read(request: ReadRequest) -> ParsedLabels:
    def belongs(file: Path, head: str) -> bool:
        return root_tag(head) in ("annotation", None)

    return read_image_files(request, belongs, _read_file, BoxCollector())


def inclusive_box(left: float, top: float, right: float, bottom: float) -> list[float]:
    """Convert VOC's corners, which count from 1 and include both ends, to x, y, width, height."""
    # A box under one pixel wide ends before it starts, without being reversed.
    left, right = (right, left) if round(left - right, 6) > 1 else (left, right)
    top, bottom = (bottom, top) if round(top - bottom, 6) > 1 else (top, bottom)
    return [left - 1, top - 1, max(right - left + 1, 0), max(bottom - top + 1, 0)]


def _read_file(file: Path, position: int, collector: BoxCollector) -> FrameInfo:
    root = read_xml(file)
    for element in root.iterfind("object"):
        with located_at(file, element):
            _add(collector, position, element)
    with located_at(file, root):
        size = image_size(root.findtext("size/width"), root.findtext("size/height"))
        return FrameInfo(name(root.findtext("filename", ""), "the image"), size)


def _add(collector: BoxCollector, position: int, element: Element) -> None:
    box = element.find("bndbox")
    if box is None:
        raise BadValue("the object has no <bndbox>")
    attributes: dict[str, str | bool] = {
        item.findtext("name", ""): item.findtext("value", "")
        for item in element.iterfind("attributes/attribute")
    }
    for key in (DIFFICULT, "occluded", "truncated"):
        if flag(element.findtext(key), key):
            attributes[key] = True
    if (pose := element.findtext("pose", "").strip()) not in ("", "Unspecified"):
        attributes["pose"] = pose
    if score := element.findtext("score") or element.findtext("confidence"):
        attributes["score"] = score
    if parts := len(element.findall("part")):
        collector.left_out["body part"] += parts
    sides = (pixels(box.findtext(side), side) for side in _SIDES)
    label = name(element.findtext("name"), "the object's name")
    collector.add(position, inclusive_box(*sides), label, attributes)


def write(export: WriteRequest) -> Iterator[tuple[str, str]]:
    return write_image_files(export, ".xml", partial(_document, export))


def _document(export: WriteRequest, frame: int, info: FrameInfo, rows: list[Row]) -> str:
    width, height = info.size or (0, 0)
    return (
        f"{DECLARATION}<annotation>\n  {text_elements(filename=image_file(frame, info))}\n"
        f"  <size>{text_elements(width=width, height=height, depth=3)}</size>\n"
        f"{''.join(_object(export.label(row), row) for row in rows)}</annotation>\n"
    )


def _object(label: str, row: Row) -> str:
    left, top, right, bottom = corners(row)
    # Many readers take these as integers, and fail on "12.00".
    sides = (decimal(side).removesuffix(".00") for side in (left + 1, top + 1, right, bottom))
    extras = pack(row, DIFFICULT, "occluded")
    fields = text_elements(
        name=label,
        pose=extras.pop("pose", "Unspecified"),
        truncated=int(extras.pop("truncated", False) in (True, "1", "true")),
        occluded=int(row["occluded"]),
        difficult=int(is_marked(row, DIFFICULT)),
    )
    attributes = "".join(
        f"<attribute>{text_elements(name=key, value=as_text(value))}</attribute>"
        for key, value in extras.items()
    )
    return (
        f"  <object>\n    {fields}\n"
        f"    <bndbox>{text_elements(**dict(zip(_SIDES, sides, strict=True)))}</bndbox>\n"
        + (f"    <attributes>{attributes}</attributes>\n" if attributes else "")
        + "  </object>\n"
    )
