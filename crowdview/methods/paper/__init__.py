"""The method of Wang et al. (2014): form hypotheses, then choose among them from the front."""

from crowdview.methods.base import Method, needs_six_types
from crowdview.methods.inputs import FrameInput
from crowdview.methods.paper.constants import PaperConstants
from crowdview.methods.paper.listing import list_hypotheses
from crowdview.methods.paper.optimisation import optimise
from crowdview.methods.trace import Trace


def decide(inputs: FrameInput, limits: PaperConstants) -> Trace:
    trace = Trace(inputs, limits)
    weights = inputs.detector.part_weights(inputs.hypotheses)
    assert weights is not None
    list_hypotheses(trace, weights, limits)
    optimise(trace, weights, limits)
    return trace


PAPER = Method(
    "paper",
    decide,
    PaperConstants(),
    columns=frozenset({"type_scores", "part_boxes", "part_moves"}),
    check=needs_six_types,
)
