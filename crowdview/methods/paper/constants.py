"""The paper's constants, and ours for what it leaves open."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.parts import TYPE_KEYS, PartType
from crowdview.methods import constants
from crowdview.methods.constants import constant

PAPER_THRESHOLD = 0.0
"""The paper's θ. What scores under it is decided last, and only completes the curves."""

_SHARE = (0, 1, 0.05)
_FORCE = (0, 10, 0.1)


@dataclass(frozen=True)
class PaperConstants(constants.Constants):
    threshold: float = constants.threshold(-0.6)
    head_shoulder_extra: float = constant(
        0.2, "Head-shoulder extra", (0, 5, 0.05), "Added to the head-shoulder detector's threshold."
    )
    least_inside: float = constant(
        0.7, "Least inside", _SHARE, "The share of a person that must lie inside the picture."
    )
    suppression_overlap: float = constants.overlap(0.7)
    merge_attraction: float = constant(
        1.5, "Merge attraction", _FORCE, "Responses of one detector merge above this attraction."
    )
    nomination_cover: float = constant(
        0.8,
        "Nomination cover",
        _SHARE,
        "A partial hypothesis is listed if this share of the parts that it lacks is hidden.",
    )
    in_front: float = constant(
        0.1,
        "In front by",
        (0, 1, 0.02),
        "To hide a partial hypothesis, feet must be lower by this share of its height.",
    )
    group_attraction: float = constant(
        0.2,
        "Group attraction",
        _FORCE,
        "Above this attraction, two hypotheses are rival readings of one person.",
    )
    hidden_cover: float = constant(
        0.85, "Hidden from", _SHARE, "A part is hidden once this share of it is covered."
    )
    least_visible_parts: float = constant(
        2, "Least visible parts", (0, 8, 1), "A choice with fewer visible parts is rejected."
    )

    def extras(self) -> Floats:
        """By part type, what is added to the threshold."""
        return self.head_shoulder_extra * (np.arange(len(TYPE_KEYS)) == PartType.HEAD_SHOULDER)
