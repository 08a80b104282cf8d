"""What a method must provide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import DpmModel
from crowdview.methods.constants import Constants
from crowdview.methods.inputs import FrameInput
from crowdview.methods.trace import Trace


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
    part_types: tuple[PartType, ...]
    """Those that the scan must score."""
    check_model: Callable[[DpmModel], None]
    """Raises a `CrowdviewError` for a model that the method cannot use."""
    decide: Callable[[FrameInput, Any], Trace]
    """Takes constants of the same class as `defaults`."""
    scores: ScoreRange = SVM_SCORES
    tracks: bool = False
    """Whether it learns the scene from other frames, and links its detections into tracks."""

    @property
    def uses_parts(self) -> bool:
        """Whether its hypotheses come from a part model, and not from a neural network."""
        return bool(self.part_types)


def needs_one_component(model: DpmModel) -> None:
    if len(model.components) > 1:
        raise CrowdviewError("This model is a mixture. Use it with --method mixture.")


def needs_six_types(model: DpmModel) -> None:
    needs_one_component(model)
    if model.part_types != tuple(PartType):
        raise CrowdviewError(
            "This model has no bias split, which the part detectors need. Estimate one with "
            "'crowdview train --start MODEL --split-only --crops FOLDER --empty FOLDER -o NEW.npz' "
            "and use the new file, or choose --method full-body."
        )
