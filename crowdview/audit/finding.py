"""One likely error, over a whole stretch of frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from crowdview.audit.fixes import Fix, describe
from crowdview.core.arrays import Boxes, Ints
from crowdview.core.table import NO_TRACK


class Kind(StrEnum):
    UNLABELLED = "unlabelled"
    LATE_START = "late_start"
    EARLY_STOP = "early_stop"
    GAP = "gap"
    OFF_PERSON = "off_person"
    WRONG_SIZE = "wrong_size"
    JUMP = "jump"
    DUPLICATE = "duplicate"
    ON_NOBODY = "on_nobody"
    IDENTITY_SWITCH = "identity_switch"
    FRAME_OFFSET = "frame_offset"
    SCALE = "scale"
    FLAGGED = "flagged"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


@dataclass(frozen=True, eq=False)
class Finding:
    kind: Kind
    frames: Ints
    boxes: Boxes
    """On each of `frames`: the truth's box or, where that is lacking, the proposed one."""
    weight: float
    """Of the evidence. Two signs of one error add up."""
    reason: str
    fix: Fix | None
    track: int = NO_TRACK

    @property
    def score(self) -> float:
        """From 0 to 1, for ranking. It is not a calibrated probability."""
        return 1 - math.exp(-self.weight)

    @property
    def frame(self) -> int:
        """A typical one."""
        return int(self.frames[len(self.frames) // 2])

    @property
    def box(self) -> Boxes:
        return np.asarray(self.boxes[len(self.frames) // 2])

    @property
    def is_of_whole_file(self) -> bool:
        return self.kind in (Kind.FRAME_OFFSET, Kind.SCALE)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "frame": self.frame,
            "box": self.box.round(2).tolist(),
            "first": int(self.frames[0]),
            "last": int(self.frames[-1]),
            "track": None if self.track == NO_TRACK else self.track,
            "score": round(self.score, 4),
            "reason": self.reason,
            "fix": self.fix and describe(self.fix),
        }


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.weight)


def boxes_at(wanted: Ints, frames: Ints, boxes: Boxes) -> Boxes:
    """Interpolated between the boxes on `frames`."""
    return np.column_stack([np.interp(wanted, frames, side) for side in boxes.T])
