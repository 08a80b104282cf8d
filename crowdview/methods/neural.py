"""The neural method, for one frame: a network's boxes, less the doubles.

`crowdview.tracking` then revises them, as it does those of the crowd method.
"""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.parts import TYPE_KEYS
from crowdview.core.scores import gain_of
from crowdview.methods import constants
from crowdview.methods.base import Method, ScoreRange
from crowdview.methods.constants import constant
from crowdview.methods.crowd.constants import CrowdConstants
from crowdview.methods.inputs import FrameInput
from crowdview.methods.nms import SURVIVED
from crowdview.methods.stages import FORCED_IN, end_stage, forced_in, keep_responses
from crowdview.methods.trace import Outcome, Trace

LOWEST_SCORE = 0.01
DOUBLE = Outcome(
    "suppressed",
    "Suppressed",
    "Suppressed: it has an IoU of {amount:.2f} with {by}, which scores higher.",
)


@dataclass(frozen=True)
class NeuralConstants(constants.Constants):
    threshold: float = constant(
        0.05, "Threshold", (LOWEST_SCORE, 1, 0.05), "The network must score a box above this."
    )
    most_overlap: float = constant(
        0.7, "Most overlap", (0.05, 1, 0.05), "No two people overlap by more than this IoU."
    )
    track_score: float = constant(
        0.6, "Score to start a track", (0.05, 0.99, 0.05), "Weaker boxes can only continue a track."
    )
    longest_gap: float = CrowdConstants.borrow("longest_gap")

    one_frame_doubt = 0.0  # So a steady track keeps the network's own probability.

    @property
    def track_gain(self) -> float:
        return float(gain_of(np.array(self.track_score)))

    def floors(self) -> Floats:
        return np.full(len(TYPE_KEYS), float(self.threshold))


def decide(inputs: FrameInput, limits: NeuralConstants) -> Trace:
    trace = Trace(inputs, limits)
    keep_responses(trace, limits.floors())
    rows = trace.undecided()
    _suppress_doubles(trace, rows, limits.most_overlap)
    kept = trace.undecided()
    trace.decide(kept, SURVIVED)
    trace.decide(forced_in(trace), FORCED_IN)
    sentence = (
        f"{len(rows) - len(kept):,} overlap a better one by an IoU above "
        f"{limits.most_overlap:g}. The other {len(kept):,} are accepted."
    )
    end_stage(trace, "suppression", sentence, rows)
    return trace


def _suppress_doubles(trace: Trace, rows: Ints, limit: float) -> None:
    """By IoU, since a network rightly finds small people inside the boxes of near ones."""
    found, protected = trace.hypotheses, forced_in(trace)
    kept: list[int] = []
    for row in rows.tolist():
        overlaps = iou(found.box[row], found.box[kept])
        if overlaps.max(initial=0) > limit and not protected[row]:
            trace.decide(row, DOUBLE, found.id[kept[overlaps.argmax()]], overlaps.max())
        else:
            kept.append(row)


NEURAL = Method(
    "neural",
    NeuralConstants(),
    (),
    lambda model: None,
    decide,
    ScoreRange(0.0, 1.0, 0.5),
    tracks=True,
)
