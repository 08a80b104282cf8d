"""People without a box: gaps, tracks that are cut short, and those never labelled."""

from collections.abc import Iterator

import numpy as np

from crowdview.audit.evidence import SAME_PERSON, SURE, Evidence, detector_tracks
from crowdview.audit.finding import Finding, Kind, boxes_at
from crowdview.audit.fixes import Add, Merge
from crowdview.audit.follow import between, path, trail
from crowdview.audit.rows import groups, steadied, stretches, touching
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK, BoxTable

_SHORT_GAP, _LOOK_AHEAD = 30, 8
_CARRIES_ON = 0.5


def find_missing(evidence: Evidence, free: Flags) -> Iterator[Finding]:
    """`free` loses each detection that a finding accounts for."""
    tracks = [evidence.truth.take(rows) for rows in evidence.tracks if evidence.owner[rows[0]] >= 0]
    lengths = [len(own) for own in tracks]
    # Numbers that never come back are ids of boxes, not of people.
    tracks = tracks if max(lengths, default=0) > 1 else []
    for own in tracks:
        yield from _gaps(evidence, free, own)
    breaks = list(_breaks(evidence, tracks))
    yield from (finding for finding, _ in breaks)
    joined = {end for _, ends in breaks for end in ends}
    for own in tracks:
        for way in (-1, 1):
            if (own.track[0], way) not in joined:
                yield from _cut_short(evidence, free, own.take(slice(None, None, way)), way)
    yield from _unlabelled(evidence, free)


def _gaps(evidence: Evidence, free: Flags, own: BoxTable) -> Iterator[Finding]:
    track = int(own.track[0])
    for row in np.flatnonzero(np.diff(np.searchsorted(evidence.frames, own.frame)) > 1):
        frames = between(evidence.frames, own.frame[row] + 1, own.frame[row + 1] - 1)
        if _has_track(evidence.others, track, frames):
            continue
        guess = BoxTable.build(frames, boxes_at(frames, own.frame, own.box))
        _, seen, overlap = touching(guess, evidence.found)
        seen = seen[(overlap > SAME_PERSON) & free[seen]]
        free[seen] = False
        share = min(evidence.found.score[seen].sum() / len(frames), 1)
        weight = min(_SHORT_GAP / len(frames), 1) ** 2 * (1 + evidence.visibility(guess).mean())
        if _has_track(evidence.outside, track, frames):
            weight = 0
        reason = f"Track {track} has no box here, and then goes on."
        if share > SURE:
            reason += " The detector sees the person meanwhile."
        fix = Add(track, frames, guess.box)
        yield Finding(Kind.GAP, frames, guess.box, weight + 2 * share, reason, fix, track)


def _breaks(
    evidence: Evidence, tracks: list[BoxTable]
) -> Iterator[tuple[Finding, list[tuple[int, int]]]]:
    """One track ends where another begins. With each finding come the two ends."""
    starting: dict[int, list[BoxTable]] = {}
    for own in tracks:
        starting.setdefault(int(np.searchsorted(evidence.frames, own.frame[0])), []).append(own)
    for own in tracks:
        for later in starting.get(int(np.searchsorted(evidence.frames, own.frame[-1])) + 1, []):
            if (overlap := float(iou(own.box[-1], later.box[0]))) > _CARRIES_ON:
                pair = BoxTable.concatenate([own.take(slice(-1, None)), later.take(slice(1))])
                first, second = pair.track.tolist()
                reason = f"Track {first} ends just where track {second} begins."
                finding = Finding(
                    Kind.IDENTITY_SWITCH,
                    pair.frame,
                    pair.box,
                    3 * overlap,
                    reason,
                    Merge(pair),
                    second,
                )
                yield finding, [(first, 1), (second, -1)]


def _cut_short(evidence: Evidence, free: Flags, own: BoxTable, way: int) -> Iterator[Finding]:
    """`own` is in the order of travel, toward the end in question."""
    track, end = int(own.track[0]), own.take(slice(-1, None))
    slot = int(np.searchsorted(evidence.frames, end.frame[0]))
    ahead = evidence.frames[slot::way][1 : _LOOK_AHEAD + 1]
    ahead = np.sort(ahead[abs(ahead - end.frame[0]) <= _SHORT_GAP])
    if not len(ahead) or _has_track(evidence.others, track, ahead):
        return
    back = max(len(own) - _LOOK_AHEAD, 0)
    pace = (own.box[-1] - own.box[back])[:2] / ((own.frame[-1] - own.frame[back]) or 1)
    guess = BoxTable.build(ahead, end.box + np.outer(ahead - end.frame[0], [*pace, 0, 0]))
    # People come and go at the edge of the picture, so an end far from it is suspect in itself.
    roomy = guess.box + guess.box[:, 2:3] * np.array([-0.5, 0, 1, 0])
    weight = 0.9 * len(ahead) / _LOOK_AHEAD * evidence.in_picture(roomy).min() ** 4
    weight *= 0.6 + 0.4 * evidence.visibility(guess).mean()
    frames, boxes = guess.frame, guess.box
    kind, verb = (Kind.EARLY_STOP, "stops") if way > 0 else (Kind.LATE_START, "starts")
    reason = f"Track {track} {verb} in the open, away from the edge of the picture."
    if len(rows := trail(evidence, free, own, way)):
        free[rows] = False
        frames, boxes = path(evidence, rows, end)
        weight += _seen(evidence, evidence.found.box[rows], evidence.found.score[rows], len(frames))
        when = "after" if way > 0 else "before"
        reason = f"The detector sees the person of track {track} {when} it {verb}."
    yield Finding(kind, frames, boxes, weight, reason, Add(track, frames, boxes), track)


def _unlabelled(evidence: Evidence, free: Flags) -> Iterator[Finding]:
    loose = evidence.found.take(free)
    for rows in groups(detector_tracks(loose, evidence.frames), np.arange(len(loose))):
        slots = np.searchsorted(evidence.frames, loose.frame[rows])
        if loose.score[rows].max() < SURE / 2:
            continue
        for stretch in stretches(slots, np.ones(len(rows), bool), _LOOK_AHEAD):
            seen = loose.take(rows[stretch])
            frames = between(evidence.frames, seen.frame[0], seen.frame[-1])
            boxes = steadied(boxes_at(frames, seen.frame, seen.box))
            weight = _seen(evidence, seen.box, seen.score, len(frames))
            reason = (
                f"Somebody is detected here, at a score of {seen.score.mean():.2f}, but has no box."
            )
            yield Finding(Kind.UNLABELLED, frames, boxes, weight, reason, Add(None, frames, boxes))


def _seen(evidence: Evidence, boxes: Boxes, scores: Floats, frame_count: int) -> float:
    """Sure sightings count, and more of them count for more, though less and less."""
    total = (scores * evidence.in_picture(boxes) ** 2).sum()
    return float(np.log1p(total / 2) * np.sqrt(total / frame_count))


def _has_track(table: BoxTable, track: int, frames: Ints) -> bool:
    span = slice(*np.searchsorted(table.frame, [frames[0], frames[-1] + 1]))
    return track != NO_TRACK and bool(np.any(table.track[span] == track))
