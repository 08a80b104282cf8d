"""Tracking metrics, equal to TrackEval's: CLEAR MOT, IDF1 and HOTA."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate.matching import Matches
from crowdview.evaluate.overlaps import (
    Overlaps,
    assign_by_gain,
    assign_cells,
    capped_threshold,
    find_overlaps,
)
from crowdview.evaluate.selection import of_class

HOTA_IOUS = np.arange(0.05, 0.99, 0.05)
DISTRACTOR_IOU = 0.5
_EPSILON = float(np.finfo(float).eps)
_CONTINUITY_BONUS = 1000


@dataclass(frozen=True)
class TrackScore:
    mota: float
    idf1: float
    identity_switches: int
    hota: float
    deta: float
    assa: float


def has_tracks(table: BoxTable) -> bool:
    """Whether any track id occurs twice. Some tools give every box an id of its own."""
    tracks = table.track[table.track != NO_TRACK]
    return len(np.unique(tracks)) < len(tracks)


def default_cutoff(detections: BoxTable) -> float:
    """The cut-off for counts and tracks when none is given.

    Tracks mixed with untracked boxes are a detector's full output, which holds weak boxes for the
    sake of the curve. That is cut where the window cuts it. Anything else is scored whole.
    """
    if has_tracks(detections) and (detections.track == NO_TRACK).any():
        cutoff = usual_cutoff(detections.score[~np.isnan(detections.score)])
        if (detections.score < cutoff).any():
            return cutoff
    return -np.inf


def usual_cutoff(scores: Floats) -> float:
    """A cut-off that suits these scores: 0.5 for probabilities and 0 for margins.

    It is lowered where it would hide every box.
    """
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (0.0, 1.0)
    if low >= 0 and high <= 1:
        return 0.5 if high >= 0.5 else 0.0
    return 0.0 if low < 0 < high else low


def score_tracks(
    matches: Matches, classes: Sequence[str] = (), cutoff: float | None = None
) -> TrackScore | None:
    """Score the tracked boxes at `cutoff` or above. None unless both sides have tracks.

    `classes` are the truth's, and `cutoff` defaults to `default_cutoff`. These metrics do their own
    matching, and count every person who is not ignored, however hidden.
    """
    if (scored := _scored_boxes(matches, classes, cutoff)) is None:
        return None
    (people, tracked), iou = scored, matches.protocol.ious[0]
    overlaps = find_overlaps(people, tracked)
    close = overlaps.take(_reaches(overlaps.iou, iou))
    meetings = _Meetings.of(people, tracked, close)
    chosen, switches = _clear_mot(people, tracked, close, meetings)
    hits = len(chosen)
    missed, false_alarms = len(people) - hits, len(tracked) - hits
    deta, assa = _hota_parts(people, tracked, overlaps)
    return TrackScore(
        mota=1 - (missed + false_alarms + switches) / len(people),
        idf1=2 * _identity_hits(meetings) / (len(people) + len(tracked)),
        identity_switches=switches,
        hota=float(np.sqrt(deta * assa).mean()),
        deta=float(deta.mean()),
        assa=float(assa.mean()),
    )


def match_tracks(
    matches: Matches, classes: Sequence[str] = (), cutoff: float | None = None
) -> tuple[BoxTable, BoxTable, Overlaps] | None:
    """The people, the tracked boxes and the pairs of them that `score_tracks` counts as hits."""
    if (scored := _scored_boxes(matches, classes, cutoff)) is None:
        return None
    overlaps = find_overlaps(*scored)
    close = overlaps.take(_reaches(overlaps.iou, matches.protocol.ious[0]))
    return *scored, close.take(_clear_mot(*scored, close, _Meetings.of(*scored, close))[0])


def _scored_boxes(
    matches: Matches, classes: Sequence[str], cutoff: float | None
) -> tuple[BoxTable, BoxTable] | None:
    """The people and the tracked boxes that count. None unless both sides have tracks."""
    truth, detections, protocol = matches.truth, matches.detections, matches.protocol
    people = truth.take(~truth.ignore & ~truth.region)
    if not (has_tracks(people) and has_tracks(detections)):
        return None
    if cutoff is None:
        cutoff = default_cutoff(detections)
    tracked = detections.take(
        (detections.track != NO_TRACK) & (detections.score >= cutoff) & ~detections.ignore
    )
    boxes, iou = truth.take(~truth.region), protocol.ious[0]
    distractor = boxes.ignore & of_class(boxes, classes, protocol.distractors)
    tracked = tracked.take(~_matched_to(distractor, boxes, tracked))
    tracked = tracked.take(~_inside_regions(tracked, truth.take(truth.region), people, iou))
    return people, tracked


@dataclass(frozen=True, eq=False)
class _Meetings:
    """The frames on which a person and a track, together a link, are a pair. By link, then time."""

    links: tuple[Ints, Ints]
    """The person and the track of each link."""
    link: Ints
    follows: Flags
    """Whether the link also met on the last frame on which both tables have boxes."""
    of_pair: Ints
    """Each pair's meeting. Pairs share one where a file repeats an id on a frame."""

    @classmethod
    def of(cls, people: BoxTable, tracked: BoxTable, pairs: Overlaps) -> "_Meetings":
        person, track = _identities(people)[pairs.first], _identities(tracked)[pairs.second]
        _, sample, link = np.unique(
            person * len(tracked) + track, return_index=True, return_inverse=True
        )
        frames = np.intersect1d(people.frame, tracked.frame)
        stride = len(frames) + 1
        time = np.searchsorted(frames, people.frame[pairs.first])
        keys, of_pair = np.unique(link * stride + time, return_inverse=True)
        follows = np.diff(keys, prepend=-2) == 1
        return cls((person[sample], track[sample]), keys // stride, follows, of_pair)


def _clear_mot(
    people: BoxTable, tracked: BoxTable, pairs: Overlaps, meetings: _Meetings
) -> tuple[Ints, int]:
    """The pairs that are hits, and identity switches (Bernardin and Stiefelhagen, 2008).

    Matching prefers the pairs of the previous frame. A switch is counted against a person's last
    match, however long ago that was.
    """
    chosen, matched = np.ones(len(pairs), bool), np.ones(len(meetings.link), bool)
    for frame in _contested_frames(people, tracked, pairs):
        here = meetings.of_pair[frame.pairs]
        continued = meetings.follows[here] & matched[here - 1]
        won = chosen[frame.pairs] = frame.assign(
            _CONTINUITY_BONUS * continued + pairs.iou[frame.pairs]
        )
        matched[here] = False
        matched[here[won]] = True
    person, track = (side[meetings.link[meetings.of_pair[chosen]]] for side in meetings.links)
    order = np.argsort(person, kind="stable")
    switched = (np.diff(person[order]) == 0) & (np.diff(track[order]) != 0)
    return np.flatnonzero(chosen), int(switched.sum())


def _identity_hits(meetings: _Meetings) -> int:
    """IDTP (Ristani et al., 2016): the most hits when each person keeps one track throughout."""
    frames_together = np.bincount(meetings.link)
    return int(frames_together[assign_by_gain(*meetings.links, frames_together)].sum())


def _hota_parts(people: BoxTable, tracked: BoxTable, pairs: Overlaps) -> tuple[Floats, Floats]:
    """Detection and association accuracy at each of `HOTA_IOUS` (Luiten et al., 2021)."""
    person, track, iou = _identities(people), _identities(tracked), pairs.iou
    # A link is a person and a track whose boxes overlap at some time.
    keys = person[pairs.first] * len(tracked) + track[pairs.second]
    _, sample, link = np.unique(keys, return_index=True, return_inverse=True)
    boxes_of_link = (
        np.bincount(person)[person[pairs.first[sample]]]
        + np.bincount(track)[track[pairs.second[sample]]]
    )
    rivals = sum(np.bincount(rows, iou)[rows] for rows in (pairs.first, pairs.second))
    soft_hits = np.bincount(link, iou / (rivals - iou))
    alignment = soft_hits / (boxes_of_link - soft_hits)
    chosen = _assign_each_frame(people, tracked, pairs, alignment[link] * iou)

    deta, assa = np.zeros((2, len(HOTA_IOUS)))
    for index, threshold in enumerate(HOTA_IOUS):
        hit = chosen[_reaches(iou[chosen], threshold)]
        hits_of_link = np.bincount(link[hit], minlength=len(sample))
        deta[index] = len(hit) / (len(people) + len(tracked) - len(hit))
        assa[index] = (hits_of_link**2 / (boxes_of_link - hits_of_link)).sum() / max(len(hit), 1)
    return deta, assa


def _identities(table: BoxTable) -> Ints:
    """Each row's track, renumbered from 0. A box without a track is an identity of its own."""
    tracks = np.where(table.track == NO_TRACK, NO_TRACK - np.arange(len(table)), table.track)
    return np.unique(tracks, return_inverse=True)[1]


def _reaches(iou: Floats, threshold: float) -> Flags:
    return iou >= capped_threshold(threshold) - _EPSILON


def _matched_to(wanted: Flags, truth: BoxTable, tracked: BoxTable) -> Flags:
    """For each tracked box, whether matching for the most IoU gives it to `wanted` truth."""
    matched = np.zeros(len(tracked), bool)
    if wanted.any():
        pairs = find_overlaps(truth, tracked, DISTRACTOR_IOU)
        pairs = pairs.take(_reaches(pairs.iou, DISTRACTOR_IOU))
        chosen = pairs.take(_assign_each_frame(truth, tracked, pairs, pairs.iou))
        matched[chosen.second] = wanted[chosen.first]
    return matched


def _inside_regions(tracked: BoxTable, regions: BoxTable, people: BoxTable, iou: float) -> Flags:
    """The tracked boxes that lie mostly inside an ignore region and match no person."""
    inside, meeting = find_overlaps(tracked, regions, 0.5), find_overlaps(tracked, people, iou)
    absorbed = np.zeros(len(tracked), bool)
    absorbed[inside.first[inside.inside > 0.5]] = True
    absorbed[meeting.first[_reaches(meeting.iou, iou)]] = False
    return absorbed


@dataclass(frozen=True, eq=False)
class _Frame:
    """One frame's pairs, as cells of its matrix of truth by tracked boxes."""

    pairs: slice
    rows: Ints
    columns: Ints
    shape: tuple[int, int]

    def assign(self, gain: Floats) -> Flags:
        """Mask of the one-to-one pairs with the greatest total gain."""
        # Empty rows and columns stay in, so that ties fall as they do in TrackEval.
        return assign_cells(self.rows, self.columns, gain, self.shape)


def _contested_frames(truth: BoxTable, tracked: BoxTable, pairs: Overlaps) -> Iterator[_Frame]:
    """The frames on which pairs compete for a box, in order. On the others, every pair is taken."""
    frames = np.unique(truth.frame[pairs.first[pairs.contested()]])
    ends = np.column_stack([frames, frames + 1])
    spans = (
        np.searchsorted(column, ends).tolist()
        for column in (truth.frame, tracked.frame, truth.frame[pairs.first])
    )
    for (top, bottom), (left, right), span in zip(*spans, strict=True):
        height, width, rows = bottom - top, right - left, slice(*span)
        yield _Frame(rows, pairs.first[rows] - top, pairs.second[rows] - left, (height, width))


def _assign_each_frame(truth: BoxTable, tracked: BoxTable, pairs: Overlaps, gain: Floats) -> Ints:
    chosen = np.ones(len(pairs), bool)
    for frame in _contested_frames(truth, tracked, pairs):
        chosen[frame.pairs] = frame.assign(gain[frame.pairs])
    return np.flatnonzero(chosen)
