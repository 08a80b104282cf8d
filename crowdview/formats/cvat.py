"""CVAT 1.1, for video and for images: corners from 0, frames from 0 in the source video."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.core.boxes import interpolate
from crowdview.core.labels import FrameInfo, Labels
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.formats.attributes import as_text, pack
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    box_from_corners,
    corners,
    rows,
    size_losses,
)
from crowdview.formats.documents import (
    DECLARATION,
    located_at,
    read_xml,
    root_tag,
    start_tag,
    text_element,
    text_elements,
)
from crowdview.formats.images import ListedImage, assign_frames
from crowdview.formats.values import (
    MAX_IMPLIED_ROWS,
    BadValue,
    counted,
    decimal,
    flag,
    frame_number,
    image_size,
    located,
    name,
    number,
    pixels,
    whole,
)

_NATIVE = ("track_id", "occluded", "keyframe")


def recognises(head: str) -> bool:
    return root_tag(head) == "annotations"


def read(request: ReadRequest) -> ParsedLabels:
    root, collector = read_xml(request.files[0]), BoxCollector()
    for label in root.iterfind("meta//labels/label"):
        collector.declare(name(label.findtext("name", ""), "a label"))
    is_video = root.find("image") is None
    with located_at(request.files[0], root):
        if not is_video and root.find("track") is not None:
            raise BadValue("it holds both images and tracks; export one task at a time")
        parsed = (_read_tracks if is_video else _read_images)(root, collector, request)
    if turned := sum(bool(_rotation(box)) for box in root.iterfind("*/box")):
        request.notes.append(f"Took the upright outline of {counted(turned, 'rotated box')}.")
    return parsed


def _read_images(root: Element, collector: BoxCollector, request: ReadRequest) -> ParsedLabels:
    path, elements = request.files[0], root.findall("image")
    names_repeat = len({element.get("name") for element in elements}) < len(elements)
    images: list[ListedImage] = []
    for element in elements:
        for box in _boxes(element, collector):
            with located_at(path, box):
                _add(collector, len(images), box, box.get("label"), {})
        with located_at(path, element):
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
    return assign_frames(collector.labels(request.notes), images, request)


def _read_tracks(root: Element, collector: BoxCollector, request: ReadRequest) -> ParsedLabels:
    path, tracks = request.files[0], root.findall("track")
    if len({track.get("task_id") for track in tracks}) > 1:
        raise BadValue("its tracks belong to several videos; export one task at a time")
    is_outside = []
    for track, track_id in zip(tracks, _track_ids(tracks, path), strict=True):
        shared = _attributes(track)
        for box in _boxes(track, collector):
            with located_at(path, box):
                frame = frame_number(box.get("frame")) + 1
                keyframe = flag(box.get("keyframe", "1"), "keyframe")
                _add(collector, frame, box, track.get("label"), shared, track_id, keyframe)
                is_outside.append(flag(box.get("outside"), "outside"))
    labels = collector.labels(request.notes)
    marks, outside = labels.boxes, np.array(is_outside, bool)[labels.boxes.id - 1]
    step, frames = _frames(root)
    with located(path):
        boxes = interpolate_keyframes(marks, outside, step)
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
    return ParsedLabels(labels)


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
        with located_at(path, track):
            ids.append(whole(track.get("id", -1), "the track's id"))
    spare, seen = count(max([0, *ids]) + 1), set()
    for track_id in ids:
        yield next(spare) if track_id < 0 or track_id in seen else track_id
        seen.add(track_id)


def _boxes(parent: Element, collector: BoxCollector) -> Iterator[Element]:
    for child in parent:
        if child.tag == "box":
            yield child
        elif child.tag != "attribute":
            collector.left_out[child.tag] += 1


def _attributes(element: Element) -> dict[str, Any]:
    return {item.get("name", ""): item.text or "" for item in element.findall("attribute")}


def _rotation(box: Element) -> float:
    return math.radians(number(box.get("rotation") or 0, "the rotation") % 180)


def _add(
    collector: BoxCollector,
    frame: int,
    box: Element,
    label: str | None,
    shared: dict[str, Any],
    track: int | None = None,
    keyframe: bool | None = None,
) -> None:
    x, y, width, height = box_from_corners(
        *(pixels(box.get(k), k) for k in ("xtl", "ytl", "xbr", "ybr"))
    )
    if angle := _rotation(box):
        cos, sin = abs(math.cos(angle)), math.sin(angle)
        across, down = width * cos + height * sin, width * sin + height * cos
        x, y, width, height = x + (width - across) / 2, y + (height - down) / 2, across, down
    collector.add(
        frame,
        [x, y, width, height],
        name(label, "the label"),
        shared | _attributes(box),
        occluded=flag(box.get("occluded"), "occluded"),
        track=track,
        keyframe=keyframe,
    )


def write(export: WriteRequest) -> Iterator[str]:
    """Write CVAT's layout for video if there are tracks, and otherwise its layout for images."""
    yield f"{DECLARATION}<annotations>\n  <version>1.1</version>\n"
    yield from _video(export) if _has_tracks(export) else _images(export)
    yield "</annotations>\n"


def losses(export: WriteRequest) -> list[str]:
    if not _has_tracks(export):
        return size_losses(export)
    found = size_losses(export)
    if any(info.name for info in export.labels.frames.values()):
        found.append("Tracks go by frame number, so image names are left out.")
    if export.labels.covered is not None and _task_frames(export) is None:
        found.append("The labelled frames are unevenly spaced, so all will read as labelled.")
    return found


def _has_tracks(export: WriteRequest) -> bool:
    return bool((export.labels.boxes.track != NO_TRACK).any() or len(export.labels.outside))


def _task_frames(export: WriteRequest) -> range | None:
    """Where they are known, and evenly spaced as CVAT needs."""
    if export.labels.covered is None and export.footage is None:
        return None
    frames = np.union1d(np.array(export.frames, np.int64), export.labels.outside.frame)
    steps = np.unique(np.diff(frames)).tolist() or [1]
    return range(frames[0], frames[-1] + 1, steps[0]) if len(steps) == 1 else None


def _video(export: WriteRequest) -> Iterator[str]:
    labels, frames = export.labels, _task_frames(export)
    if frames:
        step, last = frames.step, frames[-1]
        extent = text_elements(
            size=len(frames),
            start_frame=frames[0] - 1,
            stop_frame=last - 1,
            frame_filter=f"step={step}" if step > 1 else "",
        )
    else:
        # CVAT refuses a mark after the end of its video, which may be our last frame.
        known = export.footage.frame_count if export.footage else 0
        step, last = 1, max([known, *export.frames[-1:], *labels.outside.frame[-1:].tolist()])
        extent = text_elements(size=last)
    if size := export.info((export.frames or [1])[0]).size:
        extent += f"<original_size>{text_elements(width=size[0], height=size[1])}</original_size>"
    yield _meta(export, text_elements(mode="interpolation") + extent)
    for track, marks in marked_tracks(labels, step, last):
        yield f"  {start_tag('track', {'id': track, 'label': export.label(marks[0])})}\n"
        for row in marks:
            flags = {key: int(row[key]) for key in ("outside", "keyframe")}
            yield _box(row, {"frame": row["frame"] - 1, **flags})
        yield "  </track>\n"


def _images(export: WriteRequest) -> Iterator[str]:
    yield _meta(export, text_elements(mode="annotation", size=len(export.frames)))
    for frame, info, own in export.by_frame():
        width, height = info.size or (0, 0)
        name = info.name or frame_name(frame)
        image = {"id": frame - 1, "name": name, "width": width, "height": height}
        yield f"  {start_tag('image', image)}\n"
        yield from (_box(row, {"label": export.label(row)}) for row in own)
        yield "  </image>\n"


def _meta(export: WriteRequest, extent: str) -> str:
    keys: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in rows(export.labels.boxes):
        keys[row["class_index"]].update(pack(row, *_NATIVE))
    labels = "".join(
        f"      <label>{text_elements(name=name)}<attributes>"
        f"{''.join(_declared(*pair) for pair in keys[index].items())}</attributes></label>\n"
        for index, name in enumerate(export.labels.classes)
    )
    return f"  <meta><task>\n    {extent}\n    <labels>\n{labels}    </labels>\n  </task></meta>\n"


def _declared(key: str, example: Any) -> str:
    kind, default = ("checkbox", "false") if isinstance(example, bool) else ("text", "")
    fields = text_elements(
        name=key, mutable=True, input_type=kind, default_value=default, values=default
    )
    return f"<attribute>{fields}</attribute>"


def _box(row: Row, own: dict[str, Any]) -> str:
    sides = dict(zip(("xtl", "ytl", "xbr", "ybr"), map(decimal, corners(row)), strict=True))
    start = start_tag("box", own | {"occluded": int(row["occluded"]), **sides, "z_order": 0})
    attributes = "".join(
        text_element("attribute", as_text(value), name=key)
        for key, value in pack(row, *_NATIVE).items()
    )
    return f"    {start}{attributes}</box>\n"


def frame_name(frame: int) -> str:
    """What CVAT calls a frame of a video."""
    return f"frame_{frame - 1:06d}"


def interpolate_keyframes(marks: BoxTable, outside: Flags, step: int) -> BoxTable:
    """Fill in each track's boxes between its marks, linearly, as CVAT does.

    `outside` flags the marks at which a track leaves the view. `step` is the step between frames.
    """
    order = np.lexsort((marks.frame, marks.track))
    before, after = order[:-1], order[1:]
    span = marks.frame[after] - marks.frame[before]
    runs_on = (marks.track[before] == marks.track[after]) & ~outside[before]
    missing = np.where(runs_on, np.maximum((span - 1) // step, 0), 0)
    total = int(missing.sum())
    if total > MAX_IMPLIED_ROWS:
        raise BadValue(f"its keyframes imply more boxes than the limit of {MAX_IMPLIED_ROWS:,}")
    gap = np.repeat(np.arange(len(missing)), missing)
    advance = (np.arange(total) - (np.cumsum(missing) - missing)[gap] + 1) * step
    start = marks.take(before[gap])
    filled = replace(
        start,
        id=len(marks) + 1 + np.arange(total),
        frame=start.frame + advance,
        box=interpolate(start.box, marks.box[after[gap]], advance / span[gap]),
        visible_box=np.full((total, 4), np.nan),
        keyframe=np.zeros(total, bool),
    )
    boxes = BoxTable.concatenate([marks.take(~outside), filled]).in_frame_order()
    boxes.origin[~boxes.keyframe] = Origin.INTERPOLATED
    return boxes


def marked_tracks(labels: Labels, step: int, last: int) -> Iterator[tuple[int, list[Row]]]:
    """Each track's id and rows, with `outside` set so that CVAT shows exactly our boxes."""
    tracks: dict[tuple[int, int, int], list[Row]] = defaultdict(list)
    repeats: Counter[tuple[int, int]] = Counter()
    for table in (labels.boxes, labels.outside):
        for row in rows(table):
            row["outside"] = table is labels.outside
            # A CVAT track has one class, and one row to a frame.
            repeat = repeats[row["track"], row["frame"]]
            repeats[row["track"], row["frame"]] += 1
            if not (row["outside"] and repeat):
                part = row["id"] if row["track"] == NO_TRACK else repeat
                tracks[row["track"], row["class_index"], part].append(row)
    spare, seen = count(max((key[0] for key in tracks), default=0) + 1), {NO_TRACK}
    for (track, _, _), own in sorted(tracks.items()):
        own.sort(key=lambda row: row["frame"])
        yield next(spare) if track in seen else track, list(_closed(own, step, last))
        seen.add(track)


def _closed(track: list[Row], step: int, last: int) -> Iterator[Row]:
    shown = False
    for row, following in zip(track, [*track[1:], None], strict=True):
        next_frame = row["frame"] + step
        ends = not row["outside"] and (following is None or following["frame"] != next_frame)
        yield row | {"keyframe": row["keyframe"] or row["outside"] or ends or not shown}
        if ends and next_frame <= last:
            yield row | {"frame": next_frame, "outside": True, "keyframe": True}
        shown = not ends and not row["outside"]
