"""What a label file holds, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.table import BoxTable


@dataclass(frozen=True)
class FrameInfo:
    """What is known of one frame besides its pixels."""

    name: str | None = None
    size: tuple[int, int] | None = None
    """Width, height."""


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

    def people(self) -> BoxTable:
        """The rows that scoring sees: people, and ignored boxes of any class."""
        indices = [i for i, name in enumerate(self.classes) if name in self.person_classes]
        return self.boxes.take(np.isin(self.boxes.class_index, indices) | self.boxes.ignore)
