"""Write what the tracker did to one frame into that frame's trace."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdview.core.table import NO_TRACK
from crowdview.decide.trace import Outcome, Step, Trace
from crowdview.scan.hypotheses import Hypotheses

FILLED = Outcome(
    "filled",
    "Filled in from its track",
    "Filled in: the scan shows nothing here, but its track has {amount:.0f} detections nearby in time.",
    accepted=True,
)


def write_tracking(trace: Trace, revised: Sequence[Hypotheses], place: int) -> None:
    """`revised` is the tracker's result for a stretch of frames, and `place` is the trace's."""
    before, after = trace.detections, revised[place]
    seen = np.concatenate([rows.track[~rows.filled] for rows in revised])
    lengths = np.count_nonzero(after.track[:, None] == seen, axis=1)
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
            "seen in frames": lengths.astype(float),
        },
        remarks=dict.fromkeys(after.id[~linked].tolist(), "no track")
        | dict.fromkeys(filled.tolist(), "filled in"),
    )
    trace.end_step(lambda: step)
