"""The method `final`: another detector's own suppression, worked out from the boxes it kept."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from crowdview.core.detections import Detections
from crowdview.core.scores import PROBABILITIES
from crowdview.methods import constants
from crowdview.methods.base import Method
from crowdview.methods.decisions import Decisions, decide_with, infer_suppression


@dataclass(frozen=True)
class FinalConstants(constants.Constants):
    threshold: float = constants.constant(
        0, "Threshold", (0, 1, 0.01), "A box must score above this."
    )


def _as_they_were_kept(hypotheses: Detections) -> Decisions:
    scores = hypotheses.extra["final_score"]
    kept = ~np.isnan(scores)
    return infer_suppression(hypotheses, kept, scores, "Not among the final boxes")


FINAL = Method(
    "final",
    partial(decide_with, _as_they_were_kept),
    FinalConstants(),
    model="",
    detectors=("candidates",),
    columns=frozenset({"final_score"}),
    takes=PROBABILITIES,
    scores=PROBABILITIES,
)
