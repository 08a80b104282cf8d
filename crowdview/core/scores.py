"""The two scales that scores come in, and the logistic curve between them."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Floats

_EVEN_MARGIN, _STEEPNESS = -0.08, 5.0
"""Near a logistic fit to the DPM's tracked detections on the benchmark sequences."""


@dataclass(frozen=True)
class ScoreRange:
    """The usual span of scores, and the cut-off under which results are hidden at first."""

    low: float
    high: float
    cutoff: float


MARGINS = ScoreRange(-1.5, 3.0, 0.0)
"""Signed distances from a linear SVM's boundary. Evidence on this scale can be added up."""
PROBABILITIES = ScoreRange(0.0, 1.0, 0.5)


def to_probability(margins: Floats) -> Floats:
    return 1 / (1 + np.exp(-_STEEPNESS * np.clip(margins - _EVEN_MARGIN, -6, 6)))


def to_margin(probabilities: Floats) -> Floats:
    """The inverse of `to_probability`, for probabilities strictly between 0 and 1."""
    return _EVEN_MARGIN + np.log(probabilities / (1 - probabilities)) / _STEEPNESS


def clipped(probabilities: Floats) -> Floats:
    """Probabilities kept just inside 0 and 1, which have no margin."""
    return np.clip(probabilities, 1e-6, 1 - 1e-6)


def rescaled(scores: Floats, given: ScoreRange, wanted: ScoreRange) -> Floats:
    """Scores on one of the two scales, on the other or the same."""
    if given == wanted:
        return scores
    if wanted == PROBABILITIES:
        return to_probability(scores)
    return to_margin(clipped(scores))
