"""Features of a picture at every size of person that is searched."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.scan.features import Planes, gradients, histograms, normalise
from crowdview.scan.filtering import empty_features
from crowdview.scan.model import REACH

LEVELS_PER_OCTAVE = 5

# Frames are scanned side by side, so OpenCV's own threads would only get in the way.
cv2.setNumThreads(0)


@dataclass(frozen=True, eq=False)
class Level:
    cell: float
    """The side of a root cell in the frame's pixels."""
    margin: tuple[int, int]
    """How many root cells lie past each side, and past the top and bottom, of the picture."""
    root: Floats
    parts: Floats
    """The same area in cells of half the size, with `REACH` more of them on every side."""


def pyramid(
    image: Image, model_cell: int, first_cell: float, count: int, margin: tuple[int, int]
) -> Iterator[Level]:
    """Up to `count` levels, one octave chain after another, so that few are in memory at once."""
    planes = np.ascontiguousarray(image.transpose(2, 0, 1))
    for step in range(min(LEVELS_PER_OCTAVE, count)):
        cell = first_cell * 2 ** (step / LEVELS_PER_OCTAVE)
        picture, fine = _resize(planes, model_cell / cell), None
        for _ in range(step, count, LEVELS_PER_OCTAVE):
            pixels = gradients(picture)
            coarse = histograms(pixels, model_cell)
            if fine is None:
                fine = histograms(pixels, model_cell // 2)
            del pixels
            yield _level(cell, coarse, fine, margin)
            # One octave's root cells are the next one's part cells.
            picture, fine, cell = _resize(picture, 0.5), coarse, 2 * cell


def _level(cell: float, coarse: Floats, fine: Floats, margin: tuple[int, int]) -> Level:
    left, top = margin
    rows, columns = coarse.shape[1] + 2 * top, coarse.shape[2] + 2 * left
    root = empty_features(rows, columns)
    normalise(coarse, top, left, root)
    parts = empty_features(2 * (rows + REACH), 2 * (columns + REACH))
    normalise(fine, 2 * top + REACH, 2 * left + REACH, parts)
    return Level(cell, margin, root, parts)


def _resize(planes: Planes, scale: float) -> Planes:
    # Halving first keeps the interpolation from skipping pixels.
    while scale < 0.5:
        planes, scale = _resize(planes, 0.5), 2 * scale
    height, width = (round(size * scale) for size in planes.shape[1:])
    result = np.zeros((3, max(height, 1), max(width, 1)), np.uint8)
    if height and width:
        for source, target in zip(planes, result, strict=True):
            # A factor, unlike a size, is applied exactly, so cells line up between octaves.
            cv2.resize(source, None, target, scale, scale, cv2.INTER_LINEAR)
    return result
