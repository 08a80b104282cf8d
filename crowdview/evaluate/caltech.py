"""The Caltech pedestrian protocol: subsets by height and visibility, and one box shape."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.boxes import to_corners, with_aspect
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable
from crowdview.evaluate.average_precision import area_under_envelope
from crowdview.evaluate.rules import MatchInput, Protocol
from crowdview.evaluate.visibility import labelled_visibility

ASPECT = 0.41
HEIGHT_MARGIN = 1.25
BOUNDS = (5, 5, 635, 475)


@dataclass(frozen=True)
class Subset:
    least_height: float
    least_visible: float
    most_visible: float = np.inf


SUBSETS = {
    "reasonable": Subset(50, 0.65),
    "all": Subset(20, 0.2),
    "partial": Subset(50, 0.65, 1),
    "heavy": Subset(50, 0.2, 0.65),
}


def caltech_protocol(subset: str = "reasonable", *, bounded: bool = False) -> Protocol:
    """The protocol for a subset. `bounded` ignores truth at or past the edge of 640x480."""
    if subset not in SUBSETS:
        raise CrowdviewError(f"There is no subset '{subset}'. Choose from {', '.join(SUBSETS)}.")
    limits = SUBSETS[subset]

    def prepare(truth: BoxTable, detections: BoxTable, _classes: Sequence[str]) -> MatchInput:
        visible = labelled_visibility(truth)
        # The benchmark gives unoccluded people infinite visibility, to keep them out of `partial`.
        visible = np.where(visible < 1, visible, np.inf)
        counted = ~truth.ignore & ~truth.region & (truth.box[:, 3] >= limits.least_height)
        counted &= (visible >= limits.least_visible) & (visible <= limits.most_visible)
        if bounded:
            corners = to_corners(truth.box)
            counted &= np.all((corners[:, :2] >= BOUNDS[:2]) & (corners[:, 2:] <= BOUNDS[2:]), 1)
        return MatchInput(
            replace(
                truth, box=np.where(counted[:, None], with_aspect(truth.box, ASPECT), truth.box)
            ),
            replace(detections, box=with_aspect(detections.box, ASPECT)),
            counted=counted,
            region=~counted,
            shared=~counted,
            eligible=detections.box[:, 3] >= limits.least_height / HEIGHT_MARGIN,
        )

    summary = f"Caltech, {subset} subset" + (", within its 640x480 bounds" if bounded else "")
    name = "caltech" + ("" if subset == "reasonable" else f"-{subset}") + "-bounded" * bounded
    return Protocol(name, summary, prepare, area_under_envelope, by_miss_rate=True)
