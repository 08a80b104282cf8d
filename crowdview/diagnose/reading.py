"""What a trace says about one hypothesis."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.parts import TYPE_LABELS
from crowdview.methods.trace import NOBODY, Trace


def name(trace: Trace, hypothesis: int) -> str:
    kind = trace.hypotheses.part_type[trace.hypotheses.rows_of(hypothesis)]
    return f"#{hypothesis} ({TYPE_LABELS[kind]})"


def accepted_at(trace: Trace, box: Boxes) -> int:
    """The id of the detection with this box, or `NOBODY`. A run's ids may be from another scan."""
    found = trace.detections
    overlaps = iou(box, found.box)
    return int(found.id[overlaps.argmax()]) if (overlaps > 0.5).any() else NOBODY


def figures(trace: Trace, hypothesis: int) -> list[str]:
    """What it was weighed by in the step that decided it, and in the last, which may revise it."""
    lines = []
    for index in sorted({trace.verdict(hypothesis).step, trace.step_count - 1}):
        step = trace.step(index)
        for place in np.flatnonzero(step.candidates == hypothesis):
            values = {title: column[place] for title, column in step.columns.items()}
            known = [
                f"{k} {round(float(v), 2) + 0:g}" for k, v in values.items() if not np.isnan(v)
            ]
            remark = [step.remarks[hypothesis]] if hypothesis in step.remarks else []
            lines.append(f"{step.title}: {', '.join(known + remark)}.")
    return lines


def block_evidence(trace: Trace, hypothesis: int) -> tuple[Floats, Flags]:
    """What each block says for a hypothesis, and whether its part type uses that block."""
    found = trace.hypotheses.take(trace.hypotheses.rows_of([hypothesis]))
    used = trace.inputs.layout.membership[found.part_type[0]]
    # The other components of a mixture sum all of their blocks.
    return trace.inputs.detector.block_evidence(found)[0], used | ~used.any()


@dataclass(frozen=True, eq=False)
class Neighbours:
    ids: Ints
    columns: dict[str, Floats]


def neighbours(trace: Trace, hypothesis: int, most: int = 8) -> Neighbours:
    """The detections that touch it and whoever decided it, from the largest overlap down."""
    from crowdview.methods.overlap import attraction, exclusion

    hypotheses = trace.hypotheses
    row = hypotheses.rows_of(hypothesis)
    overlaps = iou(hypotheses.box[row], hypotheses.box)
    wanted = (trace.accepted & (overlaps > 0)) | (hypotheses.id == trace.verdict(hypothesis).by)
    rows = np.flatnonzero(wanted & (hypotheses.id != hypothesis))
    rows = rows[np.argsort(-overlaps[rows], kind="stable")][:most]
    columns = {"IoU": overlaps[rows]}
    near = hypotheses.take(np.r_[row, rows])
    if (weights := trace.inputs.detector.part_weights(near)) is not None:
        pairs = near.part_boxes, weights, 0, np.arange(1, len(near))
        columns |= {"attraction": attraction(*pairs), "exclusion": exclusion(*pairs)}
    return Neighbours(hypotheses.id[rows], columns)
