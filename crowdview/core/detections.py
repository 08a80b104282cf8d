"""Possible people, as the scan hands them to a method."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.columns import Columns
from crowdview.core.table import NO_TRACK


@dataclass(frozen=True, eq=False)
class Detections(Columns):
    """One row for each detector that responded in each window, in the order of their ids."""

    id: Ints
    """The rank by the scan's score, from 1."""
    part_type: Ints
    box: Boxes
    """The whole person, whichever detector responded."""
    score: Floats
    mirrored: Flags
    type_scores: Floats
    """Shape (n, 6): every detector in this window. NaN for those that the model lacks."""
    block_scores: Floats
    """Shape (n, blocks), without bias; parts are net of deformation."""
    part_boxes: Boxes
    """Shape (n, parts, 4): every part, including those that this detector does not use."""
    part_moves: Floats
    """Shape (n, parts, 2): how far each part lies from its rest, in pixels."""
    track: Ints
    """`NO_TRACK` unless a method has linked it to other frames."""
    filled: Flags
    """True for a box that the scan did not see, worked out from the frames around it."""

    @classmethod
    def without_parts(cls, kind: int, boxes: Boxes, scores: Floats) -> Self:
        """Bare boxes of one type, ranked by score."""
        order, count = np.argsort(-scores, kind="stable"), len(scores)
        return cls(
            id=np.arange(1, count + 1),
            part_type=np.full(count, kind, np.int8),
            box=boxes[order].astype(np.float64),
            score=scores[order].astype(np.float64),
            mirrored=np.zeros(count, bool),
            type_scores=np.empty((count, 0)),
            block_scores=np.empty((count, 0)),
            part_boxes=np.empty((count, 0, 4)),
            part_moves=np.empty((count, 0, 2)),
            track=np.full(count, NO_TRACK),
            filled=np.zeros(count, bool),
        )

    def rows_of(self, ids: ArrayLike) -> Any:
        """The row, or rows, of ids that are in this table."""
        return np.searchsorted(self.id, np.asarray(ids))
