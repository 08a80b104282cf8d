"""Decide one frame: drop what cannot be a person, search, then place and score those chosen."""

from dataclasses import replace
from functools import partial

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.scores import to_probability
from crowdview.methods.crowd.choice import Choice
from crowdview.methods.crowd.constants import CrowdConstants
from crowdview.methods.crowd.evidence import BODY_SHARES, Appearance, appearance, at_points
from crowdview.methods.crowd.moves import Moves
from crowdview.methods.crowd.search import Problem, points_outside, search
from crowdview.methods.inputs import FrameInput
from crowdview.methods.overlap import best_overlaps
from crowdview.methods.size_prior import TOLERANCE, SizePrior, learn_prior
from crowdview.methods.stages import FORCED_IN, end_stage, forced_in, keep_responses
from crowdview.methods.trace import APPEARANCE, NOBODY, Outcome, Trace

WRONG_SIZE = Outcome(
    "wrong-size",
    "Wrong size for its place",
    "Dropped: by the size prior, a person standing there is {amount:.0f} px tall.",
)
SAME_PERSON = Outcome(
    "same-person",
    "Same person as a better one",
    "Rejected: it overlaps {by} by an IoU of {amount:.2f}, and {by} explains the picture better.",
)
EXPLAINED_AWAY = Outcome(
    "explained-away",
    "Explained away",
    "Rejected: with {by} and the others in place, it would add only {amount:.2f}.",
)
TOO_WEAK = Outcome(
    "too-weak",
    "Too weak",
    "Rejected: it would add {amount:.2f}, and {constants.least_gain:g} is needed.",
)
ACCEPTED = Outcome("accepted", "Accepted", "Accepted: it adds {amount:.2f}.", accepted=True)
KEPT_WEAK = Outcome(
    "accepted",
    "Accepted",
    "Kept for tracks and curves, though it adds only {amount:.2f}.",
    accepted=True,
)

SURE_GAIN, CERTAIN_GAIN = 0.0, 1.0
"""By appearance alone: enough to learn the size prior from, and enough to overrule it."""
_FREE_MISFIT = 0.05
_WIDEST_STANDING = 0.7
"""As a share of the height. The prior says nothing of someone who lies or sits."""
_SHARPNESS = 4.0


def decide(inputs: FrameInput, limits: CrowdConstants) -> Trace:
    trace = Trace(inputs, limits)
    keep_responses(trace, limits.floors())
    misfit = _apply_prior(trace, limits)
    rows = trace.undecided()
    _choose(trace, rows, misfit[rows], limits)
    return trace


def clear_people(inputs: FrameInput, limits: CrowdConstants) -> tuple[Boxes, Floats]:
    """The boxes and gains of those who are clear by appearance alone, to learn sizes from."""
    hypotheses = inputs.hypotheses
    as_whole = hypotheses.type_scores[:, 0] if hypotheses.has("type_scores") else hypotheses.score
    clear = hypotheses.take(as_whole > SURE_GAIN - 0.2)
    looks = appearance(clear, inputs.detector)
    problem = _problem(inputs, clear.box, looks, looks.evidence.sum(axis=1), limits)
    members, gains, *_ = search(problem, np.zeros(len(clear), bool), SURE_GAIN, SURE_GAIN)
    return _blend(clear.box, problem.base, members)[0], gains


def prior_from(boxes: Boxes, gains: Floats) -> SizePrior | None:
    return learn_prior(boxes, gains + 0.2, CERTAIN_GAIN + 0.2)


def _apply_prior(trace: Trace, limits: CrowdConstants) -> Floats:
    """Drop those of a hopeless size, and give every hypothesis's misfit."""
    inputs, boxes, rows = trace.inputs, trace.hypotheses.box, trace.undecided()
    prior, note = inputs.context.prior, inputs.context.note
    if not limits.uses_prior:
        prior, note = None, "Its weight is 0."
    elif prior is None and (prior := prior_from(*clear_people(inputs, limits))):
        note += " So it is learned from this frame alone."
    if prior is None:
        end_stage(trace, "size prior", f"There is no size prior. {note}", rows)
        return np.zeros(len(boxes))

    trace.prior, misfit = prior, prior.misfit(boxes)
    if not limits.drops_wrong_sizes:
        # Where the border cuts a box, its height and feet are only guesses.
        is_whole = (
            share_inside(boxes + np.array([-1, -1, 2, 2]), np.array([0, 0, *inputs.frame_size]))
            > 0.9999
        )
        stands = boxes[:, 2] < _WIDEST_STANDING * boxes[:, 3]
        misfit = np.minimum(misfit, TOLERANCE) * (is_whole & stands)
        sentence = (
            f"{np.count_nonzero(misfit[rows] >= TOLERANCE):,} are the wrong size for where they "
            f"stand, which costs them {limits.size_weight:g}. {note}"
        )
        end_stage(trace, "size prior", sentence, rows, {"size misfit": misfit[rows]})
        return misfit
    wrong = rows[(misfit[rows] > TOLERANCE) & ~forced_in(trace)[rows]]
    x, y, width, height = boxes[wrong].T
    trace.decide(
        wrong, WRONG_SIZE, amount=np.maximum(prior.height_at(x + width / 2, y + height), 0)
    )
    sentence = f"{len(wrong):,} are the wrong size for where they stand, by the size prior. {note}"
    end_stage(trace, "size prior", sentence, rows, {"size misfit": misfit[rows]})
    return misfit


def _problem(
    inputs: FrameInput, boxes: Boxes, looks: Appearance, base: Floats, limits: CrowdConstants
) -> Problem:
    stake = looks.evidence + (limits.hidden_cost * looks.claim).astype(np.float32)
    if not limits.hiding_excuses:
        stake[stake.sum(axis=1) < 0] = 0
    outside = points_outside(boxes, *inputs.frame_size)
    return Problem(boxes, base.astype(np.float64), stake, outside, float(limits.most_overlap))


def _choose(trace: Trace, rows: Ints, misfit: Floats, limits: CrowdConstants) -> None:
    inputs, candidates = trace.inputs, trace.hypotheses.take(rows)
    looks = appearance(candidates, inputs.detector)
    moving = np.zeros_like(looks.evidence)
    if inputs.context.foreground is not None:
        shares = at_points(inputs.context.foreground, candidates.box, inputs.frame_size[0])
        moving = (shares - np.float32(0.5)) * BODY_SHARES * np.float32(limits.foreground_weight)
    size = (
        -limits.size_weight
        * (np.maximum(misfit - _FREE_MISFIT, 0) / (TOLERANCE - _FREE_MISFIT)) ** 2
    )
    terms = {
        APPEARANCE: looks.evidence.sum(axis=1),
        "foreground": moving.sum(axis=1),
        "size": size,
    }
    problem = _problem(
        inputs,
        candidates.box,
        looks._replace(evidence=looks.evidence + moving),
        np.sum(list(terms.values()), axis=0),
        limits,
    )
    forced = forced_in(trace)[rows]
    members, gains, hidden, left, made = search(
        problem, forced, float(limits.person_cost), float(limits.least_gain)
    )

    boxes, nearest, overlap = _blend(candidates.box, problem.base, members)
    left[members] = gains
    moves = Moves(candidates, terms, problem, made, forced, limits.person_cost, trace.step_count)
    choice = Choice(inputs, moves, left, members, hidden, nearest)
    _write_search(trace, rows, choice)
    found = candidates.take(members)
    trace.revise(
        replace(
            found,
            box=boxes,
            score=to_probability(gains - limits.one_frame_doubt),
            part_type=choice.part_types,
        )
    )
    _write_people(trace, rows, choice, overlap)
    trace.decide(rows[forced], FORCED_IN, step=trace.step_index[rows[forced]])


def _blend(boxes: Boxes, worth: Floats, members: Ints) -> tuple[Boxes, Ints, Floats]:
    """Each member's box, averaged with the windows on the same person: the scan's grid is coarse.

    Also gives, for every candidate, the member that it overlaps most (or -1) and their IoU.
    """
    nearest, overlap = best_overlaps(boxes, boxes[members])
    nearest[members], overlap[members] = np.arange(len(members)), 1  # Two may share a window.
    near = np.flatnonzero(overlap > 0.5)
    weights = np.exp(_SHARPNESS * np.minimum(worth[near] - worth[members[nearest[near]]], 0))
    sums = [
        np.bincount(nearest[near], weights * side, len(members)) for side in (*boxes[near].T, 1)
    ]
    return np.stack(sums[:4], axis=1) / sums[4][:, None], nearest, overlap


def _write_search(trace: Trace, rows: Ints, choice: Choice) -> None:
    """One step for each addition and exchange, and one for the result."""
    for number in range(choice.moves.count):
        trace.end_step(partial(choice.moves.describe, number=number))
    gains, alone = choice.gains, choice.nearest < 0
    trace.decide(rows[alone], TOO_WEAK, NOBODY, gains[alone])
    end_stage(
        trace, "search", choice.summary(), rows, {"gain": np.where(gains > -np.inf, gains, np.nan)}
    )


def _write_people(trace: Trace, rows: Ints, choice: Choice, overlap: Floats) -> None:
    """One step for each person, with the rivals that they displace, from the best gain down."""
    ids, gains, alone = choice.moves.candidates.id, choice.gains, choice.nearest < 0
    step_of = trace.step_count + np.argsort(choice.order)
    same = ~alone & np.isneginf(gains)
    for outcome, which, amounts in ((EXPLAINED_AWAY, ~alone, gains), (SAME_PERSON, same, overlap)):
        winners = choice.nearest[which]
        trace.decide(
            rows[which], outcome, ids[choice.members[winners]], amounts[which], step_of[winners]
        )
    is_weak = gains[choice.members] <= choice.moves.person_cost
    for outcome, which in ((ACCEPTED, ~is_weak), (KEPT_WEAK, is_weak)):
        members = choice.members[which]
        trace.decide(rows[members], outcome, NOBODY, gains[members], step_of[which])
    for rank in range(len(choice.members)):
        trace.end_step(partial(choice.describe, rank=rank))
