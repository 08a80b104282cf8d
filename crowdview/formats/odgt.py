"""CrowdHuman's .odgt: a line of JSON per image, with full, visible and head boxes."""

import json
import re
from collections.abc import Iterator
from typing import Any

from crowdview.formats.attributes import pack
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    default_image_name,
)
from crowdview.formats.documents import parse_json, read_text
from crowdview.formats.images import FRAME_KEY, ListedImage, assign_frames, listed_image, stem
from crowdview.formats.values import flag, four_pixels, listing, located, mapping, name, number

_HEAD_KEYS = ("hbox", "head_attr")


def recognises(head: str) -> bool:
    return head.startswith("{") and bool(re.search(r'"[gd]tboxes"\s*:', head))


def read(request: ReadRequest) -> ParsedLabels:
    path, collector = request.files[0], BoxCollector()
    images: list[ListedImage] = []
    for line_number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        with located(path, f"line {line_number}"):
            record = mapping(parse_json(line, path, line_number), "the line")
            for box in listing(record.get("dtboxes", record.get("gtboxes")), '"gtboxes"'):
                _add(collector, len(images), mapping(box, "a box"))
            images.append(listed_image(record, name(record.get("ID"), 'the "ID"')))
    return assign_frames(collector.labels(request.notes), images, request)


def _add(collector: BoxCollector, position: int, box: dict[str, Any]) -> None:
    tag = box.get("tag", 1)
    extra = dict(mapping(box.get("extra") or {}, '"extra"'))
    extra |= {key: box[key] for key in _HEAD_KEYS if key in box}
    is_mask = tag == "mask"
    collector.add(
        position,
        four_pixels(box.get("fbox", box.get("box")), '"fbox"'),
        # Detectors write the tag 1 for a person.
        "person" if tag == 1 else name(tag, "the tag"),
        {key: value for key, value in extra.items() if key != "occ"},
        ignore=flag(extra.get("ignore"), '"ignore"') or is_mask,
        region=is_mask or None,
        occluded=flag(extra.get("occ"), '"occ"'),
        visible_box=four_pixels(box["vbox"], '"vbox"') if box.get("vbox") else None,
        score=number(box["score"], "the score") if "score" in box else None,
    )


def write(export: WriteRequest) -> Iterator[str]:
    for frame, info, rows in export.by_frame():
        record: dict[str, Any] = {
            "ID": stem(info.name or default_image_name(frame)),
            FRAME_KEY: frame,
        }
        if info.size:
            record["width"], record["height"] = info.size
        record["gtboxes"] = [_box(export, row) for row in rows]
        yield json.dumps(record) + "\n"


def _box(export: WriteRequest, row: Row) -> dict[str, Any]:
    label = export.label(row)
    tag = "person" if label in export.labels.person_classes else label
    extra = pack(row, "occluded", "ignore_region")
    extra |= {"ignore": int(row["ignore"]), "occ": int(row["occluded"])}
    box = {"tag": "mask" if row["region"] else tag, "fbox": row["box"]}
    if "visible_box" in extra:
        box["vbox"] = extra.pop("visible_box")
    box |= {key: extra.pop(key) for key in (*_HEAD_KEYS, "score") if key in extra}
    return box | {"extra": extra}
