"""What a label file holds, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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

    def people(self) -> BoxTable:
        """The rows that scoring sees: people, and ignored boxes of any class.

        A difficult car or a crowd of sheep says nothing about people, so readers keep such a
        mark among the attributes and leave `ignore` unset.
        """
        return self.boxes.take(self.is_person() | self.boxes.ignore)
