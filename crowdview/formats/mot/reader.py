"""Reading MOT truth, detections and tracks."""

import configparser
from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.delimited import first_row, split_rows
from crowdview.formats.draft import Draft, Request
from crowdview.formats.mot.columns import MOT17_CLASSES, read_columns
from crowdview.formats.source import read_names, read_text
from crowdview.formats.values import BadValue, image_size


def recognises(head: str) -> bool:
    only_a_header = head.lower().lstrip('#" ').startswith("frame") and "\n" not in head.strip()
    return only_a_header or len(first_row(head)) >= 2


def read(request: Request) -> Draft:
    path = request.files[0]
    rows = split_rows(read_text(path), path)
    if not rows.lines:
        return Draft(Labels(BoxTable.build()))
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
        return Draft(labels, offset=1)
    first, last, footage = int(frame.min()), int(frame.max()), request.footage
    if footage and first > 1 and last - first + 1 == footage.frame_count:
        return Draft(labels, offset=1 - first, ambiguous=True)
    return Draft(labels)


def _seventh_column(values: Floats, given: dict[str, Any], request: Request) -> dict[str, Any]:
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
