"""From a gain to the probability that a detection is a person, and back."""

import numpy as np

from crowdview.core.arrays import Floats

_EVEN_GAIN, _STEEPNESS = -0.08, 5.0
"""Near a logistic fit to the tracked detections of the benchmark sequences."""

ONE_FRAME_DOUBT = 0.2
"""Taken from a gain that rests on one frame. A track's gain is a mean, and so is steadier."""


def probability(gain: Floats) -> Floats:
    return 1 / (1 + np.exp(-_STEEPNESS * np.clip(gain - _EVEN_GAIN, -6, 6)))


def gain_of(probabilities: Floats) -> Floats:
    return _EVEN_GAIN + np.log(probabilities / (1 - probabilities)) / _STEEPNESS
