"""The paper's two baselines: a part model, then non-maximum suppression."""

from dataclasses import dataclass

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import DpmModel
from crowdview.methods import constants
from crowdview.methods.base import Method, needs_one_component
from crowdview.methods.inputs import FrameInput
from crowdview.methods.stages import (
    FORCED_IN,
    end_stage,
    forced_in,
    keep_responses,
    suppress_overlaps,
)
from crowdview.methods.trace import Outcome, Trace

SURVIVED = Outcome("accepted", "Accepted", "Accepted: nothing better overlaps it.", accepted=True)

MIXTURE_ADVICE = (
    "The mixture method needs the published VOC2007 person model. Get VOC2007/person_final.mat "
    "from voc-release 5 (https://github.com/rbgirshick/voc-dpm) and give it with --model."
)


@dataclass(frozen=True)
class BaselineConstants(constants.Constants):
    threshold: float = constants.threshold(-1.2)
    suppression_overlap: float = constants.overlap(0.6)


def decide(inputs: FrameInput, limits: BaselineConstants) -> Trace:
    trace = Trace(inputs, limits)
    keep_responses(trace, limits.floors())
    rows = trace.undecided()
    suppress_overlaps(trace, rows, limits.suppression_overlap)
    kept = trace.undecided()
    sentence = (
        f"{len(rows) - len(kept):,} lie more than {limits.suppression_overlap:.0%} inside a "
        f"better one. The other {len(kept):,} are accepted."
    )
    trace.decide(kept, SURVIVED)
    trace.decide(forced_in(trace), FORCED_IN)
    end_stage(trace, "suppression", sentence, rows)
    return trace


def _needs_mixture(model: DpmModel) -> None:
    if len(model.components) == 1:
        raise CrowdviewError(MIXTURE_ADVICE)


FULL_BODY = Method(
    "full-body", BaselineConstants(), (PartType.FULL_BODY,), needs_one_component, decide
)
MIXTURE = Method(
    "mixture", BaselineConstants(suppression_overlap=0.5), tuple(PartType), _needs_mixture, decide
)
