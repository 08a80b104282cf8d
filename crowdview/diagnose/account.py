"""A frame's trace as plain data, and as text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdview.core.parts import TYPE_KEYS
from crowdview.methods.trace import NOBODY, Step, Trace


def as_data(trace: Trace) -> dict[str, Any]:
    """Ready for JSON. Steps count from 1, as in the window."""
    return {
        "size_prior": trace.prior and trace.prior.plane,
        "steps": [_step(index + 1, trace.step(index)) for index in range(trace.step_count)],
        "hypotheses": list(_hypotheses(trace)),
    }


def as_text(trace: Trace) -> str:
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
