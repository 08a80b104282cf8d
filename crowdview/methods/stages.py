"""The stages that thin responses out before anything is chosen. Methods share them."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.parts import PartType
from crowdview.methods.overlap import suppress
from crowdview.methods.trace import Outcome, Step, Trace

UNDER_THRESHOLD = Outcome(
    "under-threshold", "Under the threshold", "Its score, {score:.2f}, is {amount:.2f} too low."
)
SWITCHED_OFF = Outcome("switched-off", "Detector switched off", "Its detector is switched off.")
OUTSIDE = Outcome(
    "outside", "Outside the picture", "Dropped: only {amount:.0%} of it is inside the picture."
)
SUPPRESSED = Outcome(
    "suppressed",
    "Suppressed",
    "Suppressed: {amount:.0%} of it is inside {by}, which scores higher.",
)
FORCED_OUT = Outcome("forced-out", "Forced out", "Rejected, because it was forced out.")
FORCED_IN = Outcome("forced-in", "Forced in", "Accepted, because it was forced in.", accepted=True)


def forced_in(trace: Trace) -> Flags:
    return np.isin(trace.hypotheses.id, list(trace.inputs.forced.accepted))


def keep_responses(trace: Trace, thresholds: Floats, least_inside: float = 0) -> None:
    """Drop what is not above its detector's threshold, or is not wanted."""
    inputs, hypotheses, free = trace.inputs, trace.hypotheses, ~forced_in(trace)
    inside = share_inside(hypotheses.box, np.array([0, 0, *inputs.frame_size]))
    outside = free & (inside < least_inside)
    trace.decide(outside, OUTSIDE, amount=inside[outside])
    shortfall = thresholds[hypotheses.part_type] - hypotheses.score
    low = free & (shortfall >= 0)
    trace.decide(low, UNDER_THRESHOLD, amount=shortfall[low])
    trace.decide(free & np.isin(hypotheses.part_type, list(inputs.switched_off)), SWITCHED_OFF)
    trace.decide(free & np.isin(hypotheses.id, list(inputs.forced.rejected)), FORCED_OUT)

    kept = trace.undecided()
    sentence = f"{len(kept):,} responses score above {trace.constants.threshold:g}."
    end_stage(trace, "responses", sentence, kept)


def suppress_overlaps(trace: Trace, rows: Ints, limit: float) -> None:
    protected = forced_in(trace)[rows]
    winners, shares = suppress(trace.hypotheses.box[rows], protected, float(limit), False)
    yield_to_winners(trace, rows, winners, shares, SUPPRESSED)


def yield_to_winners(
    trace: Trace, rows: Ints, winners: Ints, amounts: Floats, outcome: Outcome
) -> None:
    lost = winners >= 0
    trace.decide(rows[lost], outcome, trace.hypotheses.id[rows[winners[lost]]], amounts[lost])


def by_part_type(trace: Trace, action: Callable[[Ints], None]) -> None:
    """Act on the undecided rows of each detector in turn."""
    rows = trace.undecided()
    for part_type in PartType:
        action(rows[trace.hypotheses.part_type[rows] == part_type])


def end_stage(
    trace: Trace,
    kind: str,
    sentence: str,
    before: Ints,
    columns: Mapping[str, Floats] | None = None,
) -> None:
    """Close a step that dropped some of the rows in `before`. `columns` has a value for each."""
    dropped = trace.rejected(before)
    stage = partial(_stage, kind, sentence, before, dropped, columns or {}, trace.step_count)
    trace.end_step(stage)


def _stage(
    kind: str,
    sentence: str,
    rows: Ints,
    dropped: Flags,
    columns: Mapping[str, Floats],
    index: int,
    trace: Trace,
) -> Step:
    hypotheses = trace.hypotheses_at(index)
    ids = hypotheses.id[rows]
    return Step(
        kind,
        kind.capitalize(),
        sentence,
        groups={"dropped": ids[dropped], "kept": ids[~dropped]},
        candidates=ids,
        columns={"score": hypotheses.score[rows], **columns},
    )
