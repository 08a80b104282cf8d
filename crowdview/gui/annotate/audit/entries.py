"""What the queue lists: operators' flags and findings, less those that were dismissed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from crowdview.audit.finding import Finding, Kind
from crowdview.audit.fixes import Move
from crowdview.audit.places import Places, from_record
from crowdview.core.boxes import iou
from crowdview.project import Truth

MOST_LISTED = 500
_SAME_BOX = 0.5


@dataclass(frozen=True, eq=False)
class Entry:
    finding: Finding
    truth: Truth | None = None
    """That in which it was found."""
    flag: int | None = None
    note: str = ""
    """What the operator wrote on the flag."""
    dismissal: int | None = None
    """The key of its record, if it has been dismissed."""

    @property
    def title(self) -> str:
        kind = self.finding.kind
        is_both = self.flag is not None and kind is not Kind.FLAGGED
        return f"Flagged: {kind.label.lower()}" if is_both else kind.label

    @property
    def reason(self) -> str:
        note = f"Their note: {self.note}" if self.note else ""
        if self.flag is None or self.finding.kind is Kind.FLAGGED:
            return f"{self.finding.reason} {note}".strip()
        return f"{self.finding.reason} Somebody flagged it too. {note}".strip()

    def again_in(self, entries: list["Entry"]) -> "Entry | None":
        """The same flag, dismissal or error, in a newer list."""
        if self.flag is not None or self.dismissal is not None:
            same = (e for e in entries if (e.flag, e.dismissal) == (self.flag, self.dismissal))
        else:
            places = Places([self.finding])
            same = (e for e in entries if places.matches(e.finding))
        return next((e for e in entries if e.finding is self.finding), None) or next(same, None)


def open_entries(
    findings: Iterable[Finding],
    truth: Truth | None,
    flags: Mapping[int, Any],
    dismissals: Mapping[int, Any],
) -> list[Entry]:
    """An error of the whole file goes first, since its fix changes all else, and then the flags."""
    dismissed = Places([entry.finding for entry in dismissed_entries(dismissals)])
    left = (Entry(each, truth) for each in findings if not dismissed.matches(each))
    entries = list(islice(left, MOST_LISTED))
    flagged = []
    for key, flag in sorted(flags.items(), key=lambda item: item[1]["frame"]):
        # A finding in the same place lends the flag its fix.
        if same := next((each for each in entries if _is_at(each.finding, flag)), None):
            entries.remove(same)
        flagged.append(replace(same or Entry(_of_flag(flag)), flag=key, note=flag["note"]))
    return sorted([*flagged, *entries], key=lambda entry: not entry.finding.is_of_whole_file)


def dismissed_entries(dismissals: Mapping[int, Any]) -> list[Entry]:
    """The latest first."""
    return [
        Entry(from_record(record), note=record.get("flag", {}).get("note", ""), dismissal=key)
        for key, record in reversed(list(dismissals.items()))
    ]


def _of_flag(flag: Mapping[str, Any]) -> Finding:
    frames, boxes = np.array([flag["frame"]]), np.array([flag["box"]], float)
    return Finding(Kind.FLAGGED, frames, boxes, np.inf, "Somebody flagged this box as wrong.", None)


def _is_at(finding: Finding, flag: Mapping[str, Any]) -> bool:
    if finding.is_of_whole_file or not finding.frames[0] <= flag["frame"] <= finding.frames[-1]:
        return False
    here = finding.frames == flag["frame"]
    proposed = finding.fix.boxes if isinstance(finding.fix, Move) else finding.boxes
    there = np.r_[finding.boxes[here], proposed[here]]
    return bool(np.any(iou(there, np.array(flag["box"], float)) > _SAME_BOX))
