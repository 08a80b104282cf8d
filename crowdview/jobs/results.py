"""One frame's detections."""

from dataclasses import dataclass

from crowdview.core.table import BoxTable
from crowdview.project.runs import detection_table
from crowdview.scan.hypotheses import Hypotheses


@dataclass(frozen=True)
class FrameResult:
    frame: int
    detections: Hypotheses

    def table(self) -> BoxTable:
        """For scoring and export. The ids are unique across frames."""
        return detection_table(self.frame, self.detections.columns())
