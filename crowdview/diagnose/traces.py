"""Reading a trace: what it says about one hypothesis, and the whole of it as JSON or text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.parts import TYPE_KEYS, TYPE_LABELS
from crowdview.methods.trace import NOBODY, Step, Trace


def hypothesis_name(trace: Trace, hypothesis: int) -> str:
    """A hypothesis's id and part type, such as "#12 (upper body)"."""
    kind = trace.hypotheses.part_type[trace.hypotheses.rows_of(hypothesis)]
    return f"#{hypothesis} ({TYPE_LABELS[kind]})"


def accepted_at(trace: Trace, box: Boxes, likely: int = NOBODY) -> int:
    """The id of the detection with this box, or `NOBODY`.

    A run's ids may be from another scan, so `likely` is taken only if it lies near the box.
    """
    found = trace.detections
    overlaps = iou(box, found.box)
    if (overlaps[found.id == likely] > 0.25).any():
        return likely
    return int(found.id[overlaps.argmax()]) if (overlaps > 0.5).any() else NOBODY


def deciding_values(trace: Trace, hypothesis: int) -> list[str]:
    """Describe the values by which a hypothesis was judged, one line for each step.

    The steps are the one that decided it and the last one, which may revise that decision.
    """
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


def used_blocks(trace: Trace, hypothesis: int) -> Flags:
    """Whether a hypothesis's part type uses each block of the layout."""
    found = trace.hypotheses
    used = trace.inputs.layout.membership[found.part_type[found.rows_of(hypothesis)]]
    return used | ~used.any()  # The other components of a mixture sum all of their blocks.


def block_evidence(trace: Trace, hypothesis: int) -> Floats:
    """Each block's score for a hypothesis, with its share of the bias."""
    found = trace.hypotheses.take(trace.hypotheses.rows_of([hypothesis]))
    return trace.inputs.detector.block_evidence(found)[0]


@dataclass(frozen=True, eq=False)
class Neighbours:
    ids: Ints
    columns: dict[str, Floats]


def neighbours(trace: Trace, hypothesis: int, most: int = 8) -> Neighbours:
    """The detections that overlap a hypothesis or decided it, by falling IoU."""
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


@dataclass(frozen=True, eq=False)
class Pin:
    """A hypothesis that the user has forced in or out.

    It is identified by part type and box, since other settings may give it another id.
    """

    part_type: int
    box: Boxes
    accepted: bool

    @classmethod
    def of(cls, trace: Trace, hypothesis: int, accepted: bool) -> "Pin":
        scanned = trace.inputs.hypotheses
        row = scanned.rows_of(hypothesis)
        return cls(int(scanned.part_type[row]), scanned.box[row], accepted)

    def ids_in(self, trace: Trace) -> list[int]:
        """The ids that the pinned hypothesis has in this trace, if it is there."""
        scanned = trace.inputs.hypotheses
        same = (scanned.part_type == self.part_type) & np.all(scanned.box == self.box, axis=1)
        return scanned.id[same].tolist()


def trace_to_json(trace: Trace) -> dict[str, Any]:
    """The steps and hypotheses as JSON-ready data. Steps count from 1, as in the window."""
    return {
        "size_prior": trace.prior and trace.prior.plane,
        "steps": [_step(index + 1, trace.step(index)) for index in range(trace.step_count)],
        "hypotheses": list(_hypotheses(trace)),
    }


def trace_to_text(trace: Trace) -> str:
    """The steps, the detections and a count of outcomes, as text for a terminal."""
    steps = map(trace.step, range(trace.step_count))
    lines = [f"{n:>4}. {step.title}: {step.sentence}" for n, step in enumerate(steps, 1)]
    hypotheses = list(_hypotheses(trace))
    accepted = sorted((h for h in hypotheses if h["accepted"]), key=lambda h: -h["score"])
    lines += ["", f"Detections: {len(accepted):,}"]
    for found in accepted:
        x, y, width, height = found["box"]
        lines.append(
            f"{'#' + str(found['id']):>8}  {found['detector']:<16} {found['score']:6.2f}  "
            f"{width:.0f} x {height:.0f} at {x:.0f}, {y:.0f}. {found['reason']}"
        )
    lines += ["", f"Hypotheses: {len(hypotheses):,}"]
    endings = Counter(trace.outcomes[index].label for index in trace.outcome_index)
    lines += [f"{count:>8,}  {label}" for label, count in endings.most_common()]
    return "\n".join(lines)


def _hypotheses(trace: Trace) -> Iterator[dict[str, Any]]:
    table = trace.hypotheses
    for row, id in enumerate(table.id.tolist()):
        verdict = trace.verdict(id)
        yield {
            "id": id,
            "detector": TYPE_KEYS[table.part_type[row]],
            "box": table.box[row].tolist(),
            "score": float(table.score[row]),
            "accepted": verdict.outcome.accepted,
            "outcome": verdict.outcome.key,
            "reason": verdict.sentence,
            "step": verdict.step + 1,
            "by": _id(verdict.by),
            "filled": bool(table.filled[row]),
        }


def _step(number: int, step: Step) -> dict[str, Any]:
    return {
        "number": number,
        "kind": step.kind,
        "title": step.title,
        "sentence": step.sentence,
        "subject": _id(step.subject),
        "groups": {name: ids.tolist() for name, ids in step.groups.items()},
        "candidates": step.candidates.tolist(),
        "columns": {
            name: [value if np.isfinite(value) else None for value in column.tolist()]
            for name, column in step.columns.items()
        },
        "remarks": dict(step.remarks),
        "influences": [asdict(influence) for influence in step.influences],
        "terms": dict(step.terms),
        "worth": step.curve and float(step.curve.values[number - 1 - step.curve.first_step]),
        "parts": [
            {
                "role": part.role,
                "box": part.box.tolist(),
                "used": part.used,
                "cover": part.cover,
                "visible": part.visible,
                "by": _id(part.by),
            }
            for part in step.parts
        ],
    }


def _id(hypothesis: int) -> int | None:
    return None if hypothesis == NOBODY else hypothesis
