"""Boxes as counting and pixelation need them, whether they are detections or truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.table import BoxTable, Columns


@dataclass(frozen=True, eq=False)
class Found(Columns):
    frame: Ints
    box: Boxes
    score: Floats
    """Infinite for truth."""
    track: Ints

    @classmethod
    def of(cls, table: BoxTable) -> Self:
        score = np.where(np.isnan(table.score), np.inf, table.score)
        return cls(table.frame, table.box, score, table.track)

    @classmethod
    def none(cls) -> Self:
        return cls.of(BoxTable.build())

    def in_frame_order(self) -> Self:
        return self.take(np.argsort(self.frame, kind="stable"))

    def between(self, first: int, last: int) -> Self:
        """Of a table in frame order."""
        return self.take(slice(*np.searchsorted(self.frame, [first, last + 1])))
