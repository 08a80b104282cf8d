"""Likely errors, and how to know one again after an edit or from another run."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from crowdview.audit.fixes import Fix, describe
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.boxes import iou, to_corners
from crowdview.core.table import NO_TRACK

_REMEMBERED_BOXES, _SAME_PLACE = 9, 0.5
_LIKELY = 2.2
"""The weight that few findings on correct truth reach, and most planted errors do."""


class FindingKind(StrEnum):
    """The kinds of error, by their names in JSON."""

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
    """One likely error, over a stretch of frames."""

    kind: FindingKind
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
    def is_likely(self) -> bool:
        """Whether the evidence is strong. Other findings are only hints, and most are no errors."""
        return bool(self.weight >= _LIKELY)

    @property
    def frame(self) -> int:
        """The middle frame of the stretch."""
        return int(self.frames[len(self.frames) // 2])

    @property
    def box(self) -> Boxes:
        return np.asarray(self.boxes[len(self.frames) // 2])

    @property
    def is_of_whole_file(self) -> bool:
        return self.kind in (FindingKind.FRAME_OFFSET, FindingKind.SCALE)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "frame": self.frame,
            "box": self.box.round(2).tolist(),
            "first": int(self.frames[0]),
            "last": int(self.frames[-1]),
            "track": None if self.track == NO_TRACK else self.track,
            "score": round(self.score, 4),
            "likely": self.is_likely,
            "reason": self.reason,
            "fix": self.fix and describe(self.fix),
        }


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings, the likeliest first."""
    return sorted(findings, key=lambda finding: -finding.weight)


def boxes_at(wanted: Ints, frames: Ints, boxes: Boxes) -> Boxes:
    """Interpolate the boxes on `frames` to the `wanted` frames."""
    return np.column_stack([np.interp(wanted, frames, side) for side in boxes.T])


_ALIKE = {
    **dict.fromkeys(
        [FindingKind.LATE_START, FindingKind.EARLY_STOP, FindingKind.GAP], FindingKind.UNLABELLED
    ),
    **dict.fromkeys([FindingKind.WRONG_SIZE, FindingKind.JUMP], FindingKind.OFF_PERSON),
}
"""One error may go by any of these names, as the evidence varies."""


class FindingIndex:
    """Finds known findings again by their kind and position.

    Ids, track numbers and the ends of a stretch all change with edits, so none is relied on.
    """

    def __init__(self, known: Sequence[Finding]) -> None:
        self._known = known
        self._kinds = np.array([_family(each) for each in known], int)
        extents = np.array([_extent(each) for each in known]).reshape(-1, 2, 3)
        self._lows, self._highs = extents.transpose(1, 2, 0).copy()

    def matches(self, finding: Finding) -> list[int]:
        """Return the indices of the known findings that account for at least half of this one."""
        alike = self._kinds == _family(finding)
        if finding.is_of_whole_file:
            return np.flatnonzero(alike).tolist()
        low, high = _extent(finding)[..., None]
        near = np.flatnonzero(alike & ((self._lows <= high) & (self._highs >= low)).all(axis=0))
        starts, stops = np.searchsorted(
            finding.frames, [self._lows[0, near], self._highs[0, near] + 1]
        )
        near = near[2 * (stops - starts) >= len(finding.frames)]
        return [index for index in near.tolist() if _coincide(self._known[index], finding)]


def _family(finding: Finding) -> int:
    return list(FindingKind).index(_ALIKE.get(finding.kind, finding.kind))


def _extent(finding: Finding) -> Floats:
    """The least and the greatest frame, x and y that it reaches, shape (2, 3)."""
    corners = to_corners(finding.boxes)
    low, high = corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)
    return np.array([[finding.frames[0], *low], [finding.frames[-1], *high]])


def _coincide(known: Finding, finding: Finding) -> bool:
    during = (known.frames >= finding.frames[0]) & (known.frames <= finding.frames[-1])
    exact, other = (known, finding) if during.any() else (finding, known)
    rows = during if during.any() else slice(None)
    there = boxes_at(exact.frames[rows], other.frames, other.boxes)
    return bool(np.median(iou(exact.boxes[rows], there)) > _SAME_PLACE)


def to_record(finding: Finding) -> dict[str, Any]:
    """Convert a finding to JSON values: enough to show it and to find it again."""
    rows = np.unique(np.linspace(0, len(finding.frames) - 1, _REMEMBERED_BOXES).astype(int))
    return {
        "kind": finding.kind.value,
        "frames": finding.frames[rows].tolist(),
        "boxes": finding.boxes[rows].tolist(),
        "reason": finding.reason,
        "track": finding.track,
    }


def from_record(record: dict[str, Any]) -> Finding:
    """Make a finding, without weight or fix, from `to_record`'s values."""
    frames, boxes = np.array(record["frames"], np.int64), np.array(record["boxes"], float)
    return Finding(
        FindingKind(record["kind"]), frames, boxes, 0.0, record["reason"], None, record["track"]
    )
