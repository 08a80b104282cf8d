"""What a label file holds, whatever its format, and which frames it covers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.table import BoxTable


@dataclass(frozen=True)
class FrameInfo:
    """What is known of one frame besides its pixels."""

    name: str | None = None
    size: tuple[int, int] | None = None
    """Width, height."""
    image_id: int | str | None = None
    """What a COCO file calls it, which is how COCO results refer to it."""


@dataclass(frozen=True, eq=False)
class Labels:
    """Truth or detections for one footage."""

    boxes: BoxTable
    classes: tuple[str, ...] = ("person",)
    person_classes: frozenset[str] = frozenset({"person"})
    outside: BoxTable = field(default_factory=BoxTable.build)
    """Marks where a track leaves the picture. They have coordinates but are not boxes."""
    frames: Mapping[int, FrameInfo] = field(default_factory=dict)
    covered: Ints | None = None
    """The sorted frames that were labelled or analysed, even if empty. None means all of them."""
    class_ids: Mapping[str, int] = field(default_factory=dict)
    """The numbers that the file gave its classes, by name."""
    size: tuple[int, int] | None = None
    """Width and height of the frames that have no size in `frames`."""

    def is_person(self) -> Flags:
        """For each box, whether its class means a person."""
        indices = [i for i, name in enumerate(self.classes) if name in self.person_classes]
        return np.isin(self.boxes.class_index, indices)

    def size_of(self, frame: int) -> tuple[int, int] | None:
        """A frame's width and height, if the file gives them."""
        info = self.frames.get(frame)
        return (info and info.size) or self.size

    def people(self) -> BoxTable:
        """The rows that scoring sees: people, and ignored boxes of any class.

        A difficult car or a crowd of sheep says nothing about people, so readers keep such a
        mark among the attributes and leave `ignore` unset.
        """
        return self.boxes.take(self.is_person() | self.boxes.ignore)


def with_analysed_frames(labels: Labels) -> Labels:
    """Set `covered` for detections whose file, such as MOT, does not list the analysed frames.

    There a frame that was never analysed looks like one with nobody in it. So only the frames from
    the first box to the last are taken as analysed, at the step that the boxes keep to.
    Truth, which has no scores, is returned as it is.
    """
    boxes = labels.boxes
    if labels.covered is not None or (len(boxes) and np.isnan(boxes.score).all()):
        return labels
    if not len(boxes):
        return replace(labels, covered=np.zeros(0, np.int64))
    gaps = np.diff(boxes.frame)
    gaps = gaps[gaps > 0]
    step = int(np.gcd.reduce(gaps)) if len(gaps) > 1 else 1
    return replace(labels, covered=np.arange(boxes.frame[0], boxes.frame[-1] + 1, step))


class LabelLookup:
    """Read-only labels, with quick look-up by frame."""

    def __init__(self, labels: Labels) -> None:
        self._labels = labels

    def labels(self, frames: Ints | None = None) -> Labels:
        """All the labels, or only the boxes on these sorted frames."""
        if frames is None:
            return self._labels
        boxes = self._labels.boxes
        starts, stops = np.searchsorted(boxes.frame, [frames, frames + 1])
        counts = stops - starts
        rows = np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
        return replace(self._labels, boxes=boxes.take(rows))


def covers(labels: Labels, frames: Ints) -> Flags:
    """Which of these frames were labelled or analysed."""
    if labels.covered is None:
        return np.ones(len(frames), bool)
    return rows_per_frame(labels.covered, frames) > 0


def rows_per_frame(column: Ints, frames: Ints) -> Ints:
    """How often each of `frames` occurs in a sorted column of frame numbers."""
    return np.searchsorted(column, frames, "right") - np.searchsorted(column, frames)
