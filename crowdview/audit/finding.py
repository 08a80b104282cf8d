"""One likely error, over a whole stretch of frames."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from crowdview.audit.fixes import Add, Delete, Fix, Move, Rescale, describe
from crowdview.core.arrays import Boxes, Ints
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK

_REMEMBERED_BOXES, _SAME_PLACE = 9, 0.5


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
    FOLLOWED = "followed"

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

    def before(self, frame: int) -> Boxes:
        """The boxes in question on a frame, as they are: none or one."""
        return self.boxes[(self.frames == frame) & (not isinstance(self.fix, Add))]

    def after(self, frame: int) -> Boxes:
        """The same, as the fix would leave them."""
        here = self.boxes[self.frames == frame]
        match self.fix:
            case Move(rows, boxes):
                return boxes[rows.frame == frame]
            case Delete():
                return here[:0]
            case Rescale(across, down):
                return here * np.array([across, down] * 2)
        return here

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

    def to_dismissal(self) -> dict[str, Any]:
        """By place, since ids and the ends of a stretch change with edits and with the run."""
        rows = np.unique(np.linspace(0, len(self.frames) - 1, _REMEMBERED_BOXES).astype(int))
        frames, boxes = self.frames[rows].tolist(), self.boxes[rows].tolist()
        return {"kind": self.kind.value, "frames": frames, "boxes": boxes}

    def is_dismissed_by(self, dismissal: dict[str, Any]) -> bool:
        frames = dismissal["frames"]
        if dismissal["kind"] != self.kind or frames[0] > self.frames[-1]:
            return False
        if self.kind in (Kind.FRAME_OFFSET, Kind.SCALE):
            return True
        shared = (self.frames >= frames[0]) & (self.frames <= frames[-1])
        then = boxes_at(self.frames[shared], np.array(frames), np.array(dismissal["boxes"]))
        return bool(shared.any() and np.median(iou(self.boxes[shared], then)) > _SAME_PLACE)


def boxes_at(wanted: Ints, frames: Ints, boxes: Boxes) -> Boxes:
    """Interpolated between the boxes on `frames`."""
    return np.column_stack([np.interp(wanted, frames, side) for side in boxes.T])
