"""Hypothesis formation (section 4.1): threshold, suppress, merge and nominate."""

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.parts import PartType
from crowdview.methods.overlap import attraction, merge
from crowdview.methods.paper.constants import PAPER_THRESHOLD, PaperConstants
from crowdview.methods.paper.cover import Cover
from crowdview.methods.stages import (
    by_part_type,
    end_stage,
    forced_in,
    keep_responses,
    suppress_overlaps,
    yield_to_winners,
)
from crowdview.methods.trace import Outcome, Trace

MERGED = Outcome(
    "merged",
    "Merged",
    "Merged into {by}: their parts coincide, with an attraction of {amount:.2f}.",
)
NOT_NOMINATED = Outcome(
    "not-nominated",
    "Not nominated",
    "Not nominated: the parts that it lacks are {amount:.0%} hidden, "
    "and {constants.nomination_cover:.0%} is needed.",
)


def list_hypotheses(trace: Trace, weights: Floats, limits: PaperConstants) -> None:
    """Leave undecided only the paper's list of hypotheses."""
    keep_responses(trace, limits.floors() + limits.extras(), limits.least_inside)
    # These two go from the best score down, so a weak response cannot remove a strong one.
    _suppress(trace, limits)
    _merge(trace, weights, limits)
    _nominate(trace, weights, limits)


def is_weak(trace: Trace, limits: PaperConstants) -> Flags:
    """For each hypothesis, whether the paper's own threshold would have dropped it."""
    needed = PAPER_THRESHOLD + limits.extras()[trace.hypotheses.part_type]
    return (trace.hypotheses.score <= needed) & ~forced_in(trace)


def _suppress(trace: Trace, limits: PaperConstants) -> None:
    before = trace.undecided()
    by_part_type(trace, lambda rows: suppress_overlaps(trace, rows, limits.suppression_overlap))
    left = len(trace.undecided())
    sentence = (
        f"{len(before) - left:,} lie more than {limits.suppression_overlap:.0%} inside a better "
        f"response of the same detector. {left:,} remain."
    )
    end_stage(trace, "suppression", sentence, before)


def _merge(trace: Trace, weights: Floats, limits: PaperConstants) -> None:
    def merge_rows(rows: Ints) -> None:
        part_boxes, protected = trace.hypotheses.part_boxes[rows], forced_in(trace)[rows]
        winners, pull = merge(part_boxes, weights[rows], protected, float(limits.merge_attraction))
        yield_to_winners(trace, rows, winners, pull, MERGED)

    before = trace.undecided()
    by_part_type(trace, merge_rows)
    left = len(trace.undecided())
    sentence = (
        f"{len(before) - left:,} merge into a better response of the same detector, with an "
        f"attraction above {limits.merge_attraction:g}. {left:,} remain."
    )
    end_stage(trace, "merging", sentence, before)


def _nominate(trace: Trace, weights: Floats, limits: PaperConstants) -> None:
    """Full bodies first, then partial hypotheses by score. Each one listed may explain the next.

    Weak hypotheses follow all the others, in the same order.
    """
    rows = trace.undecided()
    hypotheses, weights = trace.hypotheses.take(rows), weights[rows]
    protected = forced_in(trace)[rows]
    has_part = trace.inputs.layout.has_part
    lacks = (has_part[[part_type.parent for part_type in PartType]] & ~has_part)[
        hypotheses.part_type
    ]
    is_partial = hypotheses.part_type != PartType.FULL_BODY
    feet = hypotheses.box[:, 1] + hypotheses.box[:, 3]
    in_front_from = np.where(is_partial, feet + limits.in_front * hypotheses.box[:, 3], np.inf)

    cover = Cover(hypotheses.part_boxes, trace.inputs.frame_size)
    hidden = np.full(len(rows), np.nan)
    for index in np.lexsort((is_partial, is_weak(trace, limits)[rows])):
        if is_partial[index]:
            lacking = cover.shares(index)[lacks[index]]
            hidden[index] = lacking.sum() / len(lacking)
            if hidden[index] < limits.nomination_cover and not protected[index]:
                trace.decide(rows[index], NOT_NOMINATED, amount=hidden[index])
                continue
        behind = np.flatnonzero(in_front_from < feet[index])
        # A rival reading of the same person does not hide that person.
        behind = behind[
            attraction(hypotheses.part_boxes, weights, index, behind) <= limits.group_attraction
        ]
        cover.add(hypotheses.id[index], hypotheses.part_boxes[index, weights[index] > 0], behind)

    listed = ~trace.rejected(rows)
    sentence = (
        f"All {np.sum(~is_partial):,} full bodies are listed, and {np.sum(listed & is_partial):,} "
        f"of {np.sum(is_partial):,} partial hypotheses: those whose lacking parts are at least "
        f"{limits.nomination_cover:.0%} hidden."
    )
    end_stage(trace, "nomination", sentence, rows, {"lacking parts hidden": hidden})
