"""CVML, as in CAVIAR, PETS and TUD: boxes by their centre, frames from 0 or from anywhere."""

import math
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from crowdview.core.table import NO_TRACK
from crowdview.formats.attributes import as_text, pack
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    distinct_tracks,
)
from crowdview.formats.classes import class_losses, only_people
from crowdview.formats.documents import (
    DECLARATION,
    located_at,
    read_xml,
    root_tag,
    start_tag,
    text_element,
)
from crowdview.formats.values import BadValue, decimal, frame_number, number, pixels, whole


def recognises(head: str) -> bool:
    return root_tag(head) == "dataset"


def read(request: ReadRequest) -> ParsedLabels:
    path, collector = request.files[0], BoxCollector()
    root = read_xml(path)
    numbers = set()
    for element in root.iter("frame"):
        with located_at(path, element):
            frame = frame_number(element.get("number"))
        numbers.add(frame)
        for person in element.iterfind("objectlist/object"):
            with located_at(path, person):
                _add(collector, frame, person)
        if groups := len(element.findall("grouplist/group")):
            collector.left_out["group"] += groups
    if not numbers and len(root):
        with located_at(path, root):
            raise BadValue("it has no <frame> elements, so it is not CVML")
    labels = collector.labels(request.notes)
    first, last = min(numbers, default=0), max(numbers, default=0)
    if first == 0:
        return ParsedLabels(labels, offset=1)
    count = request.footage.frame_count if request.footage else None
    consecutive = last - first + 1 == len(numbers)
    if count is None or last < count:
        # It may label a later stretch of footage that counts from 0.
        starts_footage = consecutive and (count is None or first == 1)
    else:
        starts_footage = consecutive or last - first < count
    return ParsedLabels(labels, 1 - first if starts_footage else 1, ambiguous=len(numbers) != count)


def _add(collector: BoxCollector, frame: int, person: Element) -> None:
    box = person.find("box")
    if box is None:
        raise BadValue("the object has no <box>")
    x, y, width, height = (pixels(box.get(key), f"its {key}") for key in ("xc", "yc", "w", "h"))
    confidence = person.get("confidence", box.get("confidence"))
    attributes = {
        child.get("name", child.tag): child.text.strip()
        for child in person
        if child.text and not child.text.isspace()
    }
    collector.add(
        frame,
        [x - width / 2, y - height / 2, width, height],
        "person",
        attributes,
        track=max(whole(person.get("id", NO_TRACK), "the id"), NO_TRACK),
        score=None if confidence is None else number(confidence, "the confidence"),
    )


def write(export: WriteRequest) -> Iterator[str]:
    table = only_people(export.labels)
    table = replace(table, track=distinct_tracks(table))
    export = replace(export, labels=replace(export.labels, boxes=table, covered=None))
    yield DECLARATION + '<dataset name="crowdview">\n'
    if export.frames[0] > 1:
        yield '  <frame number="0"><objectlist/></frame>\n'
    for frame, _, rows in export.by_frame():
        objects = "".join(map(_object, rows))
        yield f'  <frame number="{frame - 1}"><objectlist>\n{objects}  </objectlist></frame>\n'
    yield "</dataset>\n"


def losses(export: WriteRequest) -> list[str]:
    return class_losses(export.labels)


def _object(row: Row) -> str:
    x, y, width, height = row["box"]
    own = {} if row["track"] == NO_TRACK else {"id": row["track"]}
    if not math.isnan(row["score"]):
        own["confidence"] = row["score"]
    sides = {"h": height, "w": width, "xc": x + width / 2, "yc": y + height / 2}
    box = start_tag("box", {key: decimal(value, 6) for key, value in sides.items()}, closed=True)
    attributes = "".join(
        text_element("attribute", as_text(value), name=key)
        for key, value in pack(row, "track_id", "score").items()
    )
    return f"    {start_tag('object', own)}{box}{attributes}</object>\n"
