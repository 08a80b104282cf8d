"""How well tracks keep to people: CLEAR MOT (Bernardin and Stiefelhagen) and IDF1 (Ristani)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate.assignment import assign_by_gain, assign_by_iou
from crowdview.evaluate.matching import Matches
from crowdview.evaluate.mot17 import assigned_to, distractors
from crowdview.evaluate.overlaps import Overlaps, attainable, find_overlaps


@dataclass(frozen=True)
class TrackScore:
    mota: float
    idf1: float
    identity_switches: int


def score_tracks(
    matches: Matches, classes: Sequence[str] = (), cutoff: float = -np.inf
) -> TrackScore | None:
    """None unless truth and detections both have tracks. `classes` are the truth's.

    Only the boxes, frames and IoU of `matches` are used: these measures match by their own rules,
    and count every person who is not ignored, however hidden.
    """
    truth, detections, iou = matches.truth, matches.detections, matches.protocol.ious[0]
    people = truth.take(~truth.ignore & ~truth.region)
    if not (_has_tracks(people) and _has_tracks(detections)):
        return None
    shown = detections.take((detections.score >= cutoff) & ~detections.ignore)
    shown = shown.take(~assigned_to(distractors(truth, classes), truth, shown))
    shown = shown.take(~_absorbed(shown, truth.take(truth.region), people, iou))

    pairs = _meeting(people, shown, iou)
    frame = people.frame[pairs.first]
    person, track = _identities(people)[pairs.first], _identities(shown)[pairs.second]
    hits, switches = _follow(pairs, frame, person, track)
    missed, false_alarms = len(people) - hits, len(shown) - hits
    return TrackScore(
        mota=1 - (missed + false_alarms + switches) / len(people),
        idf1=2 * _identity_hits(frame, person, track) / (len(people) + len(shown)),
        identity_switches=switches,
    )


def _has_tracks(table: BoxTable) -> bool:
    """Some tools number every box, so only an id that comes again makes a track."""
    tracks = table.track[table.track != NO_TRACK]
    return len(np.unique(tracks)) < len(tracks)


def _identities(table: BoxTable) -> Ints:
    """A box without a track is an identity of its own."""
    return np.where(table.track == NO_TRACK, NO_TRACK - np.arange(len(table)), table.track)


def _meeting(first: BoxTable, second: BoxTable, iou: float) -> Overlaps:
    pairs = find_overlaps(first, second, iou)
    return pairs.take(pairs.iou >= attainable(iou))


def _absorbed(shown: BoxTable, regions: BoxTable, people: BoxTable, iou: float) -> Flags:
    inside = find_overlaps(shown, regions, 0.5)
    absorbed = np.zeros(len(shown), bool)
    absorbed[inside.first[inside.inside > 0.5]] = True
    absorbed[_meeting(shown, people, iou).first] = False
    return absorbed


def _follow(pairs: Overlaps, frame: Ints, person: Ints, track: Ints) -> tuple[int, int]:
    """Hits and switches, where people keep their last track while it still overlaps them enough."""
    rows = list(zip(*(c.tolist() for c in (pairs.first, pairs.second, person, track)), strict=True))
    last_track: dict[int, int] = {}
    hits = switches = 0
    for start, stop in pairwise([*np.unique(frame, return_index=True)[1].tolist(), len(frame)]):
        kept_people, kept_boxes = set(), set()
        for first, second, who, by in rows[start:stop]:
            if last_track.get(who) == by and first not in kept_people and second not in kept_boxes:
                kept_people.add(first)
                kept_boxes.add(second)
        hits += len(kept_people)
        free = [
            pair
            for pair in range(start, stop)
            if rows[pair][0] not in kept_people and rows[pair][1] not in kept_boxes
        ]
        if free:
            chosen = assign_by_iou(pairs.first[free], pairs.second[free], pairs.iou[free])
            for pair in compress(free, chosen):
                _, _, who, by = rows[pair]
                hits += 1
                switches += last_track.get(who, by) != by
                last_track[who] = by
    return hits, switches


def _identity_hits(frame: Ints, person: Ints, track: Ints) -> int:
    """The most frames on which people meet tracks, with one track for each person throughout."""
    meetings = np.unique(np.stack([person, track, frame]), axis=1)
    couples, frames_together = np.unique(meetings[:2], axis=1, return_counts=True)
    return int(frames_together[assign_by_gain(couples[0], couples[1], frames_together)].sum())
