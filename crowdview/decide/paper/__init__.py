"""The method of Wang et al. (2014): form hypotheses, then choose among them from the front."""

from crowdview.core.detectors import Detector
from crowdview.decide.method import Method, needs_six_detectors
from crowdview.decide.overlap import part_weights
from crowdview.decide.paper.constants import PaperConstants
from crowdview.decide.paper.listing import list_hypotheses
from crowdview.decide.paper.optimisation import optimise
from crowdview.decide.question import Question
from crowdview.decide.trace import Trace


def decide(question: Question, limits: PaperConstants) -> Trace:
    trace = Trace(question, limits)
    weights = part_weights(question.hypotheses, question.model)
    list_hypotheses(trace, weights, limits)
    optimise(trace, weights, limits)
    return trace


PAPER = Method("paper", PaperConstants(), tuple(Detector), needs_six_detectors, decide)
