"""The audit queue's entries, and what the fix of each would do."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from crowdview.audit import fixes
from crowdview.audit.finding import Finding, FindingIndex, FindingKind, from_record
from crowdview.audit.fixes import Move
from crowdview.core.arrays import Boxes
from crowdview.core.boxes import from_corners, iou, to_corners
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.table import BoxTable
from crowdview.project import Edit, Truth
from crowdview.project.edit import RowDiff

MOST_LISTED = 500
_SAME_BOX = 0.5
_RIVAL, _LEAST_SHOWN = 0.4, 1 / 8
_SHARES, _AROUND = np.array([0.1, 0.5, 0.9]), np.array([-10, 0, 10])


@dataclass(frozen=True, eq=False)
class QueueEntry:
    """One row of the audit queue: a finding, an operator's flag, or both."""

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
        is_both = self.flag is not None and kind is not FindingKind.FLAGGED
        return f"Flagged: {kind.label.lower()}" if is_both else kind.label

    @property
    def is_likely(self) -> bool:
        return self.flag is not None or self.finding.is_likely

    @property
    def reason(self) -> str:
        note = f"Their note: {self.note}" if self.note else ""
        if self.flag is None or self.finding.kind is FindingKind.FLAGGED:
            return f"{self.finding.reason} {note}".strip()
        return f"{self.finding.reason} Somebody flagged it too. {note}".strip()

    def again_in(self, entries: list["QueueEntry"]) -> "QueueEntry | None":
        """Find the same flag, dismissal or error in a newer list."""
        if self.flag is not None or self.dismissal is not None:
            same = (e for e in entries if (e.flag, e.dismissal) == (self.flag, self.dismissal))
        else:
            places = FindingIndex([self.finding])
            same = (e for e in entries if places.matches(e.finding))
        return next((e for e in entries if e.finding is self.finding), None) or next(same, None)


def open_entries(
    findings: Iterable[Finding],
    truth: Truth | None,
    flags: Mapping[int, Any],
    dismissals: Mapping[int, Any],
    kind: FindingKind | None = None,
) -> list[QueueEntry]:
    """List the flags and findings that are not dismissed, of one `kind` or of all.

    An error of the whole file goes first, since its fix changes all else, and then the flags.
    """
    dismissed = FindingIndex([entry.finding for entry in dismissed_entries(dismissals)])
    if kind not in (None, FindingKind.FLAGGED):
        findings = (each for each in findings if each.kind is kind)
    left = (QueueEntry(each, truth) for each in findings if not dismissed.matches(each))
    entries = list(islice(left, MOST_LISTED))
    flagged = []
    for key, flag in sorted(flags.items(), key=lambda item: item[1]["frame"]):
        # A finding in the same place lends the flag its fix.
        if same := next((each for each in entries if _is_at(each.finding, flag)), None):
            entries.remove(same)
        flagged.append(replace(same or QueueEntry(_of_flag(flag)), flag=key, note=flag["note"]))
    if kind is FindingKind.FLAGGED:
        return flagged
    flagged = [each for each in flagged if kind in (None, each.finding.kind)]
    return sorted([*flagged, *entries], key=lambda entry: not entry.finding.is_of_whole_file)


def dismissed_entries(dismissals: Mapping[int, Any]) -> list[QueueEntry]:
    """List the dismissed entries, the latest first."""
    return [
        QueueEntry(from_record(record), note=record.get("flag", {}).get("note", ""), dismissal=key)
        for key, record in reversed(list(dismissals.items()))
    ]


def _of_flag(flag: Mapping[str, Any]) -> Finding:
    frames, boxes = np.array([flag["frame"]]), np.array([flag["box"]], float)
    return Finding(
        FindingKind.FLAGGED, frames, boxes, np.inf, "Somebody flagged this box as wrong.", None
    )


def _is_at(finding: Finding, flag: Mapping[str, Any]) -> bool:
    if finding.is_of_whole_file or not finding.frames[0] <= flag["frame"] <= finding.frames[-1]:
        return False
    here = finding.frames == flag["frame"]
    proposed = finding.fix.boxes if isinstance(finding.fix, Move) else finding.boxes
    there = np.r_[finding.boxes[here], proposed[here]]
    return bool(np.any(iou(there, np.array(flag["box"], float)) > _SAME_BOX))


@dataclass(frozen=True, eq=False)
class FixCrop:
    """The box in question on one frame, before and after the fix. Each has one row or none."""

    frame: int
    before: Boxes
    after: Boxes
    after_frame: int
    """Another frame only where the whole file moves in time."""
    neighbours: Boxes = field(default_factory=lambda: np.zeros((0, 4)))
    """Other boxes that could be on the same person."""


@dataclass(frozen=True, eq=False)
class ProposedFix:
    """What an entry's fix would do to the truth as it now is."""

    entry: QueueEntry
    truth: Truth
    crops: list[FixCrop]
    edit: Edit | None = None
    visible: RowDiff = field(default_factory=RowDiff)
    """The part of the edit that shows: boxes that come, go, move or change track."""
    obstacle: str = ""
    """Why there is a fix and yet no edit."""


def propose(entry: QueueEntry, truth: Truth, frame_count: int) -> ProposedFix:
    """Work out an entry's fix, in a task. If the truth has changed around it, there is no edit."""
    from crowdview.project.fixing import fixed, is_stale

    finding = entry.finding
    plain = ProposedFix(
        entry, truth, [_with_neighbours(truth, crop) for crop in _fix_crops(finding, frame_count)]
    )
    if finding.fix is None or entry.truth is None:
        return plain
    if is_stale(finding, entry.truth, truth):
        return replace(plain, obstacle="The truth has changed here. Checking again…")
    try:
        edit = fixed(truth, finding.fix)
    except CrowdviewError as error:
        return replace(plain, obstacle=window_text(error))
    if fixes.tracks_of(finding.fix):
        plain = replace(plain, crops=_identities(finding, truth, truth.after(edit)))
    visible = RowDiff.between(_bare(edit.boxes.removed), _bare(edit.boxes.added))
    return replace(plain, edit=edit, visible=visible)


def with_surroundings(boxes: Boxes, picture_height: int) -> Boxes:
    """Return one box around all of `boxes` (n, 4), at least an eighth of the picture tall."""
    corners = to_corners(boxes)
    box = from_corners(np.r_[corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)])
    size = np.maximum(box[2:], (0, picture_height * _LEAST_SHOWN))
    return np.r_[box[:2] + (box[2:] - size) / 2, size]


def _with_neighbours(truth: Truth, crop: FixCrop) -> FixCrop:
    boxes = truth.on_frame(crop.frame).box
    overlap = iou(boxes, np.r_[crop.before, crop.after][0])
    is_own = (boxes[:, None] == crop.before).all(axis=2).any(axis=1)
    return replace(crop, neighbours=boxes[(overlap > _RIVAL) & ~is_own])


def _bare(rows: BoxTable) -> BoxTable:
    return BoxTable.build(rows.frame, rows.box, id=rows.id, track=rows.track)


def _fix_crops(finding: Finding, frame_count: int) -> list[FixCrop]:
    crops = []
    for row in np.unique((_SHARES * len(finding.frames)).astype(int)).tolist():
        frame = later = int(finding.frames[row])
        before = after = finding.boxes[row : row + 1]
        match finding.fix:
            case fixes.Add():
                before = before[:0]
            case fixes.Delete():
                after = after[:0]
            case fixes.Move(boxes=boxes):
                after = boxes[row : row + 1]
            case fixes.Rescale(across, down):
                after = before * np.array([across, down] * 2)
            case fixes.Retime(offset):
                later = frame + offset
        inside = np.clip([frame, later], 1, frame_count).tolist()
        crops.append(FixCrop(inside[0], before, after, inside[1]))
    return crops


def _identities(finding: Finding, now: Truth, then: Truth) -> list[FixCrop]:
    """Whom the track holds shortly before the switch, at it, and shortly after."""
    before, after = now.track(finding.track), then.track(finding.track)
    frames = np.union1d(before.frame, after.frame)
    rows = np.unique((np.searchsorted(frames, finding.frame) + _AROUND).clip(0, len(frames) - 1))
    return [
        FixCrop(frame, before.on_frame(frame).box, after.on_frame(frame).box, frame)
        for frame in frames[rows].tolist()
    ]
