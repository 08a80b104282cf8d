"""The fixed camera. The world is in metres: x to the right, y away from the camera, z up."""

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Floats

WIDTH, HEIGHT = 960, 540
FPS = 25
FRAME_COUNT = 300

POSITION = np.array([0.0, -29.5, 11.3], np.float32)
_FOCAL_LENGTH = 1700
_PITCH = np.radians(21)
_CENTRE = np.array([WIDTH / 2, HEIGHT / 2], np.float32)
_RIGHT_DOWN_AHEAD = np.array(
    [[1, 0, 0], [0, -np.sin(_PITCH), -np.cos(_PITCH)], [0, np.cos(_PITCH), -np.sin(_PITCH)]],
    np.float32,
)


def project(points: Floats) -> Floats:
    """World points, shape (3, n), to rows of pixel x, pixel y and depth."""
    seen = _RIGHT_DOWN_AHEAD @ (points - POSITION[:, None])
    seen[:2] = seen[:2] * (_FOCAL_LENGTH / seen[2]) + _CENTRE[:, None]
    return seen


def ground_under(pixels: ArrayLike) -> Floats:
    """The x and y on the ground that pixels show. Shape (..., 2), in and out."""
    slopes = (np.asarray(pixels, np.float32) - _CENTRE) / _FOCAL_LENGTH
    rays = slopes @ _RIGHT_DOWN_AHEAD[:2] + _RIGHT_DOWN_AHEAD[2]
    return POSITION[:2] - rays[..., :2] * (POSITION[2] / rays[..., 2:])
