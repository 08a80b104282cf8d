"""Hypotheses placed by hand, to see one rule at a time."""

import numpy as np

from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.detector import DpmDetector
from crowdview.detectors.dpm.model import Component, DpmModel
from crowdview.detectors.layout import paper_layout
from crowdview.methods.inputs import FrameInput

WEIGHTS = np.array([1.4, 0.5, 0.5, 0.5, 0.5, 0.5, 1.0, 1.0])
ANCHORS = np.array([[2, 0], [0, 5], [4, 5], [0, 12], [4, 12], [2, 18], [0, 24], [4, 24]])
MODEL = DpmModel(
    8,
    (
        Component(
            root=np.zeros((15, 5, 32)),
            parts=np.zeros((8, 6, 6, 32)),
            anchors=ANCHORS,
            deformation=np.zeros((8, 4)),
            offsets=np.zeros(8),
            bias=-WEIGHTS.sum(),
            layout=paper_layout(15, 5),
            bias_split=np.r_[np.zeros(7), -WEIGHTS],
        ),
    ),
)
DETECTOR = DpmDetector(MODEL)


def person(x, y, score, part_type=PartType.FULL_BODY, height=120, others=-2.0):
    """`others` is what the other detectors score in the same window."""
    return x, y, score, part_type, height, others


def question(*people, size=(640, 480), **more):
    """Ids follow the scores, from 1 for the highest."""
    rows = np.array(sorted(people, key=lambda p: -p[2]), float).reshape(-1, 6)
    x, y, score, part_type, height, others = rows.T
    count, part_type = len(rows), part_type.astype(np.uint8)
    part_boxes = MODEL.components[0].part_rests[0] * (height / 15)[:, None, None]
    part_boxes[..., :2] += rows[:, None, :2]
    type_scores = np.tile(others[:, None], 6)
    type_scores[np.arange(count), part_type] = score
    hypotheses = Detections.build(
        part_type=part_type,
        box=np.column_stack([x, y, height / 3, height]),
        score=score.copy(),
        mirrored=np.zeros(count, bool),
        type_scores=type_scores,
        block_scores=np.zeros((count, 15), np.float32),
        part_boxes=part_boxes.astype(np.float32),
        part_moves=np.zeros((count, 8, 2), np.float32),
    )
    return FrameInput(hypotheses, size, DETECTOR, **more)


def outcomes(trace):
    return [trace.verdict(id).outcome.key for id in trace.hypotheses.id]
