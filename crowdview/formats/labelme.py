"""labelme and X-AnyLabeling: a JSON file per image, with two or four corners to a rectangle."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from crowdview.core.labels import FrameInfo
from crowdview.core.table import NO_TRACK
from crowdview.formats.attributes import DIFFICULT, is_marked, pack
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    box_from_corners,
    corners,
)
from crowdview.formats.documents import read_json
from crowdview.formats.images import image_file, read_image_files, write_image_files
from crowdview.formats.values import BadValue, image_size, listing, located, mapping, name, pixels


def recognises(head: str) -> bool:
    keys = set(re.findall(r'"(shapes|imageData|images|image_id|gtboxes)"\s*:', head))
    return head.startswith("{") and bool(keys) and keys <= {"shapes", "imageData"}


def read(request: ReadRequest) -> ParsedLabels:
    def belongs(file: Path, head: str) -> bool:
        if not recognises(head):
            read_json(file)  # Sound JSON is some other file; a cut-off one may have been labels.
        return recognises(head)

    return read_image_files(request, belongs, _read_file, BoxCollector())


def _read_file(file: Path, position: int, collector: BoxCollector) -> FrameInfo:
    with located(file):
        document = mapping(read_json(file), "the file")
        for index, shape in enumerate(listing(document.get("shapes"), '"shapes"'), 1):
            with located(file, f"shape {index}"):
                _add(collector, position, mapping(shape, "the shape"))
        size = image_size(document.get("imageWidth"), document.get("imageHeight"))
        return FrameInfo(name(document.get("imagePath") or "", "the image"), size)


def _add(collector: BoxCollector, position: int, shape: dict[str, Any]) -> None:
    kind = name(shape.get("shape_type") or "polygon", "the shape's type").lower()
    if kind != "rectangle":
        collector.left_out[kind] += 1
        return
    points = [listing(point, "a point") for point in listing(shape.get("points"), '"points"')]
    if len(points) not in (2, 4) or any(len(point) != 2 for point in points):
        raise BadValue("a rectangle needs two or four points, each with x and y")
    xs, ys = ([pixels(point[axis], "a coordinate") for point in points] for axis in (0, 1))
    attributes = dict(mapping(shape.get("attributes") or {}, '"attributes"'))
    attributes |= {key: shape[key] for key in ("description", "flags", DIFFICULT) if shape.get(key)}
    attributes |= {"score": shape.get("score"), "track_id": shape.get("group_id")}
    box = box_from_corners(min(xs), min(ys), max(xs), max(ys))
    collector.add(position, box, name(shape.get("label"), "the label"), attributes)


def write(export: WriteRequest) -> Iterator[tuple[str, str]]:
    return write_image_files(export, ".json", partial(_document, export))


def _document(export: WriteRequest, frame: int, info: FrameInfo, rows: list[Row]) -> str:
    width, height = info.size or (None, None)
    document: dict[str, Any] = {
        "version": "5.0.0",
        "flags": {},
        "shapes": [_shape(export.label(row), row) for row in rows],
        "imagePath": image_file(frame, info),
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    return json.dumps(document, indent=1) + "\n"


def _shape(label: str, row: Row) -> dict[str, Any]:
    sides, extras = corners(row), pack(row, "track_id", DIFFICULT)
    return {
        "label": label,
        "points": [sides[:2], sides[2:]],
        "group_id": None if row["track"] == NO_TRACK else row["track"],
        "description": str(extras.pop("description", "")),
        "shape_type": "rectangle",
        "flags": extras.pop("flags") if isinstance(extras.get("flags"), dict) else {},
        "score": extras.pop("score", None),
        DIFFICULT: is_marked(row, DIFFICULT),
        "attributes": extras,
    }
