"""Tracks that start late, stop early, or are broken in two."""

from collections.abc import Iterator

import numpy as np

from crowdview.audit.checks.trails import path, trail
from crowdview.audit.evidence import Evidence, has_track
from crowdview.audit.finding import Finding, Kind
from crowdview.audit.fixes import Add, Merge
from crowdview.core.arrays import Flags
from crowdview.core.boxes import iou
from crowdview.core.table import BoxTable

_LOOK_AHEAD, _FARTHEST, _CARRIES_ON = 8, 30, 0.5
_LEAST_FOR_HABIT = 3


def find_loose_ends(evidence: Evidence, free: Flags, tracks: list[BoxTable]) -> Iterator[Finding]:
    """`free` loses each detection that a finding accounts for."""
    joined = set()
    for finding, first, second in _breaks(evidence, tracks):
        joined |= {(first, 1), (second, -1)}
        yield finding
    ends = [
        (own.take(slice(None, None, way)), way)
        for own in tracks
        for way in (-1, 1)
        if (own.track[0], way) not in joined
    ]
    guesses = [(own, way, guess) for own, way in ends if len(guess := _onward(evidence, own, way))]
    at_edge = [
        _still_in_view(evidence, own) for own, _, guess in guesses if _room(evidence, guess) < 0.5
    ]
    usual = float(np.median(at_edge)) if len(at_edge) >= _LEAST_FOR_HABIT else 1.0
    for own, way, guess in guesses:
        if not own.ignore[-1]:
            yield _cut_short(evidence, free, own, way, guess, usual)


def _breaks(evidence: Evidence, tracks: list[BoxTable]) -> Iterator[tuple[Finding, int, int]]:
    """One track ends where another begins. With each finding come the two tracks."""
    starting: dict[int, list[BoxTable]] = {}
    for own in tracks:
        starting.setdefault(int(np.searchsorted(evidence.frames, own.frame[0])), []).append(own)
    for own in tracks:
        for later in starting.get(int(np.searchsorted(evidence.frames, own.frame[-1])) + 1, []):
            if (overlap := float(iou(own.box[-1], later.box[0]))) > _CARRIES_ON:
                pair = BoxTable.concatenate([own.take(slice(-1, None)), later.take(slice(1))])
                first, second = pair.track.tolist()
                reason = f"Track {first} ends just where track {second} begins."
                kind, fix = Kind.IDENTITY_SWITCH, Merge(pair)
                finding = Finding(kind, pair.frame, pair.box, 3 * overlap, reason, fix, first)
                yield finding, first, second


def _onward(evidence: Evidence, own: BoxTable, way: int) -> BoxTable:
    """Where the track was heading. `own` is in the order of travel, toward the end in question."""
    slot = int(np.searchsorted(evidence.frames, own.frame[-1]))
    ahead = evidence.frames[slot::way][1 : _LOOK_AHEAD + 1]
    ahead = np.sort(ahead[abs(ahead - own.frame[-1]) <= _FARTHEST])
    back = max(len(own) - _LOOK_AHEAD, 0)
    pace = (own.box[-1] - own.box[back])[:2] / ((own.frame[-1] - own.frame[back]) or 1)
    return BoxTable.build(ahead, own.box[-1] + np.outer(ahead - own.frame[-1], [*pace, 0, 0]))


def _room(evidence: Evidence, guess: BoxTable) -> float:
    """1 far from the edge of the picture, where people come and go, and 0 at it."""
    roomy = guess.box + guess.box[:, 2:3] * np.array([-0.5, -0.25, 1, 0.5])
    return float(evidence.in_picture(roomy).min() ** 4)


def _still_in_view(evidence: Evidence, own: BoxTable) -> float:
    """The share of the person in the last box, whether boxes are cut at the edge or run past it."""
    shapes = own.box[:, 2] / own.box[:, 3]
    cut = shapes[-1] / np.median(shapes)
    return float(min(cut, 1 / cut) * evidence.in_picture(own.box[-1]))


def _cut_short(
    evidence: Evidence, free: Flags, own: BoxTable, way: int, guess: BoxTable, usual: float
) -> Finding:
    """`usual` is how much of a person is still in view where these labels let go of them."""
    track, in_view, room = int(own.track[0]), _still_in_view(evidence, own), _room(evidence, guess)
    kind, verb = (Kind.EARLY_STOP, "stops") if way > 0 else (Kind.LATE_START, "starts")
    sooner = float(np.clip((in_view - usual - 0.1) / 0.25, 0, 1))
    where = "in the open" if room > 0.5 else "with more of its person in view than the others do"
    reason = f"Track {track} {verb} {where}."
    weight = 0.9 * len(guess) / _LOOK_AHEAD * max(room * min(2 * in_view, 1), sooner)
    weight *= 0.6 + 0.4 * evidence.visibility(guess).mean()
    weight *= not has_track(evidence.others, track, guess.frame)
    shown = evidence.in_picture(guess.box) >= min(usual, evidence.in_picture(guess.box).max()) / 2
    frames, boxes = guess.frame[shown], guess.box[shown]
    if len(rows := trail(evidence, free, own, way)):
        free[rows] = False
        seen_frames, seen_boxes = path(evidence, rows, own.take(slice(-1, None)))
        if (seen := evidence.sighted(rows, len(seen_frames))) > weight / 4:
            frames, boxes, when = seen_frames, seen_boxes, "after" if way > 0 else "before"
            reason = f"The detector sees the person of track {track} {when} it {verb}."
        weight += seen
    return Finding(kind, frames, boxes, weight, reason, Add(track, frames, boxes), track)
