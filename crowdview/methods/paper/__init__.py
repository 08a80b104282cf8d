"""The method of Wang et al. (2014): form hypotheses, then choose among them from the front."""

from crowdview.core.parts import PartType
from crowdview.methods.base import Method, needs_six_types
from crowdview.methods.inputs import FrameInput
from crowdview.methods.overlap import part_weights
from crowdview.methods.paper.constants import PaperConstants
from crowdview.methods.paper.listing import list_hypotheses
from crowdview.methods.paper.optimisation import optimise
from crowdview.methods.trace import Trace


def decide(inputs: FrameInput, limits: PaperConstants) -> Trace:
    trace = Trace(inputs, limits)
    weights = part_weights(inputs.hypotheses, inputs.model)
    list_hypotheses(trace, weights, limits)
    optimise(trace, weights, limits)
    return trace


PAPER = Method("paper", PaperConstants(), tuple(PartType), needs_six_types, decide)
