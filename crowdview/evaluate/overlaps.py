"""Which boxes overlap which, frame by frame."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.columns import Columns
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable

MOST_PAIRS = 50_000_000


@dataclass(frozen=True, eq=False)
class Overlaps(Columns):
    """Pairs of rows from two tables, in order of the first row and then the second."""

    first: Ints
    second: Ints
    iou: Floats
    inside: Floats
    """The share of the first box that lies inside the second."""

    def greatest_iou(self) -> "Overlaps":
        """The pair with the highest IoU for each first row that has any."""
        ranked = self.take(np.lexsort((-self.iou, self.first)))
        return ranked.take(np.diff(ranked.first, prepend=-1) > 0)


def capped_threshold(iou: float) -> float:
    """Cap an IoU threshold just under 1, which equal boxes can miss through rounding."""
    return min(iou, 1 - 1e-10)


def find_overlaps(first: BoxTable, second: BoxTable, least: float = 0.0) -> Overlaps:
    """The overlapping pairs on each frame with `least` or more of the first box in the second.

    IoU never exceeds that share, so every pair with an IoU of `least` or more is among them.
    """
    from crowdview.evaluate.kernels import list_overlaps

    spans = np.stack(
        [np.searchsorted(second.frame, first.frame, side) for side in ("left", "right")], axis=1
    )
    # Copies have one type and layout whatever the caller's, so the kernel compiles only once.
    boxes = [np.array(table.box, np.float64, order="C") for table in (first, second)]
    room = 3 * len(first)
    while True:
        rows, shares = np.empty((room, 2), np.int64), np.empty((room, 2))
        count = list_overlaps(*boxes, spans, least - 1e-9, rows, shares)
        if count <= room:
            return Overlaps(*rows[:count].T.copy(), *shares[:count].T.copy())
        if count > MOST_PAIRS:
            raise CrowdviewError(
                f"{count:,} pairs of boxes overlap, and at most {MOST_PAIRS:,} can be scored at "
                "once. Score fewer frames, or check that the boxes are not all on one frame."
            )
        room = count
