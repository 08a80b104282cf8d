"""What every method provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crowdview.core.arrays import Boxes, Floats
from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.parts import PartType
from crowdview.core.scores import MARGINS, PROBABILITIES, ScoreRange
from crowdview.detectors.base import Detector
from crowdview.methods.constants import Constants
from crowdview.methods.inputs import FrameInput
from crowdview.methods.trace import Trace


def needs_one_component(detector: Detector) -> None:
    if detector.is_mixture:
        raise CrowdviewError(
            advised(
                "This model is a mixture.",
                command_line="Use it with --method mixture.",
                window="Choose the method mixture under Detect > New run.",
            )
        )


def needs_six_types(detector: Detector) -> None:
    """Of a detector that has parts at all."""
    needs_one_component(detector)
    if detector.layout and detector.part_types != tuple(PartType):
        estimate = (
            "Estimate one with "
            "'crowdview train --start MODEL --split-only --crops FOLDER --empty FOLDER -o NEW.npz' "
            "and use the new file"
        )
        raise CrowdviewError(
            advised(
                "This model has no bias split, which the part detectors need.",
                command_line=f"{estimate}, or choose --method full-body.",
                window=f"{estimate}, or choose the method full-body.",
            )
        )


@dataclass(frozen=True, eq=False)
class Method:
    """One way to turn a frame's hypotheses into detections. List it in `registry.py`."""

    name: str
    decide: Callable[[FrameInput, Any], Trace]
    """Takes constants of the same class as the defaults."""
    defaults: Constants
    model: str = "dpm"
    """The model that it uses if none is given."""
    detectors: tuple[str, ...] = ("dpm",)
    """The kinds of detector that it was made for. A model of unknown kind is taken for the last."""
    columns: frozenset[str] = frozenset()
    """The optional columns of `Detections` that it needs."""
    check: Callable[[Detector], None] = needs_one_component
    """Raises a `CrowdviewError` for a model that has those columns, and yet will not do."""
    unused_types: frozenset[PartType] = frozenset()
    takes: ScoreRange = MARGINS
    """The scale of its threshold. The pipeline puts each detector's scores on it."""
    scores: ScoreRange = MARGINS
    """The scale of its detections."""
    defaults_for: Callable[[type[Detector]], Constants] | None = None
    """In place of `defaults`, if they depend on a detector's score scale or columns."""
    tracks: bool = False
    """Whether it learns the scene from other frames, and links its detections into tracks."""
    clear_people: Callable[[FrameInput, Any], tuple[Boxes, Floats]] | None = None
    """For learning the scene: the boxes and gains of those who are clear by appearance alone."""
    code: str = ""
    """A hash of its code, if that is not crowdview's own."""


def for_any_detector(
    name: str, decide: Callable[[FrameInput, Any], Trace], defaults: Constants
) -> Method:
    """A method that needs only boxes and probabilities, and whose detections are tracked."""
    return Method(
        name,
        decide,
        defaults,
        model="network",
        detectors=("network", "onnx", "candidates", "huggingface", "dpm"),
        check=lambda detector: None,
        takes=PROBABILITIES,
        scores=PROBABILITIES,
        tracks=True,
    )
