"""From a gain to the probability that a detection is a person, and back."""

import numpy as np

from crowdview.core.arrays import Floats

_EVEN_GAIN, _STEEPNESS = 0.0, 4.0


def probability(gain: Floats) -> Floats:
    return 1 / (1 + np.exp(-_STEEPNESS * np.clip(gain - _EVEN_GAIN, -8, 8)))


def gain_of(probabilities: Floats) -> Floats:
    return _EVEN_GAIN + np.log(probabilities / (1 - probabilities)) / _STEEPNESS
