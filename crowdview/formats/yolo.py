"""YOLO: a text file per image; class from 0, then centre and size as fractions of the image."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo, Labels
from crowdview.footage.opening import IMAGE_SUFFIXES
from crowdview.formats.base import BoxCollector, ParsedLabels, ReadRequest, Row, WriteRequest
from crowdview.formats.delimited import first_row, is_blank, split_rows
from crowdview.formats.documents import read_names, read_text
from crowdview.formats.images import FRAME_LIST, read_image_files, write_image_files
from crowdview.formats.values import (
    PIXEL_PLACES,
    SCORE_PLACES,
    BadValue,
    counted,
    decimal,
    located,
    mapping,
    name,
    whole,
)

_MAX_FRACTION = 3
"""A box may leave its image, but larger values are pixels."""
_PLACES = 10

CLASS_LIST = "classes.txt"

_NAME_FILES = (CLASS_LIST, "obj.names", "classes.names", "data.yaml", "dataset.yaml")
_MAX_YAML_CHARACTERS = 2**20


def recognises(head: str) -> bool:
    cells = first_row(head)
    try:
        box = [float(cell) for cell in cells[1:5]]
    except ValueError:
        return len(cells) == 5
    fractions = all(abs(value) <= _MAX_FRACTION for value in box)
    if len(cells) == 5:
        return fractions or "frame" not in head.lower()
    return len(cells) > 5 and fractions and not box[0].is_integer()  # MOT has its id there.


def read(request: ReadRequest) -> ParsedLabels:
    folder, collector = request.files[0].parent, BoxCollector()
    names = class_names(folder)
    for label in names.values():
        collector.declare(label)
    ours = (folder / FRAME_LIST).is_file()

    def belongs(file: Path, head: str) -> bool:
        return file.name != CLASS_LIST and (is_blank(head) or len(first_row(head)) > 1)

    files = [file for file in request.files if file.name != CLASS_LIST]
    read_file = partial(_read_file, names, ours)
    parsed = read_image_files(
        replace(request, files=files or request.files), belongs, read_file, collector
    )
    labels = parsed.labels
    if not names and len(labels.boxes):
        request.notes.append(f"No {CLASS_LIST} or data.yaml names the classes.")
        labels = _in_numeric_order(labels)
    if request.path.is_dir() and not ours:
        labels = replace(labels, covered=None)  # An image without a file has no objects.
    return replace(parsed, labels=_in_pixels(labels, parsed.offset, request))


def _read_file(
    names: dict[int, str], ours: bool, file: Path, position: int, collector: BoxCollector
) -> FrameInfo:
    rows = split_rows(read_text(file), file)
    for row, values in enumerate(rows.ragged()):
        if len(values) > 6:
            collector.left_out["polygon or pose"] += 1
            continue
        with located(file, rows.place(row)):
            if len(values) < 5:
                raise BadValue("YOLO needs class, centre x, centre y, width and height")
            index = whole(values[0], "the class")
            if not ours and max(map(abs, values[1:5])) > _MAX_FRACTION:
                raise BadValue(
                    "with five columns it can only be YOLO, but the box is not in fractions "
                    "of the image (MOT has six columns or more)"
                )
        x, y, width, height = values[1:5]
        box = [x - width / 2, y - height / 2, width, height]
        score = values[5] if len(values) == 6 else None
        collector.add(position, box, names.get(index, str(index)), {}, score=score)
    return FrameInfo(size=None if ours else size_of_image_for(file))


def _in_numeric_order(labels: Labels) -> Labels:
    classes = tuple(sorted(labels.classes, key=int))
    position = {label: index for index, label in enumerate(classes)}
    indices = np.array([position[label] for label in labels.classes], np.int32)
    boxes = replace(labels.boxes, class_index=indices[labels.boxes.class_index])
    return replace(labels, boxes=boxes, classes=classes)


def _in_pixels(labels: Labels, offset: int, request: ReadRequest) -> Labels:
    box = labels.boxes.box.copy()
    known = WriteRequest(request.like or Labels(labels.outside), request.footage)
    for frame in np.unique(labels.boxes.frame).tolist():
        size = labels.frames[frame].size or known.info(frame + offset).size
        if size:
            rows = labels.boxes.rows_on(frame)
            box[rows] = (box[rows] * np.tile(size, 2)).round(PIXEL_PLACES)
        elif request.need_pixels:
            raise CrowdviewError(
                f"{request.path} holds YOLO boxes, which are fractions of the image, and the size "
                f"of {labels.frames[frame].name} is not known. Give the images with --footage."
            )
    return replace(labels, boxes=replace(labels.boxes, box=box))


def write(export: WriteRequest) -> Iterator[tuple[str, str]]:
    classes = export.labels.classes
    if all(label.isdecimal() and len(label) < 5 for label in classes):
        # Classes known only by number keep it.
        classes = tuple(map(str, range(max(map(int, classes), default=0) + 1)))
    yield CLASS_LIST, "".join(f"{' '.join(label.split())}\n" for label in classes)
    position = {label: index for index, label in enumerate(classes)}
    numbers = [
        position[label] if label in position else int(label) for label in export.labels.classes
    ]
    labels = replace(export.labels, boxes=export.labels.boxes.take(~_would_count(export.labels)))
    listed = replace(labels, covered=np.array(export.frames, np.int64))
    yield from write_image_files(replace(export, labels=listed), ".txt", partial(_lines, numbers))


def _would_count(labels: Labels) -> Flags:
    """The ignored boxes that would turn into people, since YOLO cannot mark them."""
    return labels.boxes.ignore & labels.is_person()


def losses(export: WriteRequest) -> list[str]:
    if ignored := int(_would_count(export.labels).sum()):
        return [f"Ignored people are left out, as it cannot mark them: {counted(ignored, 'box')}."]
    return []


def _lines(numbers: list[int], frame: int, info: FrameInfo, rows: list[Row]) -> str:
    lines = []
    for row in rows:
        if info.size is None:
            raise CrowdviewError(
                f"YOLO needs the size of frame {frame}, and the labels lack it. Give --footage."
            )
        x, y, width, height = row["box"]
        sides = zip((x + width / 2, y + height / 2, width, height), info.size * 2, strict=True)
        cells = [str(numbers[row["class_index"]]), *(decimal(a / b, _PLACES) for a, b in sides)]
        if not math.isnan(row["score"]):
            cells.append(decimal(row["score"], SCORE_PLACES))
        lines.append(" ".join(cells) + "\n")
    return "".join(lines)


def class_names(folder: Path) -> dict[int, str]:
    """Read the class names from the folder, or from up to two above it, as for labels/train."""
    folder = folder.resolve()
    for place in (folder, folder.parent, folder.parent.parent):
        for file in filter(Path.is_file, (place / file_name for file_name in _NAME_FILES)):
            return _from_yaml(file) if file.suffix == ".yaml" else dict(enumerate(read_names(file)))
    return {}


def _from_yaml(file: Path) -> dict[int, str]:
    import yaml

    text = read_text(file)
    with located(file):
        if len(text) > _MAX_YAML_CHARACTERS:
            raise BadValue("it is past the limit of 1 MiB for a list of classes")
        try:
            # This loader leaves every value as text, so a class called "no" keeps its name.
            names = mapping(yaml.load(text, yaml.BaseLoader), "the file").get("names")
        except (yaml.YAMLError, RecursionError):
            raise BadValue("the YAML is damaged") from None
        pairs = enumerate(names) if isinstance(names, list) else mapping(names, "names").items()
        return dict(sorted((whole(key, "a class"), name(label, "a class")) for key, label in pairs))


def size_of_image_for(file: Path) -> tuple[int, int] | None:
    """The size of a label file's image, which lies beside it or under images/ for labels/."""
    from crowdview.footage.images import image_size

    folder = file.resolve().parent
    parts = [*folder.parts[:-2], *("images" if p == "labels" else p for p in folder.parts[-2:])]
    for place in dict.fromkeys((folder, Path(*parts))):
        for image in (place / (file.stem + suffix) for suffix in sorted(IMAGE_SUFFIXES)):
            try:
                if image.is_file():
                    return image_size(image)
            except (CrowdviewError, OSError):
                continue
    return None
