"""One frame's detections."""

from dataclasses import dataclass

from crowdview.core.detections import Detections
from crowdview.core.table import BoxTable
from crowdview.project.runs import detection_table


@dataclass(frozen=True)
class FrameResult:
    frame: int
    detections: Detections

    def table(self) -> BoxTable:
        """For scoring and export. The ids are unique across frames."""
        return detection_table(self.frame, self.detections.columns())
