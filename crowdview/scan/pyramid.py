"""Features of a picture at each size of person that is searched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from crowdview.core.arrays import Floats, Image
from crowdview.scan.features import Planes, gradients, histograms, normalise
from crowdview.scan.filtering import empty_features
from crowdview.scan.model import REACH

LEVELS_PER_OCTAVE = 5
_CONTEXT = REACH // 2 + 1
"""The root cells beyond a window that its score depends on."""

# Frames are scanned side by side, so OpenCV's own threads would only get in the way.
cv2.setNumThreads(0)


class Region(NamedTuple):
    """Root cells to scan, counted from the picture's corner. They may lie outside the picture."""

    cell: float
    """The side of a root cell in the frame's pixels."""
    left: int
    top: int
    columns: int
    rows: int


@dataclass(frozen=True, eq=False)
class Level:
    region: Region
    root: Floats
    parts: Floats
    """The same area in cells of half the size, with `REACH` more of them on every side."""


def pyramid(image: Image, model_cell: int, regions: Iterable[Region]) -> Iterator[Level]:
    """For regions from the finest up. A cell's features are the same in any region that has it."""
    planes, halvings = np.stack(cv2.split(image)), 1
    for region in regions:
        # Halving first keeps the interpolation from skipping pixels.
        while model_cell / region.cell * halvings <= 0.5 and min(planes.shape[1:]) > 1:
            planes = np.stack([cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in planes])
            halvings *= 2
        yield _level(planes, model_cell / region.cell * halvings, model_cell, region)


def _level(planes: Planes, scale: float, cell: int, region: Region) -> Level:
    first = max(0, region.top - _CONTEXT)
    stop = min(round(planes.shape[1] * scale), (region.top + region.rows + _CONTEXT) * cell)
    pixels = gradients(_resized_rows(planes, scale, first * cell, stop))
    top, left = first - region.top, -region.left
    root = empty_features(region.rows, region.columns)
    normalise(histograms(pixels, cell), top, left, root)
    parts = empty_features(2 * (region.rows + REACH), 2 * (region.columns + REACH))
    normalise(histograms(pixels, cell // 2), 2 * top + REACH, 2 * left + REACH, parts)
    return Level(region, root, parts)


def _resized_rows(planes: Planes, scale: float, start: int, stop: int) -> Planes:
    """Some rows of the scaled picture. OpenCV would shift a crop by a fraction of a pixel."""
    width = round(planes.shape[2] * scale)
    if stop <= start or not width:
        return np.zeros((3, 1, 1), np.uint8)
    source = np.clip((np.arange(start, stop) + 0.5) / scale - 0.5, 0, planes.shape[1] - 1)
    first, last = int(source[0]), int(source[-1]) + 1
    result = np.empty((3, stop - start, width), np.uint8)
    for plane, target in zip(planes, result, strict=True):
        _blend_rows(
            cv2.resize(plane[first : last + 1], None, fx=scale, fy=1), source - first, target
        )
    return result


@njit(nogil=True, cache=True)
def _blend_rows(rows: Planes, places: Floats, out: Planes) -> None:
    for y, place in enumerate(places):
        upper, lower, line = rows[int(place)], rows[min(int(place) + 1, len(rows) - 1)], out[y]
        share = np.float32(place - int(place))
        for x in range(len(line)):
            above = np.float32(upper[x])
            line[x] = np.int32(above + share * (np.float32(lower[x]) - above) + np.float32(0.5))
