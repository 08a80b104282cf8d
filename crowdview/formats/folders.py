"""Formats with a file per image. A list beside the files says which frame each one is."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from crowdview.core.errors import CrowdviewError, already_exists, file_errors
from crowdview.core.labels import FrameInfo
from crowdview.formats.collector import Collector
from crowdview.formats.draft import Draft, Request
from crowdview.formats.export import Export, Row, stand_in_name
from crowdview.formats.images import ListedImage, base_name, on_frames, stem
from crowdview.formats.source import read_head, read_json
from crowdview.formats.values import counted, frame_number, image_size, located, mapping, name

FRAME_LIST = "crowdview.frames"

_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f\ud800-\udfff]|^[.\s]')
_MAX_STEM_BYTES = 200


def read_each(
    request: Request,
    belongs: Callable[[Path, str], bool],
    read_file: Callable[[Path, int, Collector], FrameInfo],
    found: Collector,
) -> Draft:
    """`belongs` is given a file and its start. `read_file` adds its boxes under a position."""
    listed = frame_list(request.files[0].parent)
    images: list[ListedImage] = []
    strays = []
    for file in request.files:
        if file != request.path and file.name not in listed and not belongs(file, read_head(file)):
            strays.append(file.name)
            continue
        info = read_file(file, len(images), found)
        # The name inside a file goes stale when image and file are renamed together.
        if not info.name or stem(info.name) != stem(file.stem):
            info = replace(info, name=file.stem)
        images.append(listed.get(file.name, ListedImage(info)))
    if strays:
        request.notes.append(
            f"Passed over {counted(len(strays), 'file')} without labels, such as {strays[0]}."
        )
    return on_frames(found.labels(request.notes), images, request)


def frame_list(folder: Path) -> dict[str, ListedImage]:
    """By file name. Empty unless we wrote the folder."""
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


def files_for(
    export: Export, suffix: str, text: Callable[[int, FrameInfo, list[Row]], str]
) -> Iterator[tuple[str, str]]:
    """The name and the text of each frame's file, and of the list."""
    listed = {}
    taken = {"classes"}
    for frame, info, rows in export.by_frame():
        safe = _UNSAFE.sub("_", stem(info.name or stand_in_name(frame)))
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
    return base_name(info.name or stand_in_name(frame))


def write_folder(path: Path, files: Iterable[tuple[str, str]], *, replace: bool) -> None:
    """All or nothing. Of what is there, only same-named files and our last export are replaced."""
    with file_errors("write", path):
        if path.exists() and not path.is_dir():
            raise CrowdviewError(f"{path} is a file, and this format needs a folder.")
        occupied = path.is_dir() and any(path.iterdir())
        if occupied and not replace:
            raise already_exists(path)
        target = path.resolve()
        beside = target if target.is_dir() else target.parent
        with tempfile.TemporaryDirectory(dir=beside, prefix=".crowdview-") as scratch:
            new = Path(scratch, "new")
            new.mkdir()
            for file, text in files:
                (new / file).write_text(text, "utf-8", newline="\n")
            if target.is_dir():
                _merge(new, target)
            else:
                new.rename(target)


def _merge(new: Path, target: Path) -> None:
    incoming = {file.name for file in new.iterdir()}
    earlier = {file for file in frame_list(target) if file.endswith((".xml", ".txt", ".json"))}
    outgoing = [file for file in target.iterdir() if file.name in incoming or file.name in earlier]
    if folder := next(filter(Path.is_dir, outgoing), None):
        raise CrowdviewError(f"{folder} is a folder, and the export needs its name. Move it.")
    # Not under the scratch folder, so that the old files outlive a failure to put them back.
    old = Path(tempfile.mkdtemp(dir=target, prefix=".crowdview-old-"))
    moves = [(file, old / file.name) for file in outgoing]
    moves += [(new / file, target / file) for file in sorted(incoming)]
    done = []
    try:
        for source, destination in moves:
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        old.rmdir()
        raise
    shutil.rmtree(old)
