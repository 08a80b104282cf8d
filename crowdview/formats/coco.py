"""COCO instances and results: x, y, width and height from 0, on images known by id."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from crowdview.core.labels import Labels
from crowdview.formats.attributes import AREA, CROWD, is_marked, pack
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    default_image_name,
    rows,
    size_losses,
)
from crowdview.formats.classes import used_classes
from crowdview.formats.documents import read_json
from crowdview.formats.images import FRAME_KEY, ListedImage, assign_frames, listed_image
from crowdview.formats.values import (
    MAX_ID,
    BadValue,
    flag,
    four_pixels,
    listing,
    located,
    mapping,
    name,
    number,
    whole,
)

PERSON_ID = 1
_CITYPERSONS_KEYS = {"ignore": "ignore", "vis_ratio": "visibility", "vis_bbox": "visible_box"}

_KEYS = re.compile(r'"(?:images|annotations|categories|image_id|licenses)"\s*:|^\[\s*\]\s*$')


def recognises(head: str) -> bool:
    return head.startswith(("{", "[")) and bool(_KEYS.search(head))


def read(request: ReadRequest) -> ParsedLabels:
    """Read instances, or results: a bare list that borrows images and classes from its truth."""
    path, collector = request.files[0], BoxCollector()
    document = read_json(path)
    with located(path):
        if isinstance(document, list):
            document = {"annotations": document}
        is_results = "images" not in mapping(document, "the file")
        entries = listing(document.get("annotations", None if is_results else []), '"annotations"')
        images = _images(listing(document.get("images", []), '"images"'), request)
        names = _categories(listing(document.get("categories", []), '"categories"'))
    names = names or _borrowed_categories(entries, request)
    for label in names.values():
        collector.declare(label)
    positions = {image_id: position for position, image_id in enumerate(images)}
    ids = []
    for index, entry in enumerate(entries, 1):
        with located(path, f"annotation {index}"):
            image_id = _image_id(mapping(entry, "it").get("image_id"))
            if image_id not in images:
                if not is_results:
                    raise BadValue(f'its image, {image_id}, is not under "images"')
                positions[image_id], images[image_id] = (
                    len(images),
                    listed_image(entry, "", image_id),
                )
            if not entry.get("bbox") and entry.get("segmentation"):
                collector.left_out["mask"] += 1
                continue
            category = whole(entry.get("category_id"), '"category_id"')
            _add(collector, positions[image_id], names.setdefault(category, str(category)), entry)
            ids.append(entry.get("id"))
    if any(entry.get("segmentation") and entry.get("bbox") for entry in entries):
        request.notes.append("Segmentations are left out; their boxes are kept.")
    labels = collector.labels(request.notes)
    labels = replace(labels, class_ids={label: key for key, label in names.items()})
    if all(type(key) is int and 0 < key < MAX_ID for key in ids) and len(set(ids)) == len(ids):
        kept = np.array(ids, np.int64)[labels.boxes.id - 1]
        labels = replace(labels, boxes=replace(labels.boxes, id=kept))
    parsed = assign_frames(labels, list(images.values()), request)
    return replace(parsed, labels=replace(parsed.labels, covered=None)) if is_results else parsed


def _image_id(value: Any) -> int | str:
    if isinstance(value, str) and not re.fullmatch(r"0|[1-9][0-9]{0,14}", value):
        return name(value, "the image's id")
    return value if type(value) is int else whole(value, "the image's id")


def _images(records: list[Any], request: ReadRequest) -> dict[int | str, ListedImage]:
    images: dict[int | str, ListedImage] = {}
    for index, record in enumerate(records, 1):
        with located(request.files[0], f"image {index}"):
            image_id = _image_id(mapping(record, "it").get("id"))
            if image_id in images:
                raise BadValue(f"another image also has the id {image_id}")
            file_name = name(record.get("file_name") or record.get("im_name") or "", '"file_name"')
            images[image_id] = listed_image(record, file_name, image_id)
    return images


def _categories(records: list[Any]) -> dict[int, str]:
    ids: dict[str, int] = {}
    for record in records:
        key = whole(mapping(record, "a category").get("id"), "a category's id")
        label = name(record.get("name"), "a category's name") or str(key)
        if label in ids:
            # Roboflow repeats a name as an unused first category. The later id keeps the name.
            ids = {f"{n} ({i})" if n == label else n: i for n, i in ids.items()}
        ids[label] = key
    return {key: label for label, key in ids.items()}


def _borrowed_categories(entries: list[Any], request: ReadRequest) -> dict[int, str]:
    like = request.like
    if like and any(info.image_id is not None for info in like.frames.values()):
        return {key: label for label, key in like.class_ids.items()}
    if any(isinstance(entry, dict) and entry.get("category_id") == 0 for entry in entries):
        return {}
    request.notes.append(f"It names no classes; category {PERSON_ID} is taken as a person.")
    return {PERSON_ID: "person"}


def _add(collector: BoxCollector, position: int, label: str, entry: dict[str, Any]) -> None:
    attributes = dict(mapping(entry.get("attributes") or {}, '"attributes"'))
    attributes[CROWD] = flag(entry.get(CROWD), f'"{CROWD}"')
    if entry.get(AREA) is not None:
        attributes[AREA] = number(entry[AREA], f'"{AREA}"')
    if "vis_ratio" in entry:
        # CityPersons. COCO's own tools pay no heed to an "ignore" key.
        attributes |= {ours: entry[key] for key, ours in _CITYPERSONS_KEYS.items() if key in entry}
    if "track_id" in entry:
        attributes["track_id"] = entry["track_id"]
    score = None if entry.get("score") is None else number(entry["score"], '"score"')
    collector.add(
        position, four_pixels(entry.get("bbox"), '"bbox"'), label, attributes, score=score
    )


def write(export: WriteRequest) -> Iterator[str]:
    """Write a list of results for plain detections, and instances for everything else."""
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


def losses(export: WriteRequest) -> list[str]:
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


def _image_ids(export: WriteRequest) -> dict[int, Any]:
    known = {frame: info.image_id for frame, info in export.labels.frames.items()}
    is_results = _is_results(export.labels)
    frames = np.unique(export.labels.boxes.frame).tolist() if is_results else export.frames
    keeps_ids = all(known.get(frame) is not None for frame in frames)
    return {frame: known[frame] if keeps_ids else frame for frame in frames}


def _image(export: WriteRequest, frame: int, image_id: int | str) -> dict[str, Any]:
    info = export.info(frame)
    width, height = info.size or (0, 0)
    file_name = info.name or default_image_name(frame)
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
