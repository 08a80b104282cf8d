"""What a fixed camera sees when nobody is there."""

from collections.abc import Callable
from functools import cached_property

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Image
from crowdview.core.boxes import to_corners
from crowdview.footage import Footage

_SAMPLES, _WIDTH, _DIFFERS, _MOST_KEPT = 15, 240, 22, 1000
_FILLED = 0.3
"""A person changes at least this share of their box."""


class Backdrop:
    """It keeps what it has read, so that auditing again after an edit is quick."""

    def __init__(self, footage: Footage, before_reading: Callable[[], None] = lambda: None) -> None:
        self.footage, self._before_reading = footage, before_reading
        self._scale = min(1.0, _WIDTH / footage.width)
        self._changed: dict[int, Flags] = {}

    def bareness(self, frame: int, box: Boxes) -> float:
        """1 where the box holds only the backdrop, down to 0 where it could hold a person."""
        if frame not in self._changed:
            if len(self._changed) == _MOST_KEPT:
                self._changed.clear()
            self._changed[frame] = abs(self._empty - self._small(frame)).max(axis=2) > _DIFFERS
        left, top, right, bottom = (to_corners(box) * self._scale).round().clip(0).astype(int)
        inside = self._changed[frame][top:bottom, left:right]
        return max(0.0, 1 - float(inside.mean()) / _FILLED) if inside.size else 0.0

    @cached_property
    def _empty(self) -> Floats:
        frames = np.unique(np.linspace(1, self.footage.frame_count, _SAMPLES).astype(int))
        return np.asarray(np.median([self._small(frame) for frame in frames.tolist()], axis=0))

    def _small(self, frame: int) -> Image:
        self._before_reading()
        size = [
            max(1, round(side * self._scale)) for side in (self.footage.width, self.footage.height)
        ]
        return np.asarray(cv2.resize(self.footage.read(frame), size, interpolation=cv2.INTER_AREA))
