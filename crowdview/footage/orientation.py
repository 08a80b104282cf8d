"""Turning a stored picture upright, as its tag asks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray


class Orientation(NamedTuple):
    """Three steps, in this order, that give every quarter turn and mirror image."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> "Orientation":
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def from_display_matrix(cls, matrix: Sequence[int]) -> "Orientation":
        """The matrix takes (x, y) to (ax + cy, bx + dy)."""
        a, b, _, c, d = matrix[:5]
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.transpose else (width, height)

    def apply(self, image: NDArray[Any]) -> NDArray[Any]:
        turned = cv2.transpose(image) if self.transpose else image
        if self.flip_x:
            turned = cv2.flip(turned, 1)
        if self.flip_y:
            turned = cv2.flip(turned, 0)
        return np.ascontiguousarray(turned)
