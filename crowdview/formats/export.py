"""What a writer is given."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.labels import FrameInfo, Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.values import PIXEL_PLACES, SCORE_PLACES

if TYPE_CHECKING:
    from crowdview.footage import Footage

Row = dict[str, Any]
"""One box as plain Python values, by column name."""

_MAX_EMPTY_FRAMES = 200_000
_CHUNK = 10_000


@dataclass(frozen=True)
class Export:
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
        own = self.labels.frames.get(frame, FrameInfo())
        name, size = own.name, own.size or self.labels.size
        if self.footage and not (name and size):
            if frame <= self.footage.frame_count:
                seen = self.footage.frame_info(frame)
                name, size = name or seen.name, own.size or seen.size or size
            size = size or (self.footage.width, self.footage.height)
        return FrameInfo(name, size, own.image_id)

    def by_frame(self) -> Iterator[tuple[int, FrameInfo, list[Row]]]:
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
    """By the score as files hold it, so that cutting before and after writing agree."""
    return ~(boxes.score.astype(float).round(SCORE_PLACES) < cutoff)


def rows(table: BoxTable) -> Iterator[Row]:
    for start in range(0, len(table), _CHUNK):
        columns = table.take(slice(start, start + _CHUNK)).columns()
        for name in ("box", "visible_box"):
            columns[name] = columns[name].astype(float).round(PIXEL_PLACES)
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            yield dict(zip(columns, values, strict=True))


def corners(row: Row) -> list[float]:
    x, y, width, height = row["box"]
    return [x, y, round(x + width, PIXEL_PLACES), round(y + height, PIXEL_PLACES)]


def distinct_tracks(table: BoxTable) -> Ints:
    """The track column, with a new id for each box that has neither a track nor a score."""
    tracks = table.track.copy()
    loose = (tracks == NO_TRACK) & np.isnan(table.score)
    tracks[loose] = tracks.max(initial=0) + 1 + np.arange(loose.sum())
    return tracks


def stand_in_name(frame: int) -> str:
    """For a frame with no name of its own, as MOTChallenge would call it."""
    return f"{frame:06d}.jpg"


def size_losses(export: Export) -> list[str]:
    if export.footage or all(export.info(frame).size for frame in export.frames):
        return []
    return ["Image sizes are not known, and some tools need them. Give --footage to add them."]
