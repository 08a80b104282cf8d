"""PASCAL Annotation 1.00, as in Penn-Fudan: a text file per image, with VOC's corners."""

import re
from pathlib import Path

from crowdview.core.labels import FrameInfo
from crowdview.formats.base import BoxCollector, ParsedLabels, ReadRequest
from crowdview.formats.documents import read_text
from crowdview.formats.images import read_image_files
from crowdview.formats.values import BadValue, image_size, located, name, pixels
from crowdview.formats.voc import inclusive_box

_CORNERS = re.compile(r"\s*\(([^,()]*),([^,()]*)\)\s*-\s*\(([^,()]*),([^,()]*)\)\s*")


def recognises(head: str) -> bool:
    return "pascal annotation version 1" in head[:1000].lower() and not head.startswith(("<", "{"))


def read(request: ReadRequest) -> ParsedLabels:
    return read_image_files(
        request, lambda file, head: recognises(head), _read_file, BoxCollector()
    )


def _read_file(file: Path, position: int, collector: BoxCollector) -> FrameInfo:
    image, size, announced, count = None, None, None, 0
    for line_number, line in enumerate(read_text(file).splitlines(), 1):
        key, _, value = line.partition(":")
        words = " ".join(key.lower().split())
        with located(file, f"line {line_number}"):
            if words == "image filename":
                image = name(value.strip().strip('"'), "the image")
            elif words.startswith("image size"):
                width, height, *_ = [*value.lower().split("x"), ""]
                size = image_size(width, height)
            elif words == "objects with ground truth":
                announced = value.partition("{")[0].strip()
            elif words.startswith("bounding box"):
                _add(collector, position, key, value)
                count += 1
    if announced not in (None, str(count)):
        with located(file):
            raise BadValue(f"it announces {announced[:20]} objects but has {count} boxes")
    return FrameInfo(image, size)


def _add(collector: BoxCollector, position: int, key: str, value: str) -> None:
    corners, label = _CORNERS.fullmatch(value), re.search(r'"([^"]*)"', key)
    if not corners or not label:
        raise BadValue('a box needs a "label", and corners as (left, top) - (right, bottom)')
    box = inclusive_box(*(pixels(side, "a corner") for side in corners.groups()))
    if label[1].startswith("PASperson"):
        pose = label[1].removeprefix("PASperson")
        collector.add(position, box, "person", {"pose": pose} if pose else {})
    else:
        collector.add(position, box, name(label[1], "the label"), {})
