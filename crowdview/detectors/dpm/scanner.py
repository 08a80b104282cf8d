"""Scan a picture: the costly stage, which depends on no other frame."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.core.errors import CrowdviewError, advised
from crowdview.detectors.base import FootRows
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.pyramid import LEVELS_PER_OCTAVE, Level, Region, pyramid
from crowdview.detectors.dpm.responses import Responses, find_responses
from crowdview.detectors.dpm.scores import LevelScores, Scorer
from crowdview.detectors.heights import Heights

MAX_SCANNED_PIXELS = 150_000_000
"""Of the frame as enlarged for the smallest people."""

_SIDE_MARGIN, _END_MARGIN = 0.4, 0.27
"""How much of a window may lie past a side, and past the top or bottom, of the picture."""

_USUAL_SMALLEST = 40
_USUAL_SMALLEST_SHARE = 40 / 576
"""Of a larger frame's shorter side, so that the work is the same at any resolution."""
_LARGEST_SHARE = 1.25


def height_range(heights: Heights, width: int, height: int) -> tuple[float, float]:
    """The smallest and largest person to search a frame of this size for, in pixels."""
    usual = max(_USUAL_SMALLEST, min(width, height) * _USUAL_SMALLEST_SHARE)
    smallest = heights.smallest or min(usual, heights.largest or usual)
    return smallest, max(smallest, min(heights.largest or math.inf, _LARGEST_SHARE * height))


class Scanner:
    """A model, made ready to scan. Threads may share it."""

    def __init__(self, model: DpmModel, type_bias: Floats | None = None) -> None:
        """`type_bias`, shape (6,), replaces the model's. NaN leaves a detector unscored."""
        self.model = model
        self._scorers = [Scorer(component, type_bias) for component in model.components]

    def regions(self, image: Image, heights: Heights, feet: FootRows | None = None) -> list[Region]:
        """What to scan at each size: all of the picture, or the rows that `feet` allows."""
        height, width, _ = image.shape
        smallest, largest = height_range(heights, width, height)
        component = min(self.model.components, key=lambda c: c.person_rows)
        first_cell = smallest / component.person_rows
        if width * height > MAX_SCANNED_PIXELS * (first_cell / self.model.cell) ** 2:
            raise CrowdviewError(
                advised(
                    f"Searching a {width}x{height} frame for people of {smallest:g} px "
                    "needs too much memory.",
                    command_line="Raise --min-height.",
                    window="Raise 'Smallest person' under Detect > New run.",
                )
            )
        rows, columns, _ = component.root.shape
        side, end = round(_SIDE_MARGIN * columns), round(_END_MARGIN * rows)
        to_feet = component.person_boxes[0, 1] + component.person_rows
        regions = []
        for level in range(1 + round(LEVELS_PER_OCTAVE * math.log2(largest / smallest))):
            cell = float(first_cell * 2 ** (level / LEVELS_PER_OCTAVE))
            top, bottom = -end, round(height / cell) + end
            if feet:
                first, last = np.divide(feet(cell * component.person_rows), cell) - to_feet
                top, bottom = math.ceil(max(top, first)), math.floor(min(bottom, last + rows))
            if bottom - top >= rows or not feet:
                regions.append(
                    Region(cell, -side, top, round(width / cell) + 2 * side, bottom - top)
                )
        return regions

    def levels(self, image: Image, regions: list[Region]) -> Iterator[Level]:
        return pyramid(image, self.model.cell, regions)

    def score(self, level: Level) -> list[LevelScores]:
        """One for each component."""
        return [scorer.score(level) for scorer in self._scorers]

    def score_maps(self, image: Image, where: Heights | list[Region]) -> Iterator[LevelScores]:
        regions = self.regions(image, where) if isinstance(where, Heights) else where
        # Mapped, so that one level's features are freed before the next one's are made.
        return chain.from_iterable(map(self.score, self.levels(image, regions)))

    def scan(
        self, image: Image, where: Heights | list[Region], floors: Floats | float
    ) -> Responses:
        return find_responses(self.model, self.score_maps(image, where), floors)
