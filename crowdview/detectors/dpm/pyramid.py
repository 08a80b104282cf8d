"""Features of a picture at each size of person that is searched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from crowdview.core.arrays import Floats, Image
from crowdview.detectors.dpm.deformation import REACH
from crowdview.detectors.dpm.features import gradients, histograms, normalise
from crowdview.detectors.dpm.filtering import empty_features

LEVELS_PER_OCTAVE = 5
_SAMPLING = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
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


def pyramid(image: Image, model_cell: int, regions: Sequence[Region]) -> Iterator[Level]:
    """For regions from the finest up. A cell's features are the same in any region that has it."""
    planes, halvings = list(cv2.split(image)) if regions else [], 1
    for region in regions:
        # Halving first keeps the interpolation from skipping pixels.
        while model_cell / region.cell * halvings <= 0.5 and min(planes[0].shape) > 1:
            planes = [cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in planes]
            halvings *= 2
        yield _level(planes, model_cell / region.cell * halvings, model_cell, region)


def _level(planes: Sequence[MatLike], scale: float, cell: int, region: Region) -> Level:
    def span(start: int, cells: int, pixels: int) -> tuple[int, int, float]:
        """Along one axis: the first cell's place, the pixels, and where they are from."""
        first = max(start - _CONTEXT, 0)
        stop = min(round(pixels * scale), (start + cells + _CONTEXT) * cell)
        return first - start, max(stop - first * cell, 1), (first * cell + 0.5) / scale - 0.5

    left, width, x = span(region.left, region.columns, planes[0].shape[1])
    top, height, y = span(region.top, region.rows, planes[0].shape[0])
    to_source = np.array([[1 / scale, 0, x], [0, 1 / scale, y]])
    scaled = np.empty((3, height, width), np.uint8)
    for plane, target in zip(planes, scaled, strict=True):
        cv2.warpAffine(plane, to_source, (width, height), target, _SAMPLING, cv2.BORDER_REPLICATE)

    pixels = gradients(scaled)
    del scaled, target
    root = empty_features(region.rows, region.columns)
    normalise(histograms(pixels, cell), top, left, root)
    parts = empty_features(2 * (region.rows + REACH), 2 * (region.columns + REACH))
    normalise(histograms(pixels, cell // 2), 2 * top + REACH, 2 * left + REACH, parts)
    return Level(region, root, parts)
