"""Labels that are kept by image: giving each image its frame, and folders with a file per image."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo, Labels
from crowdview.footage.opening import IMAGE_SUFFIXES, natural_key
from crowdview.formats.base import (
    BoxCollector,
    ParsedLabels,
    ReadRequest,
    Row,
    WriteRequest,
    default_image_name,
)
from crowdview.formats.documents import read_head, read_json
from crowdview.formats.values import (
    MAX_FRAME,
    counted,
    frame_number,
    image_size,
    located,
    mapping,
    name,
)

FRAME_KEY = "crowdview_frame"
"""Our addition to an image's record in JSON, so that it reads back to the same frame."""

Frames = dict[int, int]
"""The frame for each position in a list of images."""

FRAME_LIST = "crowdview.frames"

_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f\ud800-\udfff]|^[.\s]')
_MAX_STEM_BYTES = 200


@dataclass(frozen=True)
class ListedImage:
    """An image as a label file lists it."""

    info: FrameInfo
    frame: int | None = None
    """Where the file itself says so."""


def listed_image(
    record: Mapping[str, Any], name: str, image_id: int | str | None = None
) -> ListedImage:
    """Parse an image's record in JSON."""
    frame = frame_number(record[FRAME_KEY]) if FRAME_KEY in record else None
    is_stand_in = frame is not None and stem(name) == stem(default_image_name(frame))
    size = image_size(record.get("width"), record.get("height"))
    return ListedImage(FrameInfo(None if is_stand_in else name or None, size, image_id), frame)


def base_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]


def stem(name: str) -> str:
    """An image's name without its folders and its image suffix."""
    start, dot, end = base_name(name).rpartition(".")
    return start if dot + end.lower() in IMAGE_SUFFIXES else base_name(name)


def assign_frames(
    labels: Labels, images: Sequence[ListedImage], request: ReadRequest
) -> ParsedLabels:
    """Replace the frame column, which holds positions in `images`, with frame numbers.

    Images are looked up in the footage or the truth. Failing that, their names give the numbers.
    """
    frames = _found_elsewhere(images, request)
    parsed = ParsedLabels(labels, pinned=True)
    if not frames and images:
        frames, guessed = _numbered(images, request)
        parsed = ParsedLabels(labels, offset=int(min(frames.values()) == 0), ambiguous=guessed)
    numbers = np.array([frames.get(i, -1) for i in range(len(images))], np.int64)
    boxes = replace(labels.boxes, frame=numbers[labels.boxes.frame])
    if strays := len(images) - len(frames):
        example = images[int(numbers.argmin())].info
        request.notes.append(
            f"Left out {counted((boxes.frame < 0).sum(), 'box')} on {counted(strays, 'image')} "
            f"not found in the footage or the truth, such as {example.name or example.image_id}."
        )
    # A detector often lists only the images in which it found something.
    partial = request.role == "detections" or request.like is not None
    lists_all = not partial or all(image.frame for image in images)
    labels = replace(
        labels,
        boxes=boxes.take(boxes.frame >= 0).in_frame_order(),
        frames={frame: images[position].info for position, frame in frames.items()},
        covered=np.sort(numbers[numbers >= 0]) if lists_all else None,
    )
    return replace(parsed, labels=labels)


def _found_elsewhere(images: Sequence[ListedImage], request: ReadRequest) -> Frames:
    """Frames taken from the footage or the truth. Empty if neither names its frames."""
    footage, like = request.footage, request.like
    if like and not any(image.info.name for image in images):
        ids = {str(i.image_id): n for n, i in like.frames.items() if i.image_id is not None}
        if ids and not any(image.frame for image in images):
            wanted = (str(image.info.image_id) for image in images)
            found = {position: ids[key] for position, key in enumerate(wanted) if key in ids}
            return found if found or not images else _nothing_found(images, request)
    if not any(image.info.name or isinstance(image.info.image_id, str) for image in images):
        return {}
    if footage and footage.frame_info(1).name:
        known = {n: footage.frame_info(n) for n in range(1, footage.frame_count + 1)}
        found = _by_name(images, known)
        if not found and len(images) == footage.frame_count:
            request.notes.append("Its images have other names than the footage's.")
            return {}
    elif like and any(info.name for info in like.frames.values()):
        found = _by_name(images, like.frames)
        if found and like.covered is None:
            found |= _unlisted(images, found, like)
    else:
        return {}
    if found or _stated(images) or _numbers_in_names(images, any_prefix=False):
        return found
    return _nothing_found(images, request)


def _nothing_found(images: Sequence[ListedImage], request: ReadRequest) -> Frames:
    raise CrowdviewError(
        f"None of the images in {request.path}, such as "
        f"{images[0].info.name or images[0].info.image_id}, is in the footage or the truth. "
        "Check that they belong together."
    )


def _by_name(images: Sequence[ListedImage], known: Mapping[int, FrameInfo]) -> Frames:
    """By ever looser forms of the name, wherever a form is unique on both sides."""
    theirs = {frame: info.name for frame, info in known.items() if info.name}
    ours = {i: image.info.name or str(image.info.image_id) for i, image in enumerate(images)}
    found: Frames = {}
    forms: list[Callable[[str], str]] = [str, base_name, stem, lambda name: stem(name).casefold()]
    for form in forms:
        frames = _unique(theirs, form)
        for key, position in _unique(ours, form).items():
            if key in frames:
                found[position] = frames[key]
                del ours[position], theirs[frames[key]]
    return found


def _unique(names: Mapping[int, str], form: Callable[[str], str]) -> dict[str, int]:
    keys = {owner: form(name) for owner, name in names.items()}
    counts = Counter(keys.values())
    return {key: owner for owner, key in keys.items() if counts[key] == 1}


def _unlisted(images: Sequence[ListedImage], found: Frames, like: Labels) -> Frames:
    """Frames for images that the truth omits because nobody is in them, as YOLO does."""
    rest = [position for position in range(len(images)) if position not in found]
    numbers = _numbers_in_names(images, any_prefix=True)
    if numbers and len(shifts := {found[i] - numbers[i] for i in found}) == 1:
        frames = {position: numbers[position] + min(shifts) for position in rest}
        if all(frame >= 1 and frame not in like.frames for frame in frames.values()):
            return frames
    return {position: frame for frame, position in enumerate(rest, max(like.frames) + 1)}


def _numbered(images: Sequence[ListedImage], request: ReadRequest) -> tuple[Frames, bool]:
    """Frames from the file alone, and whether they are a guess."""
    if stated := _stated(images):
        return stated, False
    footage = request.footage
    is_video = footage is not None and not footage.frame_info(1).name
    if numbers := _numbers_in_names(images, any_prefix=is_video):
        first, last = min(numbers.values()), max(numbers.values())
        fills_footage = footage is not None and len(numbers) == footage.frame_count
        if not fills_footage or last <= len(numbers):
            request.notes.append("The number in an image's name or id is taken as its frame.")
            return numbers, first > 0 and last != len(numbers)
    keys = [natural_key(image.info.name or str(image.info.image_id)) for image in images]
    order = sorted(range(len(images)), key=keys.__getitem__)
    if len(images) > 1:
        request.notes.append("Its images are taken as frames in the order of their names.")
    return {position: frame for frame, position in enumerate(order, 1)}, footage is not None


def _stated(images: Sequence[ListedImage]) -> Frames | None:
    frames = {i: image.frame for i, image in enumerate(images) if image.frame is not None}
    return frames if len(set(frames.values())) == len(images) else None


def _numbers_in_names(images: Sequence[ListedImage], *, any_prefix: bool) -> Frames | None:
    """For names such as 000012 or frame_12. A camera's IMG_4501 is no frame number."""
    numbers, prefixes = {}, set()
    for position, image in enumerate(images):
        text = stem(image.info.name or str(image.info.image_id))
        prefix = text.rstrip("0123456789")
        digits = text[len(prefix) :]
        if not 0 < len(digits) < 20 or int(digits) > MAX_FRAME:
            return None
        numbers[position] = int(digits)
        prefixes.add(prefix)
    if len(prefixes) != 1 or len(set(numbers.values())) != len(images):
        return None
    return numbers if any_prefix or re.search(r"(?i)^$|frame[ _-]?$", prefixes.pop()) else None


def read_image_files(
    request: ReadRequest,
    belongs: Callable[[Path, str], bool],
    read_file: Callable[[Path, int, BoxCollector], FrameInfo],
    collector: BoxCollector,
) -> ParsedLabels:
    """Read a format with one label file for each image.

    `belongs` is given a file and its start, and says whether it holds labels. `read_file` adds a
    file's boxes to the collector, under the image's position.
    """
    listed = frame_list(request.files[0].parent)
    images: list[ListedImage] = []
    strays = []
    for file in request.files:
        if file != request.path and file.name not in listed and not belongs(file, read_head(file)):
            strays.append(file.name)
            continue
        info = read_file(file, len(images), collector)
        # The name inside a file goes stale when image and file are renamed together.
        if not info.name or stem(info.name) != stem(file.stem):
            info = replace(info, name=file.stem)
        images.append(listed.get(file.name, ListedImage(info)))
    if strays:
        request.notes.append(
            f"Passed over {counted(len(strays), 'file')} without labels, such as {strays[0]}."
        )
    return assign_frames(collector.labels(request.notes), images, request)


def frame_list(folder: Path) -> dict[str, ListedImage]:
    """Read the list that gives each label file its frame. Empty unless we wrote the folder."""
    path = folder / FRAME_LIST
    if not path.is_file():
        return {}
    images = {}
    with located(path):
        for file, entry in mapping(read_json(path), "the list").items():
            size = image_size(mapping(entry, file).get("width"), entry.get("height"))
            info = FrameInfo(name(entry.get("name") or "", "the name") or None, size)
            images[file] = ListedImage(info, frame_number(entry.get("frame")))
    return images


def write_image_files(
    export: WriteRequest, suffix: str, text: Callable[[int, FrameInfo, list[Row]], str]
) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each frame's label file, and then of the frame list."""
    listed = {}
    taken = {"classes"}
    for frame, info, rows in export.by_frame():
        safe = _UNSAFE.sub("_", stem(info.name or default_image_name(frame)))
        safe = safe.encode()[:_MAX_STEM_BYTES].decode(errors="ignore") or "_"
        while safe.casefold() in taken:
            safe += f"_{frame}"
        taken.add(safe.casefold())
        width, height = info.size or (None, None)
        listed[safe + suffix] = {
            "frame": frame,
            "name": info.name,
            "width": width,
            "height": height,
        }
        yield safe + suffix, text(frame, info, rows)
    yield FRAME_LIST, json.dumps(listed, indent=1) + "\n"


def image_file(frame: int, info: FrameInfo) -> str:
    return base_name(info.name or default_image_name(frame))
