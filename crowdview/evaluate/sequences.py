"""Folders of sequences: finding their files, and joining them for one overall score."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import FrameInfo, Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate.matching import on_frames, scored_frames
from crowdview.footage import Footage
from crowdview.formats.registry import READABLE, recognise

TRUTH_FILES = ("gt/gt.txt", "gt.txt")
DETECTION_FILES = ("det/det.txt", "det.txt")
_SUFFIXES = {".txt", ".csv", ".xml", ".json", ".odgt", ".crowdview"}


def holds_one_sequence(truth: Path, detections: Path) -> bool:
    """Whether the paths hold one sequence's labels, rather than folders of sequences."""
    if not (truth.is_dir() and detections.is_dir()):
        return True
    if any((truth / name).is_file() for name in TRUTH_FILES):
        return True
    if any(_inside(entry, TRUTH_FILES) for entry in visible_entries(truth)):
        return False
    try:
        name, _ = recognise(truth)
    except CrowdviewError:
        return not find_sequences(truth, TRUTH_FILES)
    shared = find_sequences(truth, TRUTH_FILES).keys() & find_sequences(detections, DETECTION_FILES)
    return READABLE[name].per_image or not shared


def find_sequences(folder: Path, usual_files: Sequence[str]) -> dict[str, Path]:
    """Each sequence's labels by its name: a file NAME.*, or one of `usual_files` under NAME/."""
    found: dict[str, Path] = {}
    for entry in visible_entries(folder):
        if entry.is_file() and entry.suffix.lower() in _SUFFIXES:
            if entry.stem in found:
                raise CrowdviewError(
                    f"Both {found[entry.stem]} and {entry} are named after one sequence. "
                    "Move one of them out of the folder."
                )
            found[entry.stem] = entry
    inside = {
        entry.name: path
        for entry in visible_entries(folder)
        if (path := _inside(entry, usual_files))
    }
    return inside | found


def on_footage(truth: Labels, footage: Footage, *, sizes: bool = False) -> Labels:
    """Name the footage's last frame, so that empty frames at its end count.

    With `sizes`, give every frame its size too, which for images means opening each.
    """
    frames = {footage.frame_count: FrameInfo(), **truth.frames}
    for frame in range(1, footage.frame_count + 1) if sizes else ():
        frames[frame] = replace(frames.get(frame, FrameInfo()), size=footage.frame_info(frame).size)
    return replace(truth, frames=frames)


def join_sequences(
    sequences: Sequence[Sequence[Labels]], frames: range = ALL_FRAMES
) -> list[Labels]:
    """Concatenate sequences in time, for one overall score.

    Each sequence, like the result, is a list of its truth and then its runs.
    """
    parts: list[list[Labels]] = []
    start = 0
    for truth, *runs in sequences:
        scored = [scored_frames(truth, run, frames) for run in runs]
        labelled = np.unique(np.concatenate(scored))
        pieces = zip((truth, *runs), (labelled, *scored), strict=True)
        parts.append([_moved(labels, covered, start) for labels, covered in pieces])
        start += int(labelled.max(initial=0))
    return [_joined(column) for column in zip(*parts, strict=True)]


def _moved(labels: Labels, covered: Ints, start: int) -> Labels:
    boxes = on_frames(labels.people(), covered)
    sizes = {frame: labels.size_of(frame) for frame in _with_size(labels, covered).tolist()}
    return replace(
        labels,
        boxes=replace(boxes, frame=boxes.frame + start),
        covered=covered + start,
        frames={frame + start: FrameInfo(size=size) for frame, size in sizes.items() if size},
    )


def _with_size(labels: Labels, frames: Ints) -> Ints:
    return frames if labels.size else np.intersect1d(frames, list(labels.frames)).astype(np.int64)


def _joined(parts: Sequence[Labels]) -> Labels:
    """Merge labels, renumbering tracks. They hold only scored rows, so every class is a person."""
    classes = tuple(dict.fromkeys(name for part in parts for name in part.classes))
    tables, tracks_so_far = [], 0
    for part in parts:
        boxes = part.boxes
        if (boxes.track == NO_TRACK).all():
            # Otherwise a folder's stills would count as missed in its tracking scores.
            boxes = replace(boxes, track=np.arange(len(boxes)))
        tracks, numbers = np.unique(boxes.track, return_inverse=True)
        track = np.where(boxes.track == NO_TRACK, NO_TRACK, numbers + tracks_so_far)
        tracks_so_far += len(tracks)
        class_index = np.array([classes.index(name) for name in part.classes], np.int32)
        tables.append(replace(boxes, track=track, class_index=class_index[boxes.class_index]))
    boxes = BoxTable.concatenate(tables)
    covered = np.concatenate([part.covered for part in parts if part.covered is not None])
    boxes = replace(boxes, id=np.arange(1, len(boxes) + 1))
    frames = {frame: info for part in parts for frame, info in part.frames.items()}
    return Labels(boxes, classes, frozenset(classes), frames=frames, covered=covered)


def _inside(folder: Path, names: Sequence[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, in order, without hidden files."""
    with file_errors("read", folder):
        return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
