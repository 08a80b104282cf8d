"""Writing labels, all or nothing, and saying beforehand what a format would lose."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.errors import CrowdviewError, already_exists, file_errors, prefixed
from crowdview.core.files import (
    atomic_output,
    copy_permissions,
    hidden_folder,
    real_path,
    scratch_folder,
)
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK
from crowdview.formats.attributes import AREA
from crowdview.formats.base import WriteRequest
from crowdview.formats.images import frame_list
from crowdview.formats.registry import FORMATS, Format

if TYPE_CHECKING:
    from crowdview.footage import Footage
    from crowdview.footage.guard import OutputGuard
if TYPE_CHECKING:
    from crowdview.footage import Footage


def writable(name: str) -> Format:
    """The writable format of that name."""
    if name not in FORMATS:
        raise CrowdviewError(f"There is no format '{name}'. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


def write_labels(
    labels: Labels,
    path: Path | str,
    format: str,
    *,
    footage: "Footage | None" = None,
    replace: bool = False,
    guard: "OutputGuard | None" = None,
) -> None:
    """Write a file, or a folder for a format with a file per image.

    `footage` supplies the image names and sizes that the labels lack. It is never replaced, nor
    is anything else that `guard` protects.
    """
    from crowdview.footage.guard import OutputGuard

    entry, export, path = writable(format), WriteRequest(labels, footage), Path(path)
    guard = guard or OutputGuard([footage.path] if footage else [])
    guard.check(path)
    if entry.write_folder:
        _write_folder(path, entry.write_folder(export), replace, guard)
    elif entry.write:
        with (
            atomic_output(path, replace=replace) as scratch,
            scratch.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.writelines(entry.write(export))


def _write_folder(
    path: Path, files: Iterable[tuple[str, str]], replace: bool, guard: "OutputGuard"
) -> None:
    """All or nothing. Of what is there, only same-named files and our last export are replaced."""
    with file_errors("write", path):
        if path.exists() and not path.is_dir():
            raise CrowdviewError(f"{path} is a file, and this format needs a folder.")
        occupied = path.is_dir() and any(path.iterdir())
        if occupied and not replace:
            raise already_exists(path)
        target = real_path(path)
        beside = target if target.is_dir() else target.parent
        with scratch_folder(beside) as scratch:
            new = scratch / "new"
            new.mkdir()
            for file, text in files:
                (new / file).write_text(text, "utf-8", newline="\n")
            if target.is_dir():
                _merge(new, target, guard)
            else:
                new.rename(target)


def _merge(new: Path, target: Path, guard: "OutputGuard") -> None:
    incoming = {file.name for file in new.iterdir()}
    earlier = {file for file in frame_list(target) if file.endswith((".xml", ".txt", ".json"))}
    outgoing = [file for file in target.iterdir() if file.name in incoming or file.name in earlier]
    if folder := next(filter(Path.is_dir, outgoing), None):
        raise CrowdviewError(f"{folder} is a folder, and the export needs its name. Move it.")
    for file in outgoing:
        guard.check(file)
        if file.name in incoming:
            copy_permissions(file, new / file.name)
    # Not under the scratch folder, so that the old files outlive a failure to put them back.
    old = hidden_folder(target, ".crowdview-old-")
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


def _skips_frames(labels: Labels) -> bool:
    covered = labels.covered
    return covered is not None and len(covered) > 0 and covered[-1] != len(covered)


_HAS: dict[str, Callable[[Labels], object]] = {
    "tracks": lambda labels: (labels.boxes.track != NO_TRACK).any(),
    "visibility": lambda labels: not np.isnan(labels.boxes.visibility).all(),
    "ignore flags": lambda labels: labels.boxes.ignore.any(),
    "ignore regions": lambda labels: labels.boxes.region.any(),
    "occluded flags": lambda labels: labels.boxes.occluded.any(),
    "visible boxes": lambda labels: not np.isnan(labels.boxes.visible_box).all(),
    "keyframes": lambda labels: not labels.boxes.keyframe.all(),
    "outside marks": lambda labels: len(labels.outside),
    "attributes": lambda labels: any(a and a.keys() - {AREA} for a in labels.boxes.attributes),
    "image names": lambda labels: any(info.name for info in labels.frames.values()),
    "unlabelled frames": _skips_frames,
}


def export_losses(labels: Labels, format: str, *, footage: "Footage | None" = None) -> list[str]:
    """Describe, in sentences, what writing the labels in this format would lose."""
    entry = writable(format)
    lacking = [what for what in entry.lacks if _HAS[what](labels)]
    found = [f"{entry.title} cannot hold {', '.join(lacking)}."] if lacking else []
    return found + [
        prefixed(f"{entry.title}: ", loss) for loss in entry.losses(WriteRequest(labels, footage))
    ]
