"""The whole extent of a drift, of which a check sees only the worst part."""

import numpy as np
from scipy.ndimage import median_filter

from crowdview.audit.evidence import SAME_PERSON, SURE, Evidence
from crowdview.audit.finding import boxes_at
from crowdview.audit.fixes import Move
from crowdview.audit.rows import change, changed, touching
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.table import BoxTable

OFF = np.array([0.4, 0.25, np.inf, 0.25])
"""How far from its detection a box may be, in the terms of `rows.change`."""
_ON_COURSE, _REBOUND, _SNAP = 0.2, 0.35, 0.8
"""In `OFF`s: where a drift has died away, the rise that is another's start, and an abrupt end."""
_LEAST_FOR_HABIT, _LEAST_REACH, _REACH = 8, 40, 4
"""Rows on course that show how a track is drawn, and how far a drift's tails are looked for: in
rows, and in lengths of its worst part."""


def whole_drift(evidence: Evidence, rows: Ints, worst: slice, right: Boxes) -> Move:
    """Widen the fix that moves `rows[worst]` to `right` over the frames where it eases in and out.

    `rows` are those of one track. The tails reach as far as the boxes are off their detections in
    the same direction, by more than the rest of the track is.
    """
    reach = max(_REACH * (worst.stop - worst.start), _LEAST_REACH)
    first = max(worst.start - reach, 0)
    rows, worst = rows[first : worst.stop + reach], slice(worst.start - first, worst.stop - first)
    own, nearest = evidence.truth.take(rows), _own_detections(evidence, rows, worst, right)
    direction = np.median(change(own.box[worst], right), axis=0)
    seen = np.flatnonzero(nearest >= 0)
    seen = seen[evidence.found.score[nearest[seen]] > SURE / 2]
    if len(seen) < _LEAST_FOR_HABIT or not (length := np.linalg.norm(direction / OFF)):
        return Move(own.take(worst), right)

    direction /= length
    detected = boxes_at(own.frame, own.frame[seen], evidence.found.box[nearest[seen]])
    amount = change(own.box, detected) / OFF @ (direction / OFF)
    amount[: seen[0]] = amount[seen[-1] + 1 :] = 0
    amount = median_filter(amount - _habit(amount[seen]), 5, mode="nearest")
    start = worst.start - _tail(amount[worst.start :: -1])
    stop = worst.stop + _tail(amount[worst.stop - 1 :])

    moved = changed(own.box, np.outer(amount, direction))
    # A swerve is measured against its own flanks, which a longer drift has moved too.
    if amount[worst].mean() < length + _ON_COURSE:
        moved[worst] = right
    return Move(own.take(slice(start, stop)), moved[start:stop])


def _own_detections(evidence: Evidence, rows: Ints, worst: slice, right: Boxes) -> Ints:
    """Each row's detection, or -1: on the person's track, since a box may drift onto another."""
    found, frames, nearest = evidence.found, evidence.truth.frame[rows], evidence.nearest[rows]
    _, there, overlap = touching(BoxTable.build(frames[worst], right), found)
    partners = evidence.partner[rows]
    tracks = found.track[partners[partners >= 0]]
    tracks = tracks[np.isin(tracks, found.track[there[overlap > SAME_PERSON]]) & (tracks >= 0)]
    if len(tracks) >= _LEAST_FOR_HABIT:
        numbers, counts = np.unique(tracks, return_counts=True)
        low, high = np.searchsorted(found.frame, [frames[0], frames[-1] + 1])
        on_it = low + np.flatnonzero(found.track[low:high] == numbers[counts.argmax()])
        on_it = on_it[evidence.free[on_it]]
        _, row, index = np.intersect1d(frames, found.frame[on_it], return_indices=True)
        nearest[row] = on_it[index]
    return np.asarray(nearest)


def _habit(amounts: Floats) -> float:
    """How far off the track is where it is on course."""
    calm = amounts[abs(amounts) < 0.6]
    return float(np.median(calm)) if len(calm) >= _LEAST_FOR_HABIT else 0.0


def _tail(amounts: Floats) -> int:
    """Count the rows after the first that still belong to its drift."""
    least = np.minimum.accumulate(amounts)
    is_over = (amounts < _ON_COURSE) | ((least < 0.6) & (amounts > least + _REBOUND))
    is_over[1:] |= (np.diff(amounts) < -_SNAP) & (amounts[1:] < 0.6)
    return max(int(np.argmax(np.append(is_over, True))) - 1, 0)
