"""Add tracking to a frame's trace, as its last step."""

from dataclasses import replace

import numpy as np

from crowdview.core.boxes import iou
from crowdview.core.detections import Detections
from crowdview.core.table import NO_TRACK
from crowdview.methods.trace import Outcome, Step, Trace
from crowdview.tracking.tracker import Tracking

FILLED = Outcome(
    "filled",
    "Filled in from its track",
    "Filled in: nothing was detected here, but its track is seen in {amount:.0f} nearby frames.",
    accepted=True,
)


SKIPPED = Outcome(
    "skipped",
    "Not in the frames around",
    "Left out: the run skips this frame to save time, and the frames around it have no box here.",
)
_SAME_PERSON = 0.5


def write_tracking(trace: Trace, tracking: Tracking, index: int) -> None:
    """Add the tracking step to the trace of observation `index`, and revise its detections."""
    before, after = trace.detections, tracking.detections(range(index, index + 1))[0]
    was_skipped = not tracking.is_scanned(index)
    if was_skipped:
        after = _in_place_of(after, trace)
    lengths = np.count_nonzero(after.track[:, None] == tracking.tracks, axis=1)
    linked = after.track != NO_TRACK
    lengths[~linked] = 1
    own_score = np.full(len(after), np.nan)
    is_own = np.isin(after.id, before.id)
    own_score[is_own] = before.score[before.rows_of(after.id[is_own])]

    # Tracks get their numbers only in a run from the start.
    trace.revise(replace(after, track=np.full(len(after), NO_TRACK)))
    filled = after.id[~is_own]
    trace.decide(trace.hypotheses.rows_of(filled), FILLED, amount=lengths[~is_own])
    sentence = (
        f"{np.count_nonzero(linked & is_own)} of {len(before)} detections belong to tracks, "
        f"which smooth their boxes and scores. {len(filled)} more are filled in from their tracks."
    )
    if was_skipped:
        sentence += (
            " To save time the run skips this frame, so these boxes come from the frames around "
            "it. An exact run scans every frame."
        )
    step = Step(
        "tracking",
        "Tracking",
        sentence,
        groups={
            "kept": after.id[~linked],
            "accepted": after.id[linked & is_own],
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


def _in_place_of(boxes: Detections, trace: Trace) -> Detections:
    """Give a skipped frame's boxes the ids of the detections that they lie on. Drop the rest."""
    own, ids = trace.detections, np.zeros(len(boxes), np.int64)
    overlap = iou(boxes.box[:, None], own.box)
    for row in np.argsort(-boxes.score, kind="stable"):
        if overlap[row].max(initial=0) > _SAME_PERSON:
            best = np.argmax((overlap[row] > _SAME_PERSON) * (overlap[row] + own.score))
            ids[row], overlap[:, best] = own.id[best], 0
    trace.decide(trace.hypotheses.rows_of(np.setdiff1d(own.id, ids)), SKIPPED)
    is_new = ids == 0
    ids[is_new] = len(trace.hypotheses) + 1 + np.arange(np.count_nonzero(is_new))
    return replace(boxes, id=ids).take(np.argsort(ids))
