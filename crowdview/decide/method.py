"""What a method must provide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crowdview.core.detectors import Detector
from crowdview.core.errors import CrowdviewError
from crowdview.decide.constants import Constants
from crowdview.decide.question import Question
from crowdview.decide.trace import Trace
from crowdview.scan.model import Model


@dataclass(frozen=True)
class ScoreRange:
    """The usual span of scores, and the cut-off under which results are hidden at first."""

    low: float
    high: float
    cutoff: float


SVM_SCORES = ScoreRange(-1.5, 3.0, 0.0)


@dataclass(frozen=True)
class Method:
    name: str
    defaults: Constants
    detectors: tuple[Detector, ...]
    """Those that the scan must score."""
    check_model: Callable[[Model], None]
    """Raises a `CrowdviewError` for a model that the method cannot use."""
    decide: Callable[[Question, Any], Trace]
    """Takes constants of the same class as `defaults`."""
    scores: ScoreRange = SVM_SCORES


def needs_one_component(model: Model) -> None:
    if len(model.components) > 1:
        raise CrowdviewError("This model is a mixture. Use it with --method mixture.")
