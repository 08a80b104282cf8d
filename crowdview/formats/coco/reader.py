"""Reading COCO. Results are a bare list, and borrow images and classes from their truth."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from crowdview.formats.attributes import AREA
from crowdview.formats.classes import CROWD
from crowdview.formats.collector import Collector
from crowdview.formats.draft import Draft, Request
from crowdview.formats.images import ListedImage, described, on_frames
from crowdview.formats.limits import MAX_ID
from crowdview.formats.source import read_json
from crowdview.formats.values import (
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

_KEYS = re.compile(r'"(?:images|annotations|categories|image_id|licenses)"\s*:|^\[\s*\]\s*$')


def recognises(head: str) -> bool:
    return head.startswith(("{", "[")) and bool(_KEYS.search(head))


def read(request: Request) -> Draft:
    path, found = request.files[0], Collector()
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
        found.declare(label)
    positions = {image_id: position for position, image_id in enumerate(images)}
    ids = []
    for index, entry in enumerate(entries, 1):
        with located(path, f"annotation {index}"):
            image_id = _image_id(mapping(entry, "it").get("image_id"))
            if image_id not in images:
                if not is_results:
                    raise BadValue(f'its image, {image_id}, is not under "images"')
                positions[image_id], images[image_id] = len(images), described(entry, "", image_id)
            if not entry.get("bbox") and entry.get("segmentation"):
                found.left_out["mask"] += 1
                continue
            category = whole(entry.get("category_id"), '"category_id"')
            _add(found, positions[image_id], names.setdefault(category, str(category)), entry)
            ids.append(entry.get("id"))
    if any(entry.get("segmentation") and entry.get("bbox") for entry in entries):
        request.notes.append("Segmentations are left out; their boxes are kept.")
    labels = found.labels(request.notes)
    labels = replace(labels, class_ids={label: key for key, label in names.items()})
    if all(type(key) is int and 0 < key < MAX_ID for key in ids) and len(set(ids)) == len(ids):
        kept = np.array(ids, np.int64)[labels.boxes.id - 1]
        labels = replace(labels, boxes=replace(labels.boxes, id=kept))
    draft = on_frames(labels, list(images.values()), request)
    return replace(draft, labels=replace(draft.labels, covered=None)) if is_results else draft


def _image_id(value: Any) -> int | str:
    if isinstance(value, str) and not re.fullmatch(r"0|[1-9][0-9]{0,14}", value):
        return name(value, "the image's id")
    return value if type(value) is int else whole(value, "the image's id")


def _images(records: list[Any], request: Request) -> dict[int | str, ListedImage]:
    images: dict[int | str, ListedImage] = {}
    for index, record in enumerate(records, 1):
        with located(request.files[0], f"image {index}"):
            image_id = _image_id(mapping(record, "it").get("id"))
            if image_id in images:
                raise BadValue(f"another image also has the id {image_id}")
            file_name = name(record.get("file_name") or "", '"file_name"')
            images[image_id] = described(record, file_name, image_id)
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


def _borrowed_categories(entries: list[Any], request: Request) -> dict[int, str]:
    like = request.like
    if like and any(info.image_id is not None for info in like.frames.values()):
        return {key: label for label, key in like.class_ids.items()}
    if any(isinstance(entry, dict) and entry.get("category_id") == 0 for entry in entries):
        return {}
    request.notes.append(f"It names no classes; category {PERSON_ID} is taken as a person.")
    return {PERSON_ID: "person"}


def _add(found: Collector, position: int, label: str, entry: dict[str, Any]) -> None:
    attributes = dict(mapping(entry.get("attributes") or {}, '"attributes"'))
    attributes[CROWD] = flag(entry.get(CROWD), f'"{CROWD}"')
    if entry.get(AREA) is not None:
        attributes[AREA] = number(entry[AREA], f'"{AREA}"')
    if "track_id" in entry:
        attributes["track_id"] = entry["track_id"]
    score = None if entry.get("score") is None else number(entry["score"], '"score"')
    found.add(position, four_pixels(entry.get("bbox"), '"bbox"'), label, attributes, score=score)
