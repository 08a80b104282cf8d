"""Weigh findings by whether their boxes differ from a fixed camera's background model."""

from dataclasses import replace

import cv2
import numpy as np

from crowdview.audit.finding import Finding, FindingKind, ranked
from crowdview.audit.fixes import Add
from crowdview.audit.identity import IdentityCheck
from crowdview.core.arrays import Boxes, Flags, Floats, Image, Ints
from crowdview.core.boxes import to_corners
from crowdview.core.progress import check_cancelled
from crowdview.footage import Footage
from crowdview.methods.scene import SceneModel, background_of

_SAMPLES, _WIDTH, _MOST_KEPT = 15, 240, 1000
_FILLED = 0.3
"""A person changes at least this share of their box."""
_MOST_LOOKED_AT, _LOOKS = 100, 3
_EVIDENT = 2.0
"""The weight from which a person is believed even if they stand so still as to be background."""


class BackgroundCheck:
    """Compares boxes with the footage's background. It keeps its masks for the next audit."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage
        self.identity = IdentityCheck(footage)
        """The other check that reads the footage, kept here for as long."""
        self._scale = min(1.0, _WIDTH / footage.width)
        self._scene: SceneModel | None = None
        self._changed: dict[int, Flags] = {}

    def emptiness(self, frames: Ints, boxes: Boxes) -> Floats:
        """Rate each box from 1, where it holds only background, to 0, where a person could be."""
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
            if self._scene is None:
                samples = np.unique(np.linspace(1, reader.frame_count, _SAMPLES).astype(int))
                images = [self._small(reader, at) for at in samples.tolist()]
                self._scene = SceneModel(background_of(images))
            for frame in frames:
                small = self._small(reader, frame)
                foreground = self._scene.context(small, small).foreground
                # Where the camera has moved, anything could be a person.
                unknown = np.ones(small.shape[:2], bool)
                self._changed[frame] = unknown if foreground is None else foreground > 0.5

    def _small(self, reader: Footage, frame: int) -> Image:
        check_cancelled()
        size = [max(1, round(side * self._scale)) for side in (reader.width, reader.height)]
        return np.asarray(cv2.resize(reader.read(frame), size, interpolation=cv2.INTER_AREA))


def weigh_by_background(background: BackgroundCheck, findings: list[Finding]) -> list[Finding]:
    """Weigh again, by the background, the likeliest findings on whether someone is there."""
    suspects = ranked(filter(_shows_in_footage, findings))[:_MOST_LOOKED_AT]
    if not suspects:
        return findings
    shares = (np.arange(_LOOKS) + 0.5) / _LOOKS
    looks = [(each, (shares * len(each.frames)).astype(int)) for each in suspects]
    frames = np.concatenate([each.frames[rows] for each, rows in looks])
    boxes = np.concatenate([each.boxes[rows] for each, rows in looks])
    empty = background.emptiness(frames, boxes).reshape(-1, _LOOKS).mean(axis=1)
    empty_of = dict(zip(suspects, empty.tolist(), strict=True))
    return [_given(each, empty_of.get(each, 0.0)) for each in findings]


def _shows_in_footage(finding: Finding) -> bool:
    is_doubtful = finding.weight < _EVIDENT and finding.kind is not FindingKind.GAP
    return finding.kind is FindingKind.ON_NOBODY or (isinstance(finding.fix, Add) and is_doubtful)


def _given(finding: Finding, empty: float) -> Finding:
    factor = 1 + 3 * empty if finding.kind is FindingKind.ON_NOBODY else 1 - 0.6 * empty
    reason = finding.reason + " Nothing moves there." * (empty > 0.5)
    return replace(finding, weight=finding.weight * factor, reason=reason)
