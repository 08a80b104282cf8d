"""What a what-if changed. Ids differ between scans, so detections are paired by overlap."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.core.boxes import iou
from crowdview.core.detections import Detections

_SAME_PERSON, _SAME_BOX = 0.5, 0.85


@dataclass(frozen=True, eq=False)
class Changes:
    added: Boxes
    lost: Boxes
    altered: Boxes
    """Moved, or of another type."""

    @property
    def summary(self) -> str:
        counts = {"added": len(self.added), "lost": len(self.lost), "altered": len(self.altered)}
        return ", ".join(f"{n} {word}" for word, n in counts.items() if n) or "no change"


def compare(before: Detections, after: Detections, cutoff: float) -> Changes:
    """Among the detections that reach the cut-off."""
    before, after = before.take(before.score >= cutoff), after.take(after.score >= cutoff)
    overlaps = iou(before.box[:, None], after.box)
    lost, added = np.ones(len(before), bool), np.ones(len(after), bool)
    altered = np.zeros(len(after), bool)
    pairs = np.argwhere(overlaps > _SAME_PERSON)
    for old, new in pairs[np.argsort(-overlaps[tuple(pairs.T)], kind="stable")]:
        if lost[old] and added[new]:
            lost[old] = added[new] = False
            retyped = before.part_type[old] != after.part_type[new]
            altered[new] = retyped or overlaps[old, new] < _SAME_BOX
    return Changes(after.box[added], before.box[lost], after.box[altered])
