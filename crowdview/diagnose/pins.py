"""Hypotheses that the user has forced in or out."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.methods.trace import Trace


@dataclass(frozen=True, eq=False)
class Pin:
    """A forced hypothesis, known by its window, since other settings may renumber it."""

    part_type: int
    box: Boxes
    accepted: bool

    @classmethod
    def of(cls, trace: Trace, hypothesis: int, accepted: bool) -> "Pin":
        scanned = trace.inputs.hypotheses
        row = scanned.rows_of(hypothesis)
        return cls(int(scanned.part_type[row]), scanned.box[row], accepted)

    def ids_in(self, trace: Trace) -> list[int]:
        scanned = trace.inputs.hypotheses
        same = (scanned.part_type == self.part_type) & np.all(scanned.box == self.box, axis=1)
        return scanned.id[same].tolist()
