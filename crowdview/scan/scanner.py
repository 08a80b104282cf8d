"""Scan a picture: the costly stage, which depends on no other frame."""

import math
from collections.abc import Iterator

import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.core.errors import CrowdviewError
from crowdview.scan.heights import Heights
from crowdview.scan.model import Model
from crowdview.scan.pyramid import LEVELS_PER_OCTAVE, Level, pyramid
from crowdview.scan.responses import Responses, find_responses
from crowdview.scan.scores import ScoreMaps, Scorer

SCAN_VERSION = 1
"""Raise it when a change alters what the scan finds, so that stored scans are not reused."""

MAX_SCANNED_PIXELS = 150_000_000
"""Of the frame as enlarged for the smallest people. One such frame takes about 4 GB."""

_SIDE_MARGIN, _END_MARGIN = 0.4, 0.27
"""How much of a window may lie past a side, and past the top or bottom, of the picture."""


class Scanner:
    """A model, made ready to scan. Threads may share it."""

    def __init__(self, model: Model, detector_bias: Floats | None = None) -> None:
        """`detector_bias`, shape (6,), replaces the model's. NaN leaves a detector unscored."""
        self.model = model
        self._scorers = [Scorer(component, detector_bias) for component in model.components]
        rows, columns, _ = np.max([c.root.shape for c in model.components], axis=0)
        self._margin = (round(_SIDE_MARGIN * columns), round(_END_MARGIN * rows))

    def levels(self, image: Image, heights: Heights) -> Iterator[Level]:
        height, width, _ = image.shape
        smallest, largest = heights.for_frame(width, height)
        first_cell = smallest / min(c.person_rows for c in self.model.components)
        if width * height * (self.model.cell / first_cell) ** 2 > MAX_SCANNED_PIXELS:
            raise CrowdviewError(
                f"Searching a {width}x{height} frame for people of {smallest:g} px needs too much "
                "memory. Raise --min-height."
            )
        count = 1 + round(LEVELS_PER_OCTAVE * math.log2(largest / smallest))
        return pyramid(image, self.model.cell, first_cell, count, self._margin)

    def score(self, level: Level) -> list[ScoreMaps]:
        """One for each component."""
        return [scorer.score(level) for scorer in self._scorers]

    def score_maps(self, image: Image, heights: Heights) -> Iterator[ScoreMaps]:
        for level in self.levels(image, heights):
            yield from self.score(level)

    def scan(self, image: Image, heights: Heights, floors: Floats | float) -> Responses:
        return find_responses(self.model, self.score_maps(image, heights), floors)
