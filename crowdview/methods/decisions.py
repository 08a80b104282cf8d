"""What a plug-in method writes its decisions to, and how they become a trace."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.detections import Detections
from crowdview.core.scores import clipped
from crowdview.methods.constants import Constants
from crowdview.methods.inputs import FrameInput
from crowdview.methods.stages import FORCED_IN, end_stage, forced_in, keep_responses
from crowdview.methods.trace import Outcome, Step, Trace

Hypotheses = Detections
"""What a plug-in is given: a row for each, from the best score down."""

ACCEPTED = Outcome("accepted", "Accepted", "Accepted, with a score of {amount:.2f}.", accepted=True)
LEFT_OUT = Outcome("left-out", "Left out", "Left out: the method did not accept it.")
_OVERLAPPED = "Suppressed by {by}, with which it has an IoU of {amount:.2f}."
_LEAST_SUPPRESSING_IOU = 0.3
"""The lowest limit in common use."""
_MOST_REASONS = 100
"""A trace numbers its outcomes with one byte."""


class Decisions:
    """The record of what a method does with one frame's hypotheses.

    `rows` index the hypotheses: one row, several, or a mask. A later decision on a row replaces an
    earlier one, and a row that is never accepted is left out.
    """

    def __init__(self, hypotheses: Detections) -> None:
        self._rows = np.arange(len(hypotheses))
        self._box, self._score = hypotheses.box.astype(float), hypotheses.score.astype(float)
        self._given = self._box.copy()
        self._reasons: set[str] = set()
        self._entries: list[Callable[[Trace, Ints], None]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def accept(
        self, rows: ArrayLike, score: ArrayLike | None = None, box: ArrayLike | None = None
    ) -> None:
        """Make detections of these rows, perhaps with other scores, from 0 to 1, or other boxes."""
        chosen = self._chosen(rows)
        if score is not None:
            self._score[chosen] = score
            if not np.all((self._score[chosen] >= 0) & (self._score[chosen] <= 1)):
                raise ValueError(f"A score must be from 0 to 1, not {score}.")
        if box is not None:
            self._box[chosen] = box
            if not (np.isfinite(self._box[chosen]).all() and (self._box[chosen, 2:] > 0).all()):
                raise ValueError(f"A box must be x, y and a positive width and height, not {box}.")
        scores = self._score[chosen]
        self._entries.append(lambda trace, at: trace.decide(at[chosen], ACCEPTED, amount=scores))

    def reject(self, rows: ArrayLike, by: ArrayLike | None = None, reason: str = "") -> None:
        """Drop these rows. `by` is the row that suppressed them, or one for each.

        `reason` is a few fixed words, such as "Too wide", under which errors are totalled.
        """
        chosen = self._chosen(rows)
        self._reasons.add(reason := str(reason))
        if len(self._reasons) > _MOST_REASONS:
            raise ValueError(f"A frame may have {_MOST_REASONS} reasons. Put figures in a step.")
        outcome = _rejection(reason, is_blamed=by is not None)
        if by is None:
            self._entries.append(lambda trace, at: trace.decide(at[chosen], outcome))
            return
        winners = np.broadcast_to(self._chosen(by), chosen.shape)

        def write(trace: Trace, at: Ints) -> None:
            overlaps = iou(self._given[chosen], self._given[winners])
            trace.decide(at[chosen], outcome, trace.hypotheses.id[at[winners]], overlaps)

        self._entries.append(write)

    def step(
        self, sentence: str, rows: ArrayLike, subject: int | None = None, **columns: ArrayLike
    ) -> None:
        """Close a step for the stepper, which holds the decisions since the last one.

        `rows` are those that were weighed, and each column has a figure for each of them.
        `subject` is the one row that the step is about, if there is one.
        """
        chosen = self._chosen(rows)
        own = None if subject is None else int(self._rows[subject])
        figures: dict[str, Floats] = {
            name.replace("_", " "): np.broadcast_to(np.array(column, float), chosen.shape)
            for name, column in columns.items()
        }

        def write(trace: Trace, at: Ints) -> None:
            row = None if own is None else int(at[own])
            step = partial(_step, trace.step_count, str(sentence), at[chosen], row, figures)
            trace.end_step(step)

        self._entries.append(write)

    def _chosen(self, rows: ArrayLike) -> Ints:
        index = np.asarray(rows)
        if index.ndim > 1 or (index.size and index.dtype.kind not in "biu"):
            raise TypeError(
                f"Rows must be whole numbers or a mask, not {index.dtype} {index.shape}."
            )
        return np.atleast_1d(self._rows[index]) if index.size else self._rows[:0]


def decide_with(
    function: Callable[[Detections], Decisions], inputs: FrameInput, limits: Constants
) -> Trace:
    """Put the hypotheses above the threshold to `function`, and write the trace of its answer."""
    trace = Trace(inputs, limits)
    keep_responses(trace, limits.floors())
    rows = trace.undecided()
    # `take` copies, so the function may change what it is given.
    decisions = (
        function(trace.hypotheses.take(rows)) if len(rows) else Decisions(Detections.build())
    )
    for write in decisions._entries:
        write(trace, rows)
    trace.decide(trace.undecided(), LEFT_OUT)
    trace.decide(forced_in(trace), FORCED_IN)
    kept = trace.accepted[rows]
    end_stage(trace, "result", f"{kept.sum():,} of {len(rows):,} are accepted.", rows)
    box, score = decisions._box[kept], clipped(decisions._score[kept])
    trace.revise(replace(trace.hypotheses.take(rows[kept]), box=box, score=score))
    return trace


def infer_suppression(
    hypotheses: Detections, kept: ArrayLike, final_scores: Floats | None = None, reason: str = ""
) -> Decisions:
    """Decisions from only the rows that were kept, with the likely suppressor of each other one.

    That is the better kept box that it overlaps most. The overlap must exceed any between two kept
    boxes, since the suppression evidently allows that much. The rest are rejected for `reason`.
    """
    decisions = Decisions(hypotheses)
    winners = np.unique(decisions._chosen(kept))
    boxes, scores = hypotheses.box, hypotheses.score
    final_scores = scores if final_scores is None else final_scores
    by, most, allowed = np.full(len(boxes), -1), np.zeros(len(boxes)), _LEAST_SUPPRESSING_IOU
    for winner in winners:
        overlaps = iou(boxes[winner], boxes)
        overlaps[winner] = 0
        allowed = max(allowed, overlaps[winners].max())
        closer = (overlaps > most) & (scores <= scores[winner])
        by[closer], most[closer] = winner, overlaps[closer]
    lost = most > allowed
    for winner in winners:
        rows = np.flatnonzero(lost & (by == winner))
        decisions.accept(winner, final_scores[winner])
        decisions.reject(rows, winner)
        blame = f"{len(rows):,} here, since no better box that was kept overlaps them as much"
        sentence = f"#{hypotheses.id[winner]} is kept. It probably suppressed {blame}."
        sentence = sentence if len(rows) else f"#{hypotheses.id[winner]} is kept."
        weighed, figures = np.r_[winner, rows], np.r_[np.nan, most[rows]]
        decisions.step(sentence, weighed, winner, IoU=figures, score=scores[weighed])
    decisions.reject(np.setdiff1d(np.flatnonzero(~lost), winners), reason=reason)
    return decisions


def _rejection(reason: str, is_blamed: bool) -> Outcome:
    if not reason:
        return Outcome("suppressed", "Suppressed", _OVERLAPPED) if is_blamed else LEFT_OUT
    words = reason.rstrip(".").replace("{", "{{").replace("}", "}}")
    sentence = f"{words}. {_OVERLAPPED}" if is_blamed else f"{words}."
    return Outcome("suppressed" if is_blamed else "rejected", reason, sentence)


def _step(
    index: int,
    sentence: str,
    rows: Ints,
    subject: int | None,
    columns: dict[str, Floats],
    trace: Trace,
) -> Step:
    ids = trace.hypotheses.id
    is_settled = trace.step_index <= index
    dropped = rows[is_settled[rows] & ~trace.accepted[rows]]
    groups = {"dropped": ids[dropped], "kept": ids[np.setdiff1d(rows, dropped)]}
    if subject is None:
        return Step("stage", f"Stage {index}", sentence, groups, ids[rows], columns)
    groups = {
        "accepted": ids[is_settled & trace.accepted & (ids != ids[subject])],
        "group": ids[rows[rows != subject]],
        "choice": ids[[subject]],
    }
    return Step(
        "person", f"Choice {index}", sentence, groups, ids[rows], columns, subject=int(ids[subject])
    )
