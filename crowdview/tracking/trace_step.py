"""Write what the tracker did to one frame into that frame's trace."""

from dataclasses import replace

import numpy as np

from crowdview.core.table import NO_TRACK
from crowdview.methods.trace import Outcome, Step, Trace
from crowdview.tracking.tracker import Tracking

FILLED = Outcome(
    "filled",
    "Filled in from its track",
    "Filled in: nothing was detected here, but its track is seen in {amount:.0f} nearby frames.",
    accepted=True,
)


def write_tracking(trace: Trace, tracking: Tracking, place: int) -> None:
    """`place` is where the trace's frame lies in the stretch that was tracked."""
    before, after = trace.detections, tracking.detections(place)
    lengths = np.count_nonzero(after.track[:, None] == tracking.tracks, axis=1)
    linked = after.track != NO_TRACK
    lengths[~linked] = 1
    own_score = np.full(len(after), np.nan)
    own_score[~after.filled] = before.score

    # Tracks get their numbers only in a run from the start.
    trace.revise(replace(after, track=np.full(len(after), NO_TRACK)))
    filled = after.id[after.filled]
    trace.decide(trace.hypotheses.rows_of(filled), FILLED, amount=lengths[after.filled])
    sentence = (
        f"{np.count_nonzero(linked & ~after.filled)} of {len(before)} detections belong to tracks, "
        f"which smooth their boxes and scores. {len(filled)} more are filled in from their tracks."
    )
    step = Step(
        "tracking",
        "Tracking",
        sentence,
        groups={
            "kept": after.id[~linked],
            "accepted": after.id[linked & ~after.filled],
            "group": filled,
        },
        candidates=after.id,
        columns={
            "this frame": own_score,
            "final score": after.score,
            "frames seen": lengths.astype(float),
        },
        remarks=dict.fromkeys(after.id[~linked].tolist(), "no track")
        | dict.fromkeys(filled.tolist(), "filled in"),
    )
    trace.end_step(lambda _: step)
