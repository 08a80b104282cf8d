"""What a finding's fix would do to the truth as it now is."""

from dataclasses import dataclass, field, replace

import numpy as np

from crowdview.audit import fixes
from crowdview.audit.finding import Finding
from crowdview.core.arrays import Boxes
from crowdview.core.boxes import from_corners, iou, to_corners
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.table import BoxTable
from crowdview.gui.annotate.audit.entries import Entry
from crowdview.project import Edit, Truth
from crowdview.project.swap import Swap

_RIVAL, _LEAST_SHOWN = 0.4, 1 / 8
_SHARES, _AROUND = np.array([0.1, 0.5, 0.9]), np.array([-10, 0, 10])


@dataclass(frozen=True, eq=False)
class Look:
    """The box in question on one frame, before and after the fix. Each has one row or none."""

    frame: int
    before: Boxes
    after: Boxes
    after_frame: int
    """Another frame only where the whole file moves in time."""
    neighbours: Boxes = field(default_factory=lambda: np.zeros((0, 4)))
    """Other boxes that could be on the same person."""


@dataclass(frozen=True, eq=False)
class Proposal:
    entry: Entry
    truth: Truth
    looks: list[Look]
    edit: Edit | None = None
    visible: Swap = field(default_factory=Swap)
    """The part of the edit that shows: boxes that come, go, move or change track."""
    obstacle: str = ""
    """Why there is a fix and yet no edit."""


def propose(entry: Entry, truth: Truth, frame_count: int) -> Proposal:
    """For a task. A finding whose surroundings have changed gets no edit."""
    from crowdview.project.fixing import fixed, is_stale

    finding = entry.finding
    plain = Proposal(entry, truth, [_amid(truth, look) for look in _looks(finding, frame_count)])
    if finding.fix is None or entry.truth is None:
        return plain
    if is_stale(finding, entry.truth, truth):
        return replace(plain, obstacle="The truth has changed here. Checking again…")
    try:
        edit = fixed(truth, finding.fix)
    except CrowdviewError as error:
        return replace(plain, obstacle=window_text(error))
    if fixes.tracks_of(finding.fix):
        plain = replace(plain, looks=_identities(finding, truth, truth.after(edit)))
    visible = Swap.between(_bare(edit.boxes.removed), _bare(edit.boxes.added))
    return replace(plain, edit=edit, visible=visible)


def with_surroundings(boxes: Boxes, picture_height: int) -> Boxes:
    """What to look at to see all of these. A few pixels, blown up, show nothing."""
    corners = to_corners(boxes)
    box = from_corners(np.r_[corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)])
    size = np.maximum(box[2:], (0, picture_height * _LEAST_SHOWN))
    return np.r_[box[:2] + (box[2:] - size) / 2, size]


def _amid(truth: Truth, look: Look) -> Look:
    boxes = truth.on_frame(look.frame).box
    overlap = iou(boxes, np.r_[look.before, look.after][0])
    is_own = (boxes[:, None] == look.before).all(axis=2).any(axis=1)
    return replace(look, neighbours=boxes[(overlap > _RIVAL) & ~is_own])


def _bare(rows: BoxTable) -> BoxTable:
    return BoxTable.build(rows.frame, rows.box, id=rows.id, track=rows.track)


def _looks(finding: Finding, frame_count: int) -> list[Look]:
    looks = []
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
        looks.append(Look(inside[0], before, after, inside[1]))
    return looks


def _identities(finding: Finding, now: Truth, then: Truth) -> list[Look]:
    """Whom the track holds shortly before the switch, at it, and shortly after."""
    before, after = now.track(finding.track), then.track(finding.track)
    frames = np.union1d(before.frame, after.frame)
    rows = np.unique((np.searchsorted(frames, finding.frame) + _AROUND).clip(0, len(frames) - 1))
    return [
        Look(frame, before.on_frame(frame).box, after.on_frame(frame).box, frame)
        for frame in frames[rows].tolist()
    ]
