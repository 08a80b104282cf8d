"""What the readers and writers of all formats are given, return and share."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.labels import FrameInfo, Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.attributes import unpack
from crowdview.formats.values import PIXEL_PLACES, SCORE_PLACES

if TYPE_CHECKING:
    from crowdview.footage import Footage

Role = Literal["truth", "detections"]

Row = dict[str, Any]
"""One box as plain Python values, by column name."""

_MAX_EMPTY_FRAMES = 200_000
_CHUNK = 10_000


@dataclass(frozen=True)
class ReadRequest:
    """What a format's reader is given."""

    path: Path
    files: list[Path]
    """One, or many for a format with a file per image."""
    footage: "Footage | None"
    like: Labels | None
    role: Role | None
    need_pixels: bool
    notes: list[str] = field(default_factory=list)
    """Readers add what they assumed and left out."""


@dataclass(frozen=True)
class ParsedLabels:
    """Labels under the file's own frame numbers, before the person class is known."""

    labels: Labels
    offset: int = 0
    """What to add to those numbers, unless the user knows better."""
    ambiguous: bool = False
    """The offset is a guess."""
    pinned: bool = False
    """The frames were found by name, so no offset applies."""


class BoxCollector:
    """Gathers boxes one at a time into `Labels`, for the readers that walk a document."""

    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        """Shapes that are not boxes, by kind."""
        self._classes: dict[str, int] = {}
        self._frames: list[int] = []
        self._boxes: list[Sequence[float]] = []
        self._cells: dict[str, dict[int, Any]] = defaultdict(dict)

    def declare(self, label: str) -> int:
        """Register a class, even if it has no boxes, and return its index."""
        return self._classes.setdefault(label or "unnamed", len(self._classes))

    def add(
        self,
        frame: int,
        box: Sequence[float],
        label: str,
        attributes: Mapping[str, Any],
        **columns: Any,
    ) -> None:
        """Add a box. A column given as None comes from the attributes, or has its default."""
        cells = unpack(attributes) | {k: v for k, v in columns.items() if v is not None}
        cells["class_index"] = self.declare(label)
        for column, value in cells.items():
            self._cells[column][len(self._frames)] = value
        self._frames.append(frame)
        self._boxes.append(box)

    def labels(self, notes: list[str]) -> Labels:
        """Build the labels, and add a note on the shapes that were left out."""
        if self.left_out:
            kinds = ", ".join(f"{kind} ({count:,})" for kind, count in self.left_out.most_common(9))
            notes.append(f"Left out what is not an upright box: {kinds}.")
        # Built on one frame, so that rows keep their places until every column is filled.
        table = BoxTable.build(0, np.array(self._boxes))
        table.frame[:] = self._frames
        for column, cells in self._cells.items():
            getattr(table, column)[list(cells)] = list(cells.values())
        return Labels(table.in_frame_order(), tuple(self._classes) or ("person",))


def box_from_corners(left: float, top: float, right: float, bottom: float) -> list[float]:
    """The box between two opposite corners, in either order."""
    return [min(left, right), min(top, bottom), abs(right - left), abs(bottom - top)]


@dataclass(frozen=True)
class WriteRequest:
    """What a format's writer is given."""

    labels: Labels
    footage: "Footage | None"

    @cached_property
    def frames(self) -> list[int]:
        """The frames to list, empty ones included: other tools take the rest as unlabelled."""
        with_boxes = np.unique(self.labels.boxes.frame)
        if self.labels.covered is not None:
            return np.union1d(self.labels.covered, with_boxes).astype(int).tolist()
        last = max(with_boxes.max(initial=1), self.footage.frame_count if self.footage else 1)
        if self.footage is None and last - len(with_boxes) > _MAX_EMPTY_FRAMES:
            return with_boxes.tolist()
        return list(range(1, last + 1))

    def info(self, frame: int) -> FrameInfo:
        """A frame's image name and size, from the labels or else from the footage."""
        own = self.labels.frames.get(frame, FrameInfo())
        name, size = own.name, own.size or self.labels.size
        if self.footage and not (name and size):
            if frame <= self.footage.frame_count:
                seen = self.footage.frame_info(frame)
                name, size = name or seen.name, own.size or seen.size or size
            size = size or (self.footage.width, self.footage.height)
        return FrameInfo(name, size, own.image_id)

    def by_frame(self) -> Iterator[tuple[int, FrameInfo, list[Row]]]:
        """Yield each listed frame with its information and its boxes."""
        remaining = rows(self.labels.boxes)
        for frame in self.frames:
            span = self.labels.boxes.rows_on(frame)
            yield frame, self.info(frame), [next(remaining) for _ in range(span.start, span.stop)]

    def label(self, row: Row) -> str:
        return self.labels.classes[row["class_index"]]


def from_cutoff(labels: Labels, cutoff: float) -> Labels:
    """Leave out boxes that score under `cutoff` and, if there are tracks, detections on none.

    What remains is a tracker's result as TrackEval takes it. Boxes without a score all stay.
    """
    boxes = labels.boxes
    kept = reaches_cutoff(boxes, cutoff)
    if (boxes.track != NO_TRACK).any():
        kept &= (boxes.track != NO_TRACK) | np.isnan(boxes.score)
    return replace(labels, boxes=boxes.take(kept))


def reaches_cutoff(boxes: BoxTable, cutoff: float) -> Flags:
    """Mask of the boxes that reach the cut-off or have no score.

    Scores are rounded as in files, so that cutting before and after writing agree.
    """
    return ~(boxes.score.astype(float).round(SCORE_PLACES) < cutoff)


def rows(table: BoxTable) -> Iterator[Row]:
    """Yield each box as a dictionary of plain values, with coordinates rounded for writing."""
    for start in range(0, len(table), _CHUNK):
        columns = table.take(slice(start, start + _CHUNK)).columns()
        for name in ("box", "visible_box"):
            columns[name] = columns[name].astype(float).round(PIXEL_PLACES)
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield dict(zip(columns, values, strict=True))


def corners(row: Row) -> list[float]:
    """A row's box as left, top, right and bottom."""
    x, y, width, height = row["box"]
    return [x, y, round(x + width, PIXEL_PLACES), round(y + height, PIXEL_PLACES)]


def distinct_tracks(table: BoxTable) -> Ints:
    """The track column, with a new id for each box that has neither a track nor a score."""
    tracks = table.track.copy()
    loose = (tracks == NO_TRACK) & np.isnan(table.score)
    tracks[loose] = tracks.max(initial=0) + 1 + np.arange(loose.sum())
    return tracks


def default_image_name(frame: int) -> str:
    """The image name for a frame that has none, as MOTChallenge would call it."""
    return f"{frame:06d}.jpg"


def size_losses(export: WriteRequest) -> list[str]:
    """A warning if the size of any image is unknown."""
    if export.footage or all(export.info(frame).size for frame in export.frames):
        return []
    return ["Image sizes are not known, and some tools need them. Give --footage to add them."]
