"""MOTChallenge text: frame, id, left, top, width, height and more. Frames and pixels from 1."""

import configparser
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.arrays import Flags, Floats
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.base import ParsedLabels, ReadRequest, WriteRequest, distinct_tracks
from crowdview.formats.classes import class_losses, only_people, used_classes
from crowdview.formats.delimited import DelimitedRows, first_row, split_rows
from crowdview.formats.documents import read_names, read_text
from crowdview.formats.values import (
    MAX_FRAME,
    MAX_ID,
    MAX_PIXELS,
    SCORE_PLACES,
    BadValue,
    decimal,
    frame_number,
    image_size,
    located,
    pixels,
    whole,
)

MOT17_CLASSES = {
    1: "pedestrian",
    2: "person on vehicle",
    3: "car",
    4: "bicycle",
    5: "motorbike",
    6: "non motorized vehicle",
    7: "static person",
    8: "distractor",
    9: "occluder",
    10: "occluder on the ground",
    11: "occluder full",
    12: "reflection",
    13: "crowd",
}

_ORDER = ("frame", "id", "left", "top", "width", "height", "score", "class", "visibility")
_HEADINGS = {
    "frame": "frame frameid framenumber frameno frameindex frameidx",
    "id": "id track trackid objectid objid targetid personid identity",
    "left": "left x x1 xmin xtl",
    "top": "top y y1 ymin ytl",
    "width": "width w",
    "height": "height h",
    "right": "right x2 xmax xbr",
    "bottom": "bottom y2 ymax ybr",
    "centre x": "xc cx xcenter centerx xcentre centrex",
    "centre y": "yc cy ycenter centery ycentre centrey",
    "score": "score conf confidence flag mark consider notignored",
    "class": "class classid classname cls category categoryid label type",
    "visibility": "visibility vis visibilityratio",
}


_KNOWN_HEADINGS = set(" ".join(_HEADINGS.values()).split())

_CHUNK = 50_000


def recognises(head: str) -> bool:
    only_a_header = head.lower().lstrip('#" ').startswith("frame") and "\n" not in head.strip()
    return only_a_header or len(first_row(head)) >= 2


def read(request: ReadRequest) -> ParsedLabels:
    path = request.files[0]
    rows = split_rows(read_text(path), path)
    if not rows.lines:
        return ParsedLabels(Labels(BoxTable.build()))
    columns = read_columns(rows, request.notes)
    frame = columns["frame"]
    from_zero = bool(frame.min() == 0)
    given: dict[str, Any] = {"track": np.maximum(columns["id"], NO_TRACK)}
    class_ids: dict[str, int] = {}
    if "class" in columns and (columns["class"] >= 0).any():
        numbers, indices = np.unique(columns["class"].astype(np.int64), return_inverse=True)
        class_ids, positions = _classes(numbers.tolist(), path, from_zero)
        given["class_index"] = np.array(positions)[indices]
    if "visibility" in columns:
        share = columns["visibility"]
        given["visibility"] = np.where((share >= 0) & (share <= 1), share, np.nan)
    if "score" in columns:
        given |= _seventh_column(columns["score"], given, request)
    box = np.column_stack([columns[name] for name in ("left", "top", "width", "height")])
    box[:, :2] -= 1
    labels = Labels(
        BoxTable.build(frame, box, **given),
        tuple(class_ids) or ("person",),
        class_ids=class_ids,
        size=_sequence_size(path),
    )
    if from_zero:
        return ParsedLabels(labels, offset=1)
    first, last, footage = int(frame.min()), int(frame.max()), request.footage
    if footage and first > 1 and last - first + 1 == footage.frame_count:
        return ParsedLabels(labels, offset=1 - first, ambiguous=True)
    return ParsedLabels(labels)


def _seventh_column(values: Floats, given: dict[str, Any], request: ReadRequest) -> dict[str, Any]:
    """A score in detections; in truth, 0 marks a box to ignore."""
    tracked = (given["track"] != NO_TRACK).any()
    if tracked and (values == -1).all():
        return {}
    only_flags = np.isin(values, (0, 1)).all()
    if request.role == "truth":
        return {"ignore": values == 0} | ({} if only_flags else {"score": values})
    if request.role is None and only_flags and (tracked or "class_index" in given):
        return {"ignore": values == 0}
    return {"score": values}


def _classes(numbers: list[int], path: Path, from_zero: bool) -> tuple[dict[str, int], list[int]]:
    """Each class's number by name, and the position among them of each of `numbers`."""
    # X-AnyLabeling counts both frames and classes from 0, and its classes are not MOT17's.
    own_numbering = from_zero or 0 in numbers
    list_file = path.with_name("classes.txt" if own_numbering else "labels.txt")
    names: dict[int, str] = {}
    if list_file != path and list_file.is_file() and not recognises(read_text(list_file)):
        names = dict(enumerate(read_names(list_file), 0 if own_numbering else 1))
    elif not own_numbering and numbers[-1] <= len(MOT17_CLASSES):
        names = {number: MOT17_CLASSES[number] for number in numbers if number > 0}
    names = dict(sorted(({number: str(number) for number in numbers} | names).items()))
    ids = {name: number for number, name in names.items()}
    position = {name: index for index, name in enumerate(ids)}
    return ids, [position[names[number]] for number in numbers]


def _sequence_size(path: Path) -> tuple[int, int] | None:
    """From the seqinfo.ini of a MOTChallenge folder, which the labels do not depend on."""
    folder = path.resolve().parent
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        settings.read_string(
            read_text((folder.parent if folder.name in ("gt", "det") else folder) / "seqinfo.ini")
        )
        return image_size(settings["Sequence"]["imwidth"], settings["Sequence"]["imheight"])
    except (CrowdviewError, configparser.Error, KeyError, BadValue):
        return None


def read_columns(rows: DelimitedRows, notes: list[str]) -> dict[str, Floats]:
    """Identify the columns by header or position, and check them. The first six always exist."""
    rows = _without_remarks(rows, notes)
    table = rows.table()
    columns = _by_heading(rows.header, table) or _by_position(rows, table)
    columns.setdefault("id", np.full(len(table), -1.0))
    frame, track = columns["frame"], columns["id"]
    label = columns.get("class", track)
    faulty = _not_whole(frame, MAX_FRAME) | (frame < 0)
    faulty |= _not_whole(track, MAX_ID) | _not_whole(label, MAX_ID)
    for name in _ORDER[2:6]:
        faulty |= np.abs(columns[name]) > MAX_PIXELS
    if faulty.any():
        row = int(faulty.argmax())
        with located(rows.path, rows.place(row)):
            frame_number(frame[row].item())
            whole(track[row].item(), "the id")
            whole(label[row].item(), "the class")
            for name in _ORDER[2:6]:
                pixels(columns[name][row].item(), f"the box's {name}")
    return columns


def _word(heading: str) -> str:
    letters = re.sub(r"\(.*\)|\[.*\]|[^a-z0-9]", "", heading[:80].lower())
    return re.sub(r"^(?:bbox|box|bb)", "", letters)


def _without_remarks(rows: DelimitedRows, notes: list[str]) -> DelimitedRows:
    """Drop the columns of text that someone added under headings of their own."""
    known = [_word(cell) in _KNOWN_HEADINGS for cell in rows.header]
    remarks = [position for position in rows.text_columns() if not known[position]]
    if sum(known) < 5 or not remarks:
        return rows
    notes += [f"Left out the column {rows.header[i][:40]!r}." for i in remarks if rows.header[i]]
    return rows.without(remarks)


def _not_whole(values: Floats, limit: int) -> Flags:
    return (values != np.floor(values)) | (np.abs(values) > limit)


def _by_position(rows: DelimitedRows, table: Floats) -> dict[str, Floats]:
    count = table.shape[1]
    with located(rows.path, rows.place(0)):
        if count < 6:
            raise BadValue(f"it has {count} columns, and MOT needs {', '.join(_ORDER[:6])}")
        if count > 10 and rows.separator == "," and not any("." in line for line in rows.lines):
            raise BadValue(f"it has {count} columns, so its commas may also mark decimals")
    # With ten columns, the last three are a position in the world.
    has_classes = count in (8, 9) and not _not_whole(table[:, 7], MAX_ID).any()
    return dict(zip(_ORDER[: 9 if has_classes else 7], table.T, strict=False))


def _by_heading(header: list[str], table: Floats) -> dict[str, Floats] | None:
    if len(header) != table.shape[1]:
        return None
    words = [_word(cell) for cell in header]
    columns = {}
    for name, spellings in _HEADINGS.items():
        # In order of preference: x and y after left and top are world coordinates.
        found = [words.index(word) for word in spellings.split() if word in words]
        if found:
            columns[name] = table[:, min(found, key=lambda i: (words[i] in ("x", "y"), i))]
    for start, size, end, centre in (
        ("left", "width", "right", "centre x"),
        ("top", "height", "bottom", "centre y"),
    ):
        if size not in columns and {start, end} <= columns.keys():
            columns[size] = columns[end] - columns[start]
        if start not in columns and {size, centre} <= columns.keys():
            columns[start] = columns[centre] - columns[size] / 2
    if not {"frame", *_ORDER[2:6]} <= columns.keys():
        return None
    # A heading that we do not know keeps the meaning of its position.
    for position, name in enumerate(_ORDER[: min(len(words), 9 if len(words) < 10 else 7)]):
        if words[position] not in _KNOWN_HEADINGS:
            columns.setdefault(name, table[:, position])
    return columns


def format_rows(table: BoxTable) -> str:
    """Format boxes as ten-column MOT lines. Detections can be written a frame at a time."""
    return "".join(f"{start},-1,-1,-1\n" for start in _seven_columns(table))


def write(export: WriteRequest) -> Iterator[str]:
    """Write nine columns for labels with MOT17's classes and visibility, and otherwise ten."""
    numbers = _class_numbers(export.labels)
    table = export.labels.boxes if numbers else only_people(export.labels)
    table = replace(table, track=distinct_tracks(table))
    for start in range(0, len(table), _CHUNK):
        chunk = table.take(slice(start, start + _CHUNK))
        yield _nine_columns(chunk, numbers) if numbers else format_rows(chunk)


def losses(export: WriteRequest) -> list[str]:
    labels, boxes = export.labels, export.labels.boxes
    found = []
    if not _class_numbers(labels):
        found += class_losses(labels)
        if not np.isnan(boxes.visibility).all():
            found.append("Visibility is left out: it goes only with MOT17's classes.")
    if not np.isnan(boxes.score).all() and boxes.ignore.any():
        found.append("One column holds scores and ignore flags, so ignored boxes get score 0.")
    return found


def _class_numbers(labels: Labels) -> dict[int, int] | None:
    """MOT17's number for each class index in use, or None if nine columns do not suit."""
    if np.isnan(labels.boxes.visibility).all():
        return None
    known = {name: number for number, name in MOT17_CLASSES.items()}
    numbers = {}
    for index, name in zip(np.unique(labels.boxes.class_index), used_classes(labels), strict=True):
        number = int(name) if name.isdecimal() and len(name) < 10 else known.get(name.lower())
        if name in labels.person_classes:
            number = 1
        elif number is None or (labels.person_classes and not 1 < number <= len(known)):
            return None
        numbers[int(index)] = number
    return numbers


def _nine_columns(table: BoxTable, numbers: dict[int, int]) -> str:
    rows = zip(
        _seven_columns(table), table.class_index.tolist(), table.visibility.tolist(), strict=True
    )
    return "".join(
        f"{start},{numbers[index]},{-1 if math.isnan(share) else decimal(share, 6)}\n"
        for start, index, share in rows
    )


def _seven_columns(table: BoxTable) -> Iterator[str]:
    columns = (
        table.frame,
        table.track,
        table.box + np.array([1, 1, 0, 0]),
        table.score,
        table.ignore,
    )
    for frame, track, box, score, ignore in zip(*(c.tolist() for c in columns), strict=True):
        seventh = "0" if ignore else "1" if math.isnan(score) else decimal(score, SCORE_PLACES)
        yield f"{frame},{track},{','.join(map(decimal, box))},{seventh}"
