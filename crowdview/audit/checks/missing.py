"""People without a box: gaps, tracks that are cut short, and those never labelled."""

from collections.abc import Iterator

import numpy as np

from crowdview.audit.checks.ends import find_loose_ends
from crowdview.audit.checks.trails import between, trail
from crowdview.audit.evidence import SAME_PERSON, SURE, Evidence, detector_tracks, has_track
from crowdview.audit.finding import Finding, Kind, boxes_at
from crowdview.audit.fixes import Add
from crowdview.audit.rows import groups, steady_path, stretches, touching
from crowdview.core.arrays import Boxes, Flags, Ints
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK, BoxTable

_SHORT_GAP, _LAPSE, _NEAR_ENOUGH = 30, 8, 0.5


def find_missing(evidence: Evidence, free: Flags, surplus: set[int]) -> Iterator[Finding]:
    """`free` loses each detection that a finding accounts for.

    `surplus` are the tracks that had better go, so that nothing is missing from them.
    """
    tracks = [own for own in _whole_tracks(evidence) if own.track[0] not in surplus]
    # Numbers that never come back are ids of boxes, not of people.
    tracks = tracks if max(map(len, tracks), default=0) > 1 else []
    for own in tracks:
        yield from _gaps(evidence, free, own)
    yield from find_loose_ends(evidence, free, tracks)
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
        frames = between(evidence.frames, own.frame[row] + 1, own.frame[row + 1] - 1)
        if own.ignore[row : row + 2].all() or has_track(evidence.others, track, frames):
            continue
        guess = BoxTable.build(frames, _bridge(evidence, free, own, int(row), frames))
        _, seen, overlap = touching(guess, evidence.found)
        seen = seen[(overlap > SAME_PERSON) & free[seen]]
        free[seen] = False
        share = min(evidence.news[seen].sum() / len(frames), 1)
        weight = min(_SHORT_GAP / len(frames), 1) ** 2 * (1 + evidence.visibility(guess).mean())
        if has_track(evidence.outside, track, frames):
            weight = 0
        reason = f"Track {track} has no box here, and then goes on."
        if share > SURE:
            reason += " The detector sees the person meanwhile."
        fix = Add(track, frames, guess.box)
        yield Finding(Kind.GAP, frames, guess.box, weight + 2 * share, reason, fix, track)


def _bridge(evidence: Evidence, free: Flags, own: BoxTable, row: int, frames: Ints) -> Boxes:
    """Over the gap after a row: along the detections, where they lead across, or else straight."""
    before, after = own.take(slice(row + 1)), own.take(slice(row + 1, row + 2))
    seen = evidence.found.take(trail(evidence, free, before, 1, until=int(frames[-1])))
    straight = boxes_at(frames, own.frame, own.box)
    if not len(seen) or iou(seen.box[-1], after.box[0]) < SAME_PERSON:
        return straight
    way = BoxTable.concatenate([before.take(slice(-1, None)), seen, after])
    followed = steady_path(frames, way.frame, way.box)
    return straight if iou(straight, followed).min() > _NEAR_ENOUGH else followed


def _unlabelled(evidence: Evidence, free: Flags) -> Iterator[Finding]:
    loose = np.flatnonzero(free)
    for rows in groups(detector_tracks(evidence.found.take(loose), evidence.frames), loose):
        if evidence.news[rows].max() < SURE / 2:
            continue
        slots = np.searchsorted(evidence.frames, evidence.found.frame[rows])
        for stretch in stretches(slots, np.ones(len(rows), bool), _LAPSE):
            seen = evidence.found.take(rows[stretch])
            frames = between(evidence.frames, seen.frame[0], seen.frame[-1])
            boxes = steady_path(frames, seen.frame, seen.box)
            weight = evidence.sighted(rows[stretch], len(frames))
            reason = (
                f"Somebody is detected here, at a score of {seen.score.mean():.2f}, but has no box."
            )
            yield Finding(Kind.UNLABELLED, frames, boxes, weight, reason, Add(None, frames, boxes))
