"""People without a box: gaps, tracks that are cut short, and those never labelled."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from crowdview.audit.evidence import (
    FRAME_SECONDS,
    SAME_PERSON,
    SURE,
    Evidence,
    detector_tracks,
    has_track,
    smooth_boxes,
)
from crowdview.audit.finding import Finding, FindingKind, boxes_at
from crowdview.audit.fixes import Add, Merge
from crowdview.audit.rows import groups, stretches, touching
from crowdview.core.arrays import Boxes, Flags, Ints
from crowdview.core.boxes import iou
from crowdview.core.progress import check_cancelled
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.methods.size_prior import TOLERANCE
from crowdview.tracking.association import LinkLimits, Sightings, link, to_positions

_SHORT_GAP, _LAPSE, _NEAR_ENOUGH = 30, 8, 0.5
_LOOK_AHEAD, _FARTHEST, _CARRIES_ON = 8, 30, 0.5
_LEAST_FOR_HABIT = 3
_STANDS_OUT = (1.2, 2.2), (0.3, 1)
"""Multiples of the usual weight of a track's end at the edge, and the share of it that counts."""
_ODD_SIZE = (1.5 * TOLERANCE, 3 * TOLERANCE), (1, 0.1)
"""Misfits to the labelled people's heights, and what a detection then counts for: a bird, say."""
_STRIDE = 0.1
"""In heights a frame, how fast a person may leave the place that they were heading for."""
_FITS, _LOYALTY = 0.45, 0.5
"""The IoU that puts a track's end on a detector's track, and what its detections then gain."""
_UNREACHED_GAIN = 1.6
"""More than any score with loyalty, so that the linker starts no track of its own."""
_PATIENCE, _MEMORY, _WINDOW = 20.5, 12, 30
"""Frames unseen before giving up, boxes that velocity is taken from, and frames linked at once."""
_HOLDS = 0.3
"""The score of a detection on which a track may end."""


def find_missing(evidence: Evidence, free: Flags, surplus: set[int]) -> Iterator[Finding]:
    """Find gaps, tracks that are cut short, and people who were never labelled.

    `free` loses each detection that a finding accounts for. `surplus` are the tracks that should be
    deleted, so nothing is missing from them.
    """
    tracks = [own for own in _whole_tracks(evidence) if own.track[0] not in surplus]
    # Numbers that never come back are ids of boxes, not of people.
    tracks = tracks if max(map(len, tracks), default=0) > 1 else []
    for own in tracks:
        yield from _gaps(evidence, free, own)
    yield from _loose_ends(evidence, free, tracks)
    yield from _unlabelled(evidence, free)


def _whole_tracks(evidence: Evidence) -> list[BoxTable]:
    """With their ignored boxes, which are no gap."""
    truth, others = evidence.truth, evidence.others
    own = np.isin(others.class_index, truth.class_index) & np.isin(others.track, truth.track)
    rows = BoxTable.concatenate([truth, others.take(own & ~others.region)]).in_frame_order()
    tracked = np.flatnonzero(rows.track != NO_TRACK)
    return [rows.take(each) for each in groups(rows.track[tracked], tracked)]


def _gaps(evidence: Evidence, free: Flags, own: BoxTable) -> Iterator[Finding]:
    track = int(own.track[0])
    for row in np.flatnonzero(np.diff(np.searchsorted(evidence.frames, own.frame)) > 1):
        frames = _between(evidence.frames, own.frame[row] + 1, own.frame[row + 1] - 1)
        if own.ignore[row : row + 2].all() or has_track(evidence.others, track, frames):
            continue
        guess = BoxTable.build(frames, _bridge(evidence, free, own, int(row), frames))
        _, seen, overlap = touching(guess, evidence.found)
        seen = seen[(overlap > SAME_PERSON) & free[seen]]
        free[seen] = False
        share = min(evidence.novelty[seen].sum() / len(frames), 1)
        weight = min(_SHORT_GAP / len(frames), 1) ** 2 * (1 + evidence.visibility(guess).mean())
        if has_track(evidence.outside, track, frames):
            weight = 0
        reason = f"Track {track} has no box here, and then goes on."
        if share > SURE:
            reason += " The detector sees the person meanwhile."
        fix = Add(track, frames, guess.box)
        yield Finding(FindingKind.GAP, frames, guess.box, weight + 2 * share, reason, fix, track)


def _bridge(evidence: Evidence, free: Flags, own: BoxTable, row: int, frames: Ints) -> Boxes:
    """Over the gap after a row: along the detections, where they lead across, or else straight."""
    before, after = own.take(slice(row + 1)), own.take(slice(row + 1, row + 2))
    seen = evidence.found.take(_extension(evidence, free, before, 1, until=int(frames[-1])))
    straight = boxes_at(frames, own.frame, own.box)
    if not len(seen) or iou(seen.box[-1], after.box[0]) < SAME_PERSON:
        return straight
    way = BoxTable.concatenate([before.take(slice(-1, None)), seen, after])
    followed = smooth_boxes(frames, way.frame, way.box)
    return straight if iou(straight, followed).min() > _NEAR_ENOUGH else followed


def _unlabelled(evidence: Evidence, free: Flags) -> Iterator[Finding]:
    loose = np.flatnonzero(free)
    for rows in groups(detector_tracks(evidence.found.take(loose), evidence.frames), loose):
        if evidence.novelty[rows].max() < SURE / 2:
            continue
        slots = np.searchsorted(evidence.frames, evidence.found.frame[rows])
        for stretch in stretches(slots, np.ones(len(rows), bool), _LAPSE):
            seen = evidence.found.take(rows[stretch])
            frames = _between(evidence.frames, seen.frame[0], seen.frame[-1])
            boxes = smooth_boxes(frames, seen.frame, seen.box)
            weight = evidence.unlabelled_weight(rows[stretch], len(frames))
            if evidence.prior:
                weight *= float(np.interp(np.median(evidence.prior.misfit(seen.box)), *_ODD_SIZE))
            reason = (
                f"Somebody is detected here, at a score of {seen.score.mean():.2f}, but has no box."
            )
            yield Finding(
                FindingKind.UNLABELLED, frames, boxes, weight, reason, Add(None, frames, boxes)
            )


def _loose_ends(evidence: Evidence, free: Flags, tracks: list[BoxTable]) -> Iterator[Finding]:
    """Find tracks that start late, stop early, or are broken in two."""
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
    at_edge = [evidence.room(guess.box) < 0.5 for _, _, guess in guesses]
    in_view = [_still_in_view(evidence, own) for own, _, _ in compress(guesses, at_edge)]
    usual = float(np.median(in_view)) if len(in_view) >= _LEAST_FOR_HABIT else 1.0
    cut = [
        (_cut_short(evidence, free, own, way, guess, usual), is_at_edge)
        for (own, way, guess), is_at_edge in zip(guesses, at_edge, strict=True)
        if not own.ignore[-1]
    ]
    # To let go of everyone a few frames before they are out of the picture is a habit too.
    weights = [finding.weight for finding, is_at_edge in cut if is_at_edge]
    habit = float(np.median(weights)) if len(weights) >= _LEAST_FOR_HABIT else 0.0
    for finding, is_at_edge in cut:
        if is_at_edge and habit:
            share = float(np.interp(finding.weight / habit, *_STANDS_OUT))
            yield replace(finding, weight=finding.weight * share)
        else:
            yield finding


def _breaks(evidence: Evidence, tracks: list[BoxTable]) -> Iterator[tuple[Finding, int, int]]:
    """One track ends where another begins. With each finding come the two tracks."""
    if not tracks:
        return
    lasts, firsts = (
        BoxTable.concatenate([own.take(end) for own in tracks]).in_frame_order()
        for end in (slice(-1, None), slice(1))
    )
    ends, starts, overlaps = touching(
        replace(lasts, frame=np.searchsorted(evidence.frames, lasts.frame) + 1),
        replace(firsts, frame=np.searchsorted(evidence.frames, firsts.frame)),
    )
    for at in np.flatnonzero(overlaps > _CARRIES_ON):
        pair = BoxTable.concatenate([lasts.take(ends[[at]]), firsts.take(starts[[at]])])
        first, second = pair.track.tolist()
        reason = f"Track {first} ends just where track {second} begins."
        kind, weight = FindingKind.IDENTITY_SWITCH, 3 * float(overlaps[at])
        yield Finding(kind, pair.frame, pair.box, weight, reason, Merge(pair), first), first, second


def _onward(evidence: Evidence, own: BoxTable, way: int) -> BoxTable:
    """Where the track was heading. `own` is in the order of travel, toward the end in question."""
    slot = int(np.searchsorted(evidence.frames, own.frame[-1]))
    ahead = evidence.frames[slot::way][1 : _LOOK_AHEAD + 1]
    ahead = np.sort(ahead[abs(ahead - own.frame[-1]) <= _FARTHEST])
    back = max(len(own) - _LOOK_AHEAD, 0)
    velocity = (own.box[-1] - own.box[back])[:2] / ((own.frame[-1] - own.frame[back]) or 1)
    return BoxTable.build(ahead, own.box[-1] + np.outer(ahead - own.frame[-1], [*velocity, 0, 0]))


def _still_in_view(evidence: Evidence, own: BoxTable) -> float:
    """The share of the person in the last box, whether boxes are cut at the edge or run past it."""
    shapes = own.box[:, 2] / own.box[:, 3]
    cut = shapes[-1] / np.median(shapes)
    return float(min(cut, 1 / cut) * evidence.in_picture(own.box[-1]))


def _cut_short(
    evidence: Evidence, free: Flags, own: BoxTable, way: int, guess: BoxTable, usual: float
) -> Finding:
    """`usual` is how much of a person is still in view where these labels let go of them."""
    track, in_view, room = (
        int(own.track[0]),
        _still_in_view(evidence, own),
        evidence.room(guess.box),
    )
    kind, verb = (
        (FindingKind.EARLY_STOP, "stops") if way > 0 else (FindingKind.LATE_START, "starts")
    )
    sooner = float(np.clip((in_view - usual - 0.1) / 0.25, 0, 1))
    where = "in the open" if room > 0.5 else "with more of its person in view than the others do"
    reason = f"Track {track} {verb} {where}."
    weight = 0.9 * len(guess) / _LOOK_AHEAD * max(room * min(2 * in_view, 1), sooner)
    weight *= 0.6 + 0.4 * evidence.visibility(guess).mean()
    weight *= not has_track(evidence.others, track, guess.frame)
    shown = evidence.in_picture(guess.box) >= min(usual, evidence.in_picture(guess.box).max()) / 2
    frames, boxes = guess.frame[shown], guess.box[shown]
    if len(rows := _extension(evidence, free, own, way)):
        free[rows] = False
        seen_frames, seen_boxes = _path(evidence, rows, own.take(slice(-1, None)))
        if (seen := evidence.unlabelled_weight(rows, len(seen_frames))) > weight / 4:
            frames, boxes, when = seen_frames, seen_boxes, "after" if way > 0 else "before"
            reason = f"The detector sees the person of track {track} {when} it {verb}."
        weight += seen
    return Finding(kind, frames, boxes, weight, reason, Add(track, frames, boxes), track)


def _extension(
    evidence: Evidence, free: Flags, own: BoxTable, way: int, until: int | None = None
) -> Ints:
    """Extend a track from the last box of `own` through `free` detections, and return their rows.

    `way` is 1 or -1, and `own` is in that order of travel. `until` is a later frame to stop at.
    """
    found, slot = evidence.found, int(np.searchsorted(evidence.frames, own.frame[-1]))
    ahead = evidence.frames[slot::way][1:]
    if until is not None:
        ahead = _between(evidence.frames, own.frame[-1] + 1, until)
    _, here, fit = touching(own.take(slice(-1, None)), found)
    track = NO_TRACK
    if np.any(fit > _FITS):
        track = found.track[here[np.argmax(fit * found.score[here])]]
    rows = np.zeros(0, int)
    for start in range(0, len(ahead), _WINDOW):
        check_cancelled()
        first, last = np.sort(ahead[start : start + _WINDOW][[0, -1]])
        recent = BoxTable.concatenate(
            [own.take(slice(-_MEMORY, None)), found.take(rows[-_MEMORY:])]
        )
        if abs(ahead[start] - recent.frame[-1]) > _PATIENCE:
            break
        low, high = np.searchsorted(found.frame, [first, last + 1])
        offered = (low + np.flatnonzero(free[low:high]))[::way]
        offered = offered[_within_reach(recent, found.frame[offered], found.box[offered])]
        rows = np.append(rows, offered[_continuation(recent, found.take(offered), track)])
        track = found.track[rows[-1]] if len(rows) else track
    held = np.flatnonzero(found.score[rows] >= _HOLDS)
    return np.array(rows[: held.max(initial=-1) + 1], int)


def _within_reach(recent: BoxTable, frames: Ints, boxes: Boxes) -> Flags:
    """Flag the boxes that the track could get to. It spares the linker the rest of a crowd."""
    last, waits = recent.box[-1], abs(frames - recent.frame[-1])
    speed = abs(last - recent.box[0])[:2].max() / max(abs(recent.frame[-1] - recent.frame[0]), 1)
    reach = last[3] + waits * (speed + _STRIDE * last[3])
    return np.asarray((abs(boxes[:, 0] - last[0]) < reach) & (abs(boxes[:, 1] - last[1]) < reach))


def _path(evidence: Evidence, rows: Ints, start: BoxTable) -> tuple[Ints, Boxes]:
    """Return the frames along these detections and a steady box on each, leaving out `start`."""
    seen = BoxTable.concatenate([start, evidence.found.take(rows)]).in_frame_order()
    frames = _between(evidence.frames, seen.frame[0], seen.frame[-1])
    boxes, new = smooth_boxes(frames, seen.frame, seen.box), frames != start.frame[0]
    return frames[new], boxes[new]


def _between(frames: Ints, first: int, last: int) -> Ints:
    """The `frames` from `first` to `last`."""
    return frames[slice(*np.searchsorted(frames, [first, last + 1]))]


def _continuation(recent: BoxTable, offered: BoxTable, track: int) -> Flags:
    """Flag the offered detections that the linker adds to `recent`. Both are in order of travel."""
    both = BoxTable.concatenate([recent, offered])
    when, starts = np.unique(abs(both.frame - both.frame[0]), return_index=True)
    loyal = (offered.track == track) & (track != NO_TRACK)
    seen = Sightings(
        np.append(starts, len(both)),
        when * FRAME_SECONDS,
        to_positions(both.box),
        np.r_[np.ones(len(recent)), offered.score + _LOYALTY * loyal],
        np.empty((len(both), 0)),
    )
    known = np.repeat([0, NO_TRACK], [len(recent), len(offered)])
    tracks, _ = link(seen, LinkLimits(_UNREACHED_GAIN, _PATIENCE * FRAME_SECONDS), known)
    return tracks[len(recent) :] != NO_TRACK
