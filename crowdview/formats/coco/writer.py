"""Writing COCO: a list of results for plain detections, and instances for everything else."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from crowdview.core.labels import Labels
from crowdview.formats.attributes import AREA, is_marked, pack
from crowdview.formats.classes import CROWD, used_classes
from crowdview.formats.coco.reader import PERSON_ID
from crowdview.formats.export import Export, Row, rows, size_losses, stand_in_name
from crowdview.formats.images import FRAME_KEY


def write(export: Export) -> Iterator[str]:
    labels = export.labels
    categories = _category_ids(labels)
    image_ids = _image_ids(export)
    first_id = 1 - labels.boxes.id.min(initial=1)
    entries = (
        (row, _entry(row, image_ids[row["frame"]], categories[row["class_index"]]))
        for row in rows(labels.boxes)
    )
    if _is_results(labels):
        yield from _array(
            entry if row["frame"] == entry["image_id"] else entry | {FRAME_KEY: row["frame"]}
            for row, entry in entries
        )
        yield "\n"
        return
    yield '{"info": {}, "licenses": [],\n"categories": '
    yield from _array(
        {"id": key, "name": label, "supercategory": ""}
        for key, label in zip(categories, labels.classes, strict=True)
    )
    yield ',\n"images": '
    yield from _array(_image(export, frame, image_id) for frame, image_id in image_ids.items())
    yield ',\n"annotations": '
    yield from _array(
        {"id": row["id"] + int(first_id), **entry, **_instance_fields(row)}
        for row, entry in entries
    )
    yield "}\n"


def losses(export: Export) -> list[str]:
    labels = export.labels
    if not _is_results(labels):
        return size_losses(export)
    if set(used_classes(labels)) <= labels.person_classes:
        return []
    return ["Detections are written as a list of results, with class numbers but no names."]


def _is_results(labels: Labels) -> bool:
    named = any(info.name for info in labels.frames.values())
    return len(labels.boxes) > 0 and not np.isnan(labels.boxes.score).any() and not named


def _category_ids(labels: Labels) -> list[int]:
    """Those of the COCO file that they came from. Otherwise a person is 1, as in COCO itself."""
    from_coco = any(info.image_id is not None for info in labels.frames.values())
    ids = dict(labels.class_ids) if from_coco else {}
    people = [label for label in labels.classes if label in labels.person_classes]
    if not ids:
        ids = dict.fromkeys(people if _is_results(labels) else people[:1], PERSON_ID)
    spare = max(ids.values(), default=0)
    for label in labels.classes:
        if label not in ids:
            ids[label] = spare = spare + 1
    return [ids[label] for label in labels.classes]


def _image_ids(export: Export) -> dict[int, Any]:
    known = {frame: info.image_id for frame, info in export.labels.frames.items()}
    is_results = _is_results(export.labels)
    frames = np.unique(export.labels.boxes.frame).tolist() if is_results else export.frames
    keeps_ids = all(known.get(frame) is not None for frame in frames)
    return {frame: known[frame] if keeps_ids else frame for frame in frames}


def _image(export: Export, frame: int, image_id: int | str) -> dict[str, Any]:
    info = export.info(frame)
    width, height = info.size or (0, 0)
    file_name = info.name or stand_in_name(frame)
    return {
        "id": image_id,
        "file_name": file_name,
        "width": width,
        "height": height,
        FRAME_KEY: frame,
    }


def _entry(row: Row, image_id: int | str, category: int) -> dict[str, Any]:
    entry = {"image_id": image_id, "category_id": category, "bbox": row["box"]}
    attributes = pack(row, CROWD)
    if "score" in attributes:
        entry["score"] = attributes.pop("score")
    return entry | {"attributes": attributes} if attributes else entry


def _instance_fields(row: Row) -> dict[str, Any]:
    area = (row["attributes"] or {}).get(AREA)
    return {
        AREA: area if isinstance(area, float) else row["box"][2] * row["box"][3],
        CROWD: int(is_marked(row, CROWD)),
        "segmentation": [],
    }


def _array(items: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, item in enumerate(items):
        yield (",\n" if index else "\n") + json.dumps(item)
    yield "\n]"
