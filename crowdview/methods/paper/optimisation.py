"""The local optimisation (section 4.2): decide one hypothesis per iteration, from the front."""

from dataclasses import replace
from functools import partial

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.parts import HEAD, PartType
from crowdview.methods.overlap import attraction, exclusion
from crowdview.methods.paper.constants import PAPER_THRESHOLD, PaperConstants
from crowdview.methods.paper.cover import Cover
from crowdview.methods.paper.iteration import Iteration, Listed
from crowdview.methods.paper.listing import is_weak
from crowdview.methods.stages import FORCED_IN, forced_in
from crowdview.methods.trace import NOBODY, Outcome, Trace

ACCEPTED = Outcome(
    "accepted", "Accepted", "Accepted: {amount:.0f} of its parts are visible.", accepted=True
)
HEAD_HIDDEN = Outcome(
    "head-hidden", "Head hidden", "Rejected: {amount:.0%} of its head is behind {by}."
)
TOO_FEW_PARTS = Outcome(
    "too-few-parts",
    "Too few parts visible",
    "Rejected: {by} and others leave {amount:.0f} of its parts visible, "
    "and {constants.least_visible_parts:g} are needed.",
)
NOTHING_HIDES_IT = Outcome(
    "parent-visible",
    "Parent visible but weak",
    "Rejected: nothing hides the rest of it, yet its parent detector scores only {amount:.2f}.",
)

_HIGHEST_WEAK_SCORE = PAPER_THRESHOLD - 0.001
"""A cut-off shows what reaches it, also after a file has rounded the score."""


def optimise(trace: Trace, weights: Floats, limits: PaperConstants) -> None:
    """Weak hypotheses are decided last, so the others end as at the paper's threshold."""
    rows = trace.undecided()
    weak_rows = is_weak(trace, limits)[rows]
    listed = Listed(trace.hypotheses.take(rows), weights[rows], weak_rows, limits.group_attraction)
    hypotheses, protected = listed.hypotheses, forced_in(trace)[rows]
    top, height = hypotheses.box[:, 1], hypotheses.box[:, 3]
    depths = np.stack([top + height, top + height / 2, top])
    cover = Cover(hypotheses.part_boxes, trace.inputs.frame_size)
    conflict = np.zeros(len(rows))
    undecided = np.arange(len(rows))
    accepted: list[int] = []

    for number in range(1, len(rows) + 1):
        strong = undecided[~listed.weak[undecided]]
        pool = strong if len(strong) else undecided
        lowest = sorted(set(pool[depths[:, pool].argmax(axis=1)]))
        group = _group(listed, lowest, pool)
        totals = listed.merit[group] - conflict[group]
        first = choice = group[totals.argmax()]
        rivals = (top[group] > top[first]) & (hypotheses.score[group] > hypotheses.score[first])
        if rivals.any():
            choice = group[rivals][totals[rivals].argmax()]

        hidden = cover.shares(choice)
        outcome, by, amount = _judge(trace, listed, choice, hidden, cover.by[choice], limits)
        outcome = FORCED_IN if protected[choice] else outcome
        trace.decide(rows[choice], outcome, by, amount)
        iteration = Iteration(
            number=number,
            lowest=lowest,
            group=group,
            exclusion=conflict[group],
            first=first,
            choice=choice,
            hidden=hidden,
            visible=hidden < limits.hidden_cover,
            hidden_by=cover.by[choice],
            accepted_before=len(accepted),
        )
        trace.end_step(partial(iteration.describe, listed=listed, all_accepted=accepted))

        undecided = undecided[undecided != choice]
        if outcome.accepted:
            accepted.append(choice)
            conflict[undecided] += exclusion(
                hypotheses.part_boxes, listed.weights, choice, undecided
            )
            cover.add(hypotheses.id[choice], listed.region(choice), undecided)

    # A head-shoulder can be weak and yet score above the paper's threshold, which is the cut-off.
    weak = hypotheses.take(listed.weak & trace.accepted[rows])
    scores = np.minimum(weak.score - limits.extras()[weak.part_type], _HIGHEST_WEAK_SCORE)
    trace.revise(replace(weak, score=scores.astype(weak.score.dtype)))


def _group(listed: Listed, lowest: list[int], undecided: Ints) -> Ints:
    near = np.zeros(len(undecided), bool)
    for one in lowest:
        pull = attraction(listed.hypotheses.part_boxes, listed.weights, one, undecided)
        near |= (pull > listed.group_attraction) | (undecided == one)
    return undecided[near]


def _judge(
    trace: Trace, listed: Listed, choice: int, hidden: Floats, by: Ints, limits: PaperConstants
) -> tuple[Outcome, int, float]:
    """The two rejection rules. Gives the outcome, who caused it and the figure behind it."""
    layout = trace.inputs.layout
    part_type = PartType(listed.hypotheses.part_type[choice])
    has_part, visible = listed.weights[choice] > 0, hidden < limits.hidden_cover

    head = layout.part_roles.index(HEAD)
    if has_part[head] and not visible[head]:
        return HEAD_HIDDEN, by[head], hidden[head]
    count = int(np.count_nonzero(visible & has_part))
    if count < limits.least_visible_parts:
        return TOO_FEW_PARTS, by[np.argmax(hidden * has_part)], count
    parent_score = listed.hypotheses.type_scores[choice, part_type.parent]
    threshold = limits.threshold if listed.weak[choice] else max(limits.threshold, PAPER_THRESHOLD)
    if (
        part_type != PartType.FULL_BODY
        and parent_score < threshold
        and visible[layout.has_part[part_type.parent]].all()
    ):
        return NOTHING_HIDES_IT, NOBODY, parent_score
    return ACCEPTED, NOBODY, count
