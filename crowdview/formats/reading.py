"""Reading labels: recognise, parse, line up the frames, find the people, and say what happened."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.boxes import from_corners, to_corners
from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.base import ParsedLabels, ReadRequest, Role
from crowdview.formats.classes import require_people, with_people
from crowdview.formats.registry import READABLE, recognise
from crowdview.formats.values import MAX_FRAME, counted

if TYPE_CHECKING:
    from crowdview.footage import Footage


@dataclass(frozen=True)
class Imported:
    labels: Labels
    format: str
    notes: tuple[str, ...]
    """What was read, assumed and left out, as sentences."""
    frame_offset: int
    """What was added to the file's frame numbers."""
    ambiguous: bool
    """The frames may not line up with the footage: show the boxes and offer another offset."""

    def __repr__(self) -> str:
        return f"<Imported: {' '.join(self.notes)}>"


def read_labels(
    path: Path | str,
    *,
    footage: "Footage | None" = None,
    person: str | None = None,
    frame_offset: int | None = None,
    role: Role | None = None,
    like: Labels | None = None,
    allow_empty: bool = False,
    need_people: bool = True,
    need_pixels: bool = True,
) -> Imported:
    """Read a label file, or a folder of them, in any known format.

    `frame_offset` is added to the numbers in the file, in place of our own reading of them.
    `role` settles whether MOT's seventh column is a score or an ignore flag.
    `like` is the truth that these detections belong to: images get the frames they have there.
    `allow_empty` accepts a MOT file without rows, from a detector that found nobody.
    `need_people` raises `PersonClassNeeded` unless some class is known to mean a person.
    Without `need_pixels`, YOLO boxes on images of unknown size stay fractions, fit for counting.
    """
    path = Path(path)
    name, files = recognise(path, role)
    request = ReadRequest(path, files, footage, like, role, need_pixels)
    parsed = READABLE[name].read(request)
    if name == "mot" and not len(parsed.labels.boxes) and not allow_empty:
        raise CrowdviewError(f"{path} is empty. Choose a file that holds labels.")
    offset = _offset(parsed, frame_offset, request.notes)
    labels = shifted(_upright(parsed.labels, request.notes), offset, request)
    labels = with_people(labels, person, request)
    if need_people:
        require_people(labels, path)
    misses_footage = footage is not None and _compare(labels, footage, request.notes)
    notes = (_summary(labels, READABLE[name].title), *request.notes)
    ambiguous = frame_offset is None and (parsed.ambiguous or misses_footage)
    return Imported(labels, name, notes, offset, ambiguous)


def track_count(table: BoxTable) -> int:
    return len(np.unique(table.track[table.track != NO_TRACK]))


def checked_offset(offset: int) -> int:
    if abs(offset) > MAX_FRAME:
        raise CrowdviewError(f"The frame offset is past the limit of {MAX_FRAME:,}.")
    return offset


def _offset(parsed: ParsedLabels, given: int | None, notes: list[str]) -> int:
    if parsed.pinned:
        if given:
            notes.append("Its images were found by name, so the frame offset does not apply.")
        return 0
    offset = checked_offset(parsed.offset if given is None else given)
    if offset:
        doubt = "If that is wrong, set --frame-offset." * (parsed.ambiguous and given is None)
        note = (
            f"Frames are shifted by {offset:+}: frame {max(1 - offset, 0)} of the file "
            f"is frame {max(offset, 1)} here."
        )
        notes.append(advised(note, command_line=doubt))
    return offset


def _upright(labels: Labels, notes: list[str]) -> Labels:
    """Repair boxes with a negative side, which come from corners in reverse order."""
    reversed_ = (labels.boxes.box[:, 2:] < 0).any(axis=1)
    if not reversed_.any():
        return labels
    notes.append(f"Turned round {counted(reversed_.sum(), 'box')} with a negative width or height.")
    box = labels.boxes.box.copy()
    box[reversed_] = from_corners(to_corners(box[reversed_]))
    return replace(labels, boxes=replace(labels.boxes, box=box))


def shifted(labels: Labels, offset: int, request: ReadRequest) -> Labels:
    """Add an offset to all frame numbers, leaving out what falls before frame 1."""

    def shift(table: BoxTable) -> BoxTable:
        start = int(np.searchsorted(table.frame, 1 - offset))
        return replace(table, frame=table.frame + offset).take(slice(start, None))

    boxes, covered = shift(labels.boxes), labels.covered
    if early := len(labels.boxes) - len(boxes):
        if not len(boxes):
            raise CrowdviewError(
                f"A frame offset of {offset} puts every box of {request.path} before frame 1."
            )
        request.notes.append(f"Left out {counted(early, 'box')} that fell before frame 1.")
    return replace(
        labels,
        boxes=boxes,
        outside=shift(labels.outside),
        frames={n + offset: info for n, info in labels.frames.items() if n + offset >= 1},
        covered=None if covered is None else covered[covered + offset >= 1] + offset,
    )


def _compare(labels: Labels, footage: "Footage", notes: list[str]) -> bool:
    """Note what does not fit the footage. True if no box lies on it."""
    if labels.size and labels.size != (footage.width, footage.height):
        notes.append(
            f"It was made for {labels.size[0]}x{labels.size[1]} frames, "
            f"but the footage is {footage.width}x{footage.height}."
        )
    late = int((labels.boxes.frame > footage.frame_count).sum())
    if late:
        notes.append(
            f"Kept {counted(late, 'box')} after the footage's last frame, {footage.frame_count}."
        )
    return 0 < late == len(labels.boxes)


def _summary(labels: Labels, title: str) -> str:
    boxes = labels.boxes
    text = f"Read {counted(len(boxes), 'box')} as {title}"
    if len(boxes):
        text += f", on frames {boxes.frame[0]} to {boxes.frame[-1]}"
    if tracks := track_count(boxes):
        text += f", in {counted(tracks, 'track')}"
    if ignored := int(boxes.ignore.sum()):
        text += f"; {ignored:,} to ignore"
    if labels.person_classes and (others := int((~labels.is_person() & ~boxes.ignore).sum())):
        text += f"; {others:,} of other classes than people"
    return text + "."
