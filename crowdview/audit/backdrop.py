"""What a fixed camera sees when nobody is there, and what that says of a finding."""

from dataclasses import replace

import cv2
import numpy as np

from crowdview.audit.finding import Finding, Kind, ranked
from crowdview.audit.fixes import Add
from crowdview.core.arrays import Boxes, Flags, Floats, Image, Ints
from crowdview.core.boxes import to_corners
from crowdview.core.progress import check_cancelled
from crowdview.footage import Footage

_SAMPLES, _WIDTH, _DIFFERS, _MOST_KEPT = 15, 240, 22, 1000
_FILLED = 0.3
"""A person changes at least this share of their box."""
_MOST_LOOKED_AT, _LOOKS = 100, 3
_EVIDENT = 2.0
"""The weight from which a person is believed even if they stand so still as to be backdrop."""


class Backdrop:
    """It keeps what it has read, so that auditing again after an edit is quick."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        self._scale = min(1.0, _WIDTH / footage.width)
        self._empty: Floats | None = None
        self._changed: dict[int, Flags] = {}

    def bareness(self, frames: Ints, boxes: Boxes) -> Floats:
        """1 where a box holds only the backdrop, down to 0 where it could hold a person."""
        if len(self._changed) > _MOST_KEPT:
            self._changed.clear()
        if unread := sorted(set(frames.tolist()) - self._changed.keys()):
            self._read(unread)
        corners = (to_corners(boxes) * self._scale).round().clip(0).astype(int)
        insides = [
            self._changed[frame][top:bottom, left:right]
            for frame, (left, top, right, bottom) in zip(frames.tolist(), corners, strict=True)
        ]
        filled = np.array([inside.mean() if inside.size else 1 for inside in insides])
        return (1 - filled / _FILLED).clip(0)

    def _read(self, frames: list[int]) -> None:
        with self.footage.reopen() as reader:
            if self._empty is None:
                samples = np.unique(np.linspace(1, reader.frame_count, _SAMPLES).astype(int))
                self._empty = np.median(
                    [self._small(reader, at) for at in samples.tolist()], axis=0
                )
            for frame in frames:
                change = abs(self._empty - self._small(reader, frame))
                self._changed[frame] = change.max(axis=2) > _DIFFERS

    def _small(self, reader: Footage, frame: int) -> Image:
        check_cancelled()
        size = [max(1, round(side * self._scale)) for side in (reader.width, reader.height)]
        return np.asarray(cv2.resize(reader.read(frame), size, interpolation=cv2.INTER_AREA))


def held_against(backdrop: Backdrop, findings: list[Finding]) -> list[Finding]:
    """The footage has the last word on the likeliest of those that say who is there or not."""
    suspects = ranked(filter(_shows_in_footage, findings))[:_MOST_LOOKED_AT]
    if not suspects:
        return findings
    shares = (np.arange(_LOOKS) + 0.5) / _LOOKS
    looks = [(each, (shares * len(each.frames)).astype(int)) for each in suspects]
    frames = np.concatenate([each.frames[rows] for each, rows in looks])
    boxes = np.concatenate([each.boxes[rows] for each, rows in looks])
    bare = backdrop.bareness(frames, boxes).reshape(-1, _LOOKS).mean(axis=1)
    bare_of = dict(zip(suspects, bare.tolist(), strict=True))
    return [_given(each, bare_of.get(each, 0.0)) for each in findings]


def _shows_in_footage(finding: Finding) -> bool:
    is_doubtful = finding.weight < _EVIDENT and finding.kind is not Kind.GAP
    return finding.kind is Kind.ON_NOBODY or (isinstance(finding.fix, Add) and is_doubtful)


def _given(finding: Finding, bare: float) -> Finding:
    factor = 1 + 3 * bare if finding.kind is Kind.ON_NOBODY else 1 - 0.6 * bare
    reason = finding.reason + " Nothing moves there." * (bare > 0.5)
    return replace(finding, weight=finding.weight * factor, reason=reason)
