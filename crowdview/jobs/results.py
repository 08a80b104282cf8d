"""One frame's detections."""

from dataclasses import dataclass

from crowdview.core.table import BoxTable, Origin
from crowdview.scan.hypotheses import Hypotheses


@dataclass(frozen=True)
class FrameResult:
    frame: int
    detections: Hypotheses

    def table(self) -> BoxTable:
        """For scoring and export. The ids are unique across frames."""
        found = self.detections
        ids = (self.frame << 32) + found.id
        return BoxTable.build(
            self.frame,
            found.box,
            id=ids,
            score=found.score,
            track=found.track,
            origin=Origin.DETECTED,
        )
