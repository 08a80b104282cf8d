"""Knowing a finding again, after an edit or from another run, by where it is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crowdview.audit.finding import Finding, Kind, boxes_at
from crowdview.core.boxes import iou

_REMEMBERED_BOXES, _SAME_PLACE = 9, 0.5
_ALIKE = {
    **dict.fromkeys([Kind.LATE_START, Kind.EARLY_STOP, Kind.GAP], Kind.UNLABELLED),
    **dict.fromkeys([Kind.WRONG_SIZE, Kind.JUMP], Kind.OFF_PERSON),
}
"""One error may go by any of these names, as the evidence varies."""


class Places:
    """Ids, track numbers and the ends of a stretch all change, so none of them is relied on."""

    def __init__(self, known: Sequence[Finding]) -> None:
        self._known = known
        self._spans = np.array([each.frames[[0, -1]] for each in known], int).reshape(-1, 2)
        self._kinds = np.array([_ALIKE.get(each.kind, each.kind).value for each in known], str)

    def matches(self, finding: Finding) -> list[int]:
        """The known findings that account for at least half of this one."""
        alike = self._kinds == _ALIKE.get(finding.kind, finding.kind).value
        if finding.is_of_whole_file:
            return np.flatnonzero(alike).tolist()
        firsts, lasts = self._spans.T
        shared = np.searchsorted(finding.frames, lasts + 1) - np.searchsorted(
            finding.frames, firsts
        )
        likely = np.flatnonzero(alike & (2 * shared >= len(finding.frames))).tolist()
        return [index for index in likely if _coincide(self._known[index], finding)]


def _coincide(known: Finding, finding: Finding) -> bool:
    during = (known.frames >= finding.frames[0]) & (known.frames <= finding.frames[-1])
    exact, other = (known, finding) if during.any() else (finding, known)
    rows = during if during.any() else slice(None)
    there = boxes_at(exact.frames[rows], other.frames, other.boxes)
    return bool(np.median(iou(exact.boxes[rows], there)) > _SAME_PLACE)


def to_record(finding: Finding) -> dict[str, Any]:
    """Enough to show it and to know it again, as JSON values."""
    rows = np.unique(np.linspace(0, len(finding.frames) - 1, _REMEMBERED_BOXES).astype(int))
    return {
        "kind": finding.kind.value,
        "frames": finding.frames[rows].tolist(),
        "boxes": finding.boxes[rows].tolist(),
        "reason": finding.reason,
        "track": finding.track,
    }


def from_record(record: dict[str, Any]) -> Finding:
    frames, boxes = np.array(record["frames"], np.int64), np.array(record["boxes"], float)
    return Finding(
        Kind(record["kind"]), frames, boxes, 0.0, record["reason"], None, record["track"]
    )
