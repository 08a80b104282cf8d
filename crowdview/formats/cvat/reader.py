"""Reading CVAT's tracks, or its images."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from crowdview.core.labels import FrameInfo
from crowdview.formats.collector import Collector, between
from crowdview.formats.cvat.tracks import between_marks, frame_name
from crowdview.formats.draft import Draft, Request
from crowdview.formats.images import ListedImage, on_frames
from crowdview.formats.limits import MAX_IMPLIED_ROWS
from crowdview.formats.markup import at, read_xml, root_tag
from crowdview.formats.values import (
    BadValue,
    counted,
    flag,
    frame_number,
    image_size,
    located,
    name,
    number,
    pixels,
    whole,
)


def recognises(head: str) -> bool:
    return root_tag(head) == "annotations"


def read(request: Request) -> Draft:
    root, found = read_xml(request.files[0]), Collector()
    for label in root.iterfind("meta//labels/label"):
        found.declare(name(label.findtext("name", ""), "a label"))
    is_video = root.find("image") is None
    with at(request.files[0], root):
        if not is_video and root.find("track") is not None:
            raise BadValue("it holds both images and tracks; export one task at a time")
        draft = (_read_tracks if is_video else _read_images)(root, found, request)
    if turned := sum(bool(_rotation(box)) for box in root.iterfind("*/box")):
        request.notes.append(f"Took the upright outline of {counted(turned, 'rotated box')}.")
    return draft


def _read_images(root: Element, found: Collector, request: Request) -> Draft:
    path, elements = request.files[0], root.findall("image")
    names_repeat = len({element.get("name") for element in elements}) < len(elements)
    images: list[ListedImage] = []
    for element in elements:
        for box in _boxes(element, found):
            with at(path, box):
                _add(found, len(images), box, box.get("label"), {})
        with at(path, element):
            index = frame_number(element.get("id"), "the id") if "id" in element.attrib else None
            label = name(element.get("name", ""), "the name")
            if index is not None and label == frame_name(index + 1):
                label = ""
            elif names_repeat and element.get("subset"):
                label = f"{name(element.get('subset'), 'the subset')}/{label}"
            size = image_size(element.get("width"), element.get("height"))
        images.append(
            ListedImage(FrameInfo(label or None, size), None if index is None else index + 1)
        )
    return on_frames(found.labels(request.notes), images, request)


def _read_tracks(root: Element, found: Collector, request: Request) -> Draft:
    path, tracks = request.files[0], root.findall("track")
    if len({track.get("task_id") for track in tracks}) > 1:
        raise BadValue("its tracks belong to several videos; export one task at a time")
    is_outside = []
    for track, track_id in zip(tracks, _track_ids(tracks, path), strict=True):
        shared = _attributes(track)
        for box in _boxes(track, found):
            with at(path, box):
                frame = frame_number(box.get("frame")) + 1
                keyframe = flag(box.get("keyframe", "1"), "keyframe")
                _add(found, frame, box, track.get("label"), shared, track_id, keyframe)
                is_outside.append(flag(box.get("outside"), "outside"))
    labels = found.labels(request.notes)
    marks, outside = labels.boxes, np.array(is_outside, bool)[labels.boxes.id - 1]
    step, frames = _frames(root)
    with located(path):
        boxes = between_marks(marks, outside, step)
    if implied := len(boxes) - int((~outside).sum()):
        request.notes.append(
            f"Filled in {counted(implied, 'box')} between keyframes, as CVAT does."
        )
    if step > 1:
        request.notes.append(f"Only one frame in {step} is labelled.")
    size = (root.findtext(f"meta//original_size/{side}") for side in ("width", "height"))
    labels = replace(
        labels,
        boxes=boxes,
        outside=marks.take(outside),
        covered=None if frames is None else np.union1d(np.array(frames, np.int64), boxes.frame),
        size=image_size(*size),
    )
    return Draft(labels)


def _frames(root: Element) -> tuple[int, range | None]:
    """The step, and the frames that the task has, if it says."""
    start, stop, choice = (
        (root.findtext(f"meta//{key}") or "").strip()
        for key in ("start_frame", "stop_frame", "frame_filter")
    )
    match = re.search(r"step\s*=\s*(\S+)", choice)
    step = max(frame_number(match[1], "the step"), 1) if match else 1
    if not stop:
        return step, None
    first, last = frame_number(start or 0, "start_frame"), frame_number(stop, "stop_frame")
    frames = range(first + 1, last + 2, step)
    if len(frames) > MAX_IMPLIED_ROWS:
        raise BadValue(f"the task has more frames than the limit of {MAX_IMPLIED_ROWS:,}")
    return step, frames


def _track_ids(tracks: list[Element], path: Path) -> Iterator[int]:
    """The file's ids, and new ones where they are missing or repeat."""
    ids = []
    for track in tracks:
        with at(path, track):
            ids.append(whole(track.get("id", -1), "the track's id"))
    spare, seen = count(max([0, *ids]) + 1), set()
    for track_id in ids:
        yield next(spare) if track_id < 0 or track_id in seen else track_id
        seen.add(track_id)


def _boxes(parent: Element, found: Collector) -> Iterator[Element]:
    for child in parent:
        if child.tag == "box":
            yield child
        elif child.tag != "attribute":
            found.left_out[child.tag] += 1


def _attributes(element: Element) -> dict[str, Any]:
    return {item.get("name", ""): item.text or "" for item in element.findall("attribute")}


def _rotation(box: Element) -> float:
    return math.radians(number(box.get("rotation") or 0, "the rotation") % 180)


def _add(
    found: Collector,
    frame: int,
    box: Element,
    label: str | None,
    shared: dict[str, Any],
    track: int | None = None,
    keyframe: bool | None = None,
) -> None:
    x, y, width, height = between(*(pixels(box.get(k), k) for k in ("xtl", "ytl", "xbr", "ybr")))
    if angle := _rotation(box):
        cos, sin = abs(math.cos(angle)), math.sin(angle)
        across, down = width * cos + height * sin, width * sin + height * cos
        x, y, width, height = x + (width - across) / 2, y + (height - down) / 2, across, down
    found.add(
        frame,
        [x, y, width, height],
        name(label, "the label"),
        shared | _attributes(box),
        occluded=flag(box.get("occluded"), "occluded"),
        track=track,
        keyframe=keyframe,
    )
