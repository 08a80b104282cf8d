"""The methods that are non-maximum suppression: the paper's two baselines, `nms` and `neural`."""

from dataclasses import dataclass

from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.parts import PartType
from crowdview.core.scores import PROBABILITIES
from crowdview.detectors.base import Detector
from crowdview.detectors.huggingface import LOWEST_SCORE
from crowdview.methods import constants
from crowdview.methods.base import Method, for_any_detector
from crowdview.methods.constants import constant
from crowdview.methods.inputs import FrameInput
from crowdview.methods.overlap import suppress
from crowdview.methods.stages import (
    FORCED_IN,
    end_stage,
    forced_in,
    keep_responses,
    suppress_overlaps,
    yield_to_winners,
)
from crowdview.methods.trace import Outcome, Trace
from crowdview.neural.hub import USUAL_MODEL

SURVIVED = Outcome("accepted", "Accepted", "Accepted: nothing better overlaps it.", accepted=True)
DOUBLE = Outcome(
    "suppressed",
    "Suppressed",
    "Suppressed: it has an IoU of {amount:.2f} with {by}, which scores higher.",
)
MIXTURE_SOURCE = (
    "The mixture method needs the published VOC2007 person model. Get VOC2007/person_final.mat "
    "from voc-release 5 (https://github.com/rbgirshick/voc-dpm)"
)


@dataclass(frozen=True)
class BaselineConstants(constants.Constants):
    threshold: float = constants.threshold(-1.2)
    suppression_overlap: float = constants.overlap(0.6)


@dataclass(frozen=True)
class NmsConstants(constants.ProbabilityConstants):
    most_overlap: float = constants.most_overlap(0.6)


@dataclass(frozen=True)
class NeuralConstants(NmsConstants):
    threshold: float = constant(
        0.05, "Threshold", (LOWEST_SCORE, 1, 0.05), "The network must score a box above this."
    )
    most_overlap: float = constants.most_overlap(0.7)
    track_score: float = constants.track_score(0.6)


def suppress_inside(inputs: FrameInput, limits: BaselineConstants) -> Trace:
    """Suppression by the share of a box that lies inside a better one, as in voc-release."""
    trace, rows = _above_threshold(inputs, limits)
    suppress_overlaps(trace, rows, limits.suppression_overlap)
    reason = f"lie more than {limits.suppression_overlap:.0%} inside a better one"
    return _accept_the_rest(trace, rows, reason)


def suppress_by_iou(inputs: FrameInput, limits: NmsConstants) -> Trace:
    """Suppression by IoU, since a network rightly finds small people inside near ones' boxes."""
    trace, rows = _above_threshold(inputs, limits)
    boxes, protected = trace.hypotheses.box[rows], forced_in(trace)[rows]
    winners, overlaps = suppress(boxes, protected, float(limits.most_overlap), True)
    yield_to_winners(trace, rows, winners, overlaps, DOUBLE)
    reason = f"overlap a better one by an IoU above {limits.most_overlap:g}"
    return _accept_the_rest(trace, rows, reason)


def _above_threshold(inputs: FrameInput, limits: constants.Constants) -> tuple[Trace, Ints]:
    trace = Trace(inputs, limits)
    keep_responses(trace, limits.floors())
    return trace, trace.undecided()


def _accept_the_rest(trace: Trace, rows: Ints, reason: str) -> Trace:
    kept = trace.undecided()
    trace.decide(kept, SURVIVED)
    trace.decide(forced_in(trace), FORCED_IN)
    sentence = f"{len(rows) - len(kept):,} {reason}. The other {len(kept):,} are accepted."
    end_stage(trace, "suppression", sentence, rows)
    return trace


def _needs_mixture(detector: Detector) -> None:
    if not detector.is_mixture:
        raise CrowdviewError(
            advised(
                MIXTURE_SOURCE,
                command_line="and give it with --model.",
                window="and choose it as the model under Detect > New run.",
            )
        )


FULL_BODY = Method(
    "full-body",
    suppress_inside,
    BaselineConstants(),
    unused_types=frozenset(PartType) - {PartType.FULL_BODY},
)
MIXTURE = Method(
    "mixture", suppress_inside, BaselineConstants(suppression_overlap=0.5), check=_needs_mixture
)
NMS = for_any_detector("nms", suppress_by_iou, NmsConstants())
NEURAL = Method(
    "neural",
    suppress_by_iou,
    NeuralConstants(),
    model=USUAL_MODEL,
    detectors=("huggingface",),
    takes=PROBABILITIES,
    scores=PROBABILITIES,
    tracks=True,
)
