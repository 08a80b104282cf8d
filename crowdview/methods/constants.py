"""The numbers that a method decides by, described well enough to edit, check and save."""

from dataclasses import dataclass, field, fields
from typing import Any, Protocol, runtime_checkable

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import TYPE_KEYS
from crowdview.core.scores import to_margin

LOWEST_THRESHOLD = -1.5
"""Below this nearly every window of every detector responds."""
MOST_LINK_COST = 6.0


@dataclass(frozen=True)
class Constant:
    label: str
    lowest: float
    highest: float
    step: float
    help: str


def constant(default: float, label: str, limits: tuple[float, float, float], help: str) -> Any:
    """A field of `Constants`. `limits` is its lowest value, its highest and a useful step."""
    return field(default=default, metadata={"constant": Constant(label, *limits, help)})


def threshold(default: float) -> Any:
    limits = (LOWEST_THRESHOLD, 5, 0.05)
    return constant(default, "Threshold", limits, "A response must score above this (θ).")


def overlap(default: float) -> Any:
    return constant(
        default,
        "Suppression overlap",
        (0, 1, 0.05),
        "A response is suppressed when more than this share of it lies inside a better one.",
    )


def most_overlap(default: float) -> Any:
    return constant(
        default, "Most overlap", (0.05, 1, 0.05), "No two people overlap by more than this IoU."
    )


def track_score(default: float) -> Any:
    help = "Weaker boxes can only continue a track."
    return constant(default, "Score to start a track", (0.05, 0.99, 0.05), help)


def longest_gap() -> Any:
    help = "Seconds for which a hidden person is carried. 0 turns tracking off."
    return constant(5.5, "Longest gap", (0, 6, 0.1), help)


@dataclass(frozen=True)
class Constants:
    """Each method extends this with its own fields."""

    threshold: float

    @classmethod
    def described(cls) -> dict[str, Constant]:
        return {entry.name: entry.metadata["constant"] for entry in fields(cls)}

    @property
    def uses_prior(self) -> bool:
        """Whether the method drops what a size prior rules out, so that it need not be scanned."""
        return False

    def floors(self) -> Floats:
        """By part type, the score above which a response is put to the method."""
        return np.full(len(TYPE_KEYS), float(self.threshold))

    def __post_init__(self) -> None:
        for name, limits in self.described().items():
            value = getattr(self, name)
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if not (is_number and limits.lowest <= value <= limits.highest):
                raise CrowdviewError(
                    f"{name} must be a number from {limits.lowest:g} to {limits.highest:g}, "
                    f"not {value!r}."
                )


@dataclass(frozen=True)
class ProbabilityConstants(Constants):
    """For a method that takes and gives probabilities, and whose detections are then tracked."""

    threshold: float = constant(0.01, "Threshold", (0, 1, 0.01), "A box must score above this.")
    track_score: float = track_score(0.5)
    longest_gap: float = longest_gap()

    one_frame_doubt = cover_gain = 0.0  # So a steady track keeps the detector's own probability.
    most_link_cost = MOST_LINK_COST

    @property
    def track_gain(self) -> float:
        return float(to_margin(np.array(self.track_score)))


@runtime_checkable
class TrackLimits(Protocol):
    """What the tracker reads from the constants of a method that uses time."""

    @property
    def track_gain(self) -> float: ...

    @property
    def longest_gap(self) -> float: ...

    @property
    def one_frame_doubt(self) -> float:
        """What the method took from each detection's gain, and a track gives back."""

    @property
    def cover_gain(self) -> float:
        """Added for a tracked person who is wholly covered by surer ones, and so hard to see."""

    @property
    def most_link_cost(self) -> float:
        """The worst match, as minus its log-likelihood, that still continues a track."""
