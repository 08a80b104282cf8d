"""From stored samples to an upright 8-bit image: bit depth and orientation.

Cameras often put 10, 12 or 14 bits in a 16-bit file without saying so. The bit depth is
therefore found from the samples: white is 2 to that power.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Image

Samples = NDArray[Any]
"""Shaped like an `Image`, in the type of number that its file stores."""


def bit_depth(samples: Samples) -> int:
    """The least even bit depth that holds the samples: 8 or more for integers, 0 for 0 to 1."""
    peak = int(samples.max(initial=0, where=np.isfinite(samples)))
    if samples.dtype.kind == "f" and peak < 2:  # Filters overshoot a white of 1 a little.
        return 0
    bits = peak.bit_length()
    return max(bits + bits % 2, 0 if samples.dtype.kind == "f" else 8)


def usual_depth(kind: np.dtype[Any]) -> int:
    """The depth that a type of number suggests."""
    return 0 if kind.kind == "f" else 8 * kind.itemsize


def to_8_bits(samples: Samples, least_depth: int = 0) -> Image:
    """Scale samples to 8 bits by their bit depth. Negative samples and NaN become black."""
    if samples.dtype == np.uint8:
        return samples
    depth = max(bit_depth(samples), least_depth)
    if samples.dtype.kind == "f":
        scaled = np.nan_to_num(samples).clip(0, 2.0 ** min(depth, 127)) * 2.0 ** (8 - depth)
    else:
        scaled = samples >> (depth - 8)
    return scaled.clip(0, 255).astype(np.uint8)


class Orientation(NamedTuple):
    """A rotation by quarter turns or a mirroring, as three steps applied in this order."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> "Orientation":
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def from_display_matrix(cls, matrix: Sequence[int]) -> "Orientation":
        """From FFmpeg's display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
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
