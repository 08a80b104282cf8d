"""The crowd method's constants."""

from dataclasses import dataclass, replace

from crowdview.core.arrays import Floats
from crowdview.core.parts import PartType
from crowdview.core.scores import PROBABILITIES
from crowdview.detectors.base import Detector
from crowdview.methods import constants
from crowdview.methods.constants import constant

_GAIN = (-2, 3, 0.05)
_WEIGHT = (0, 5, 0.1)


@dataclass(frozen=True)
class CrowdConstants(constants.Constants):
    threshold: float = constants.threshold(-1.0)
    partial_extra: float = constant(
        0.6, "Part detector extra", _WEIGHT, "Added to the threshold of the five part detectors."
    )
    hidden_cost: float = constant(
        0.6, "Cost of being hidden", _WEIGHT, "What a wholly hidden person would cost."
    )
    size_weight: float = constant(
        0.9,
        "Size prior weight",
        _WEIGHT,
        "The cost of the worst size allowed. 0 turns the prior off.",
    )
    foreground_weight: float = constant(
        1.0,
        "Foreground weight",
        _WEIGHT,
        "What a person who is all foreground gains over one who is none of it.",
    )
    most_overlap: float = constants.most_overlap(0.55)
    person_cost: float = constant(
        0.0, "Cost of a person", _GAIN, "The search keeps a person only for a gain above this."
    )
    least_gain: float = constant(
        -0.7,
        "Least gain",
        _GAIN,
        "Weak detections are added down to this gain, for tracks and curves.",
    )
    track_gain: float = constant(
        0.45, "Gain to start a track", _GAIN, "Weaker detections can only continue a track."
    )
    longest_gap: float = constants.longest_gap()

    one_frame_doubt = 0.2
    """Taken from a gain that rests on one frame. A track's gain is a mean, and so is steadier."""
    cover_gain, most_link_cost = 0.0, constants.MOST_LINK_COST
    hiding_excuses = True
    """Whether a weak hypothesis gains by being hidden. A detector that is trained on hidden people
    has already allowed for that."""
    drops_wrong_sizes = True
    """Whether the size prior rules people out, and does not merely count against them."""

    @property
    def uses_prior(self) -> bool:
        return self.size_weight > 0

    def floors(self) -> Floats:
        floors = super().floors()
        floors[[each for each in PartType if each != PartType.FULL_BODY]] += self.partial_extra
        return floors


@dataclass(frozen=True)
class CalibratedCrowdConstants(CrowdConstants):
    """For a detector whose scores are probabilities, and which finds people in any pose."""

    one_frame_doubt = 0.0
    cover_gain, most_link_cost = 0.25, 4.5
    hiding_excuses = drops_wrong_sizes = False


CALIBRATED_DEFAULTS = CalibratedCrowdConstants(
    threshold=-0.8,
    partial_extra=0.0,
    hidden_cost=0.45,
    size_weight=0.25,
    foreground_weight=0.85,
    most_overlap=0.62,
    person_cost=0.0,
    least_gain=-0.8,
    track_gain=0.22,
)
PLAIN_DEFAULTS = replace(
    CALIBRATED_DEFAULTS, threshold=-1.05, hidden_cost=0.2, least_gain=-1.1, track_gain=-0.1
)
"""For plain boxes. Their detector scores a hidden person low, and does not say what is hidden."""


def defaults_for(kind: type[Detector]) -> CrowdConstants:
    if kind.scores != PROBABILITIES:
        return CrowdConstants()
    return CALIBRATED_DEFAULTS if "visibility" in kind.columns else PLAIN_DEFAULTS
