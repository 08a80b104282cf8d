"""Gathers boxes one at a time, for the readers that walk a document."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.formats.attributes import unpack


class Collector:
    def __init__(self) -> None:
        self.left_out: Counter[str] = Counter()
        """Shapes that are not boxes, by kind."""
        self._classes: dict[str, int] = {}
        self._frames: list[int] = []
        self._boxes: list[Sequence[float]] = []
        self._cells: dict[str, dict[int, Any]] = defaultdict(dict)

    def declare(self, label: str) -> int:
        return self._classes.setdefault(label or "unnamed", len(self._classes))

    def add(
        self,
        frame: int,
        box: Sequence[float],
        label: str,
        attributes: Mapping[str, Any],
        **columns: Any,
    ) -> None:
        """A column given as None is left to the attributes, or to its default."""
        cells = unpack(attributes) | {k: v for k, v in columns.items() if v is not None}
        cells["class_index"] = self.declare(label)
        for column, value in cells.items():
            self._cells[column][len(self._frames)] = value
        self._frames.append(frame)
        self._boxes.append(box)

    def labels(self, notes: list[str]) -> Labels:
        if self.left_out:
            kinds = ", ".join(f"{kind} ({count:,})" for kind, count in self.left_out.most_common(9))
            notes.append(f"Left out what is not an upright box: {kinds}.")
        # Built on one frame, so that rows keep their places until every column is filled.
        table = BoxTable.build(0, np.array(self._boxes))
        table.frame[:] = self._frames
        for column, cells in self._cells.items():
            getattr(table, column)[list(cells)] = list(cells.values())
        return Labels(table.in_frame_order(), tuple(self._classes) or ("person",))


def between(left: float, top: float, right: float, bottom: float) -> list[float]:
    """The box between two opposite corners, in either order."""
    return [min(left, right), min(top, bottom), abs(right - left), abs(bottom - top)]
