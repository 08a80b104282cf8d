"""From detections to tracks, in stages: tracklets, joins across gaps, and then weak detections.

A tracklet is a short track that is nearly sure to hold one person. Its mean appearance and its
velocity at each end say far more than one detection does, so long gaps are bridged between these.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.table import NO_TRACK, Columns
from crowdview.methods.constants import TrackLimits
from crowdview.tracking.appearance import similarity, stripe_lengths
from crowdview.tracking.association import LinkLimits, Sightings, link

_TRACKLET_GAP, _WEAK_GAP, _MOST_OVERLAP = 0.6, 2.0, 0.3
"""In seconds. Two tracklets may share a few frames, where one person had two boxes."""
_TRACKLET_GAINS, _FAINT_GAINS = 0.32, 0.57
"""How far under the gain that starts a track a detection may continue a tracklet, and may start a
faint track."""
_WEAK_STRICTNESS = 1.5
"""A weak detection must cost this much less than others, to be added to a track."""
_WALKING, _TOO_FAST = 0.8, 1.3
"""In heights a second."""
_USUAL_STRANGERS, _USUAL_WEIGHT, _LEAST_STRANGERS = 0.7, 5, 0.35
"""The distance in appearance between two people, until a few pairs have been seen, and the least
that is assumed, so that people in uniform are joined by their motion."""

# For joins, in heights and seconds. Drift and turning grow with the length of the gap.
_END_SECONDS, _END_NOISE, _FIRST_SPEED = 0.9, 0.07, 0.6
_POSITION_NOISE, _DRIFT, _TURNING, _SIZE_NOISE = 0.12, 0.12, 0.35, 0.1
_APPEARANCE_WEIGHT, _EVEN_DISTANCE, _MOST_JOIN_COST = 8.0, 0.35, 4.0


class Linked(NamedTuple):
    tracks: Ints
    """For each row: its track from 0, or `NO_TRACK`."""
    faint_tracks: Ints
    """The like for the rows that have none. They are too weak to be called someone."""
    weighed: Floats
    """As `link` gives them, with the joins."""
    time_scale: float
    """By how much the clock was stretched, since people moved too fast for the stated rate."""


def link_in_stages(seen: Sightings, limits: TrackLimits) -> Linked:
    gain, cost = limits.track_gain, limits.most_link_cost
    frames = np.repeat(np.arange(len(seen.times)), np.diff(seen.starts))
    seen = seen._replace(strangers=_distance_of_strangers(seen, frames))

    def tracklets(seen: Sightings) -> tuple[Ints, Floats]:
        gap = max(_TRACKLET_GAP, 2.2 * float(np.median(np.diff(seen.times))))
        least = gain - _TRACKLET_GAINS
        return link(seen, LinkLimits(gain, min(gap, limits.longest_gap), cost, least))

    tracks, weighed = tracklets(seen)
    speed = _usual_speed(tracks, seen.times[frames], seen.positions)
    time_scale = speed / _WALKING if speed > _TOO_FAST else 1.0
    if time_scale > 1:
        seen = seen._replace(times=seen.times * time_scale)
        tracks, weighed = tracklets(seen)

    joins = [weighed]
    while True:
        joined, costs = _join(tracks, frames, seen, limits.longest_gap)
        joins.append(costs)
        if np.array_equal(joined, tracks):
            break
        tracks = joined

    gap = min(_WEAK_GAP, limits.longest_gap)
    weak = LinkLimits(gain, gap, cost - _WEAK_STRICTNESS, starts_tracks=False)
    tracks, _ = link(seen, weak, tracks)
    rest = seen._replace(gains=np.where(tracks == NO_TRACK, seen.gains, -np.inf))
    faint, _ = link(rest, LinkLimits(gain - _FAINT_GAINS, gap, cost))
    return Linked(tracks, faint, np.vstack(joins), time_scale)


def rows_by_track(tracks: Ints) -> list[Ints]:
    """The rows of each track that has any, in order."""
    rows = np.flatnonzero(tracks != NO_TRACK)
    rows = rows[np.argsort(tracks[rows], kind="stable")]
    return [*np.split(rows, np.flatnonzero(np.diff(tracks[rows], prepend=NO_TRACK)))[1:]]


def _distance_of_strangers(seen: Sightings, frames: Ints) -> float:
    """Among clear people on one frame. It is less in a dull picture, or in a crowd in uniform."""
    rows = np.flatnonzero((seen.gains > 0) & seen.embeddings.any(axis=1))
    together = frames[rows[1:]] == frames[rows[:-1]]
    first, second = seen.embeddings[rows[1:][together]], seen.embeddings[rows[:-1][together]]
    weights = (stripe_lengths(first) * stripe_lengths(second)).sum(axis=1)
    distances = 1.01 - (first * second).sum(axis=1) / np.maximum(weights, 1e-6)
    usual = np.median(np.append(distances, [_USUAL_STRANGERS] * _USUAL_WEIGHT))
    return max(float(usual), _LEAST_STRANGERS)


def _usual_speed(tracks: Ints, times: Floats, positions: Floats) -> float:
    """That of the quicker people, in heights a second."""
    long = [r for r in rows_by_track(tracks) if len(r) > 3 and times[r[-1]] > times[r[0]]]
    if not long:
        return 0.0
    first, last = np.array([rows[[0, -1]] for rows in long]).T
    heights = (positions[first, 2] + positions[last, 2]) / 2
    ways = np.hypot(*(positions[last] - positions[first])[:, :2].T) / heights
    return float(
        np.quantile(np.repeat(ways / (times[last] - times[first]), [*map(len, long)]), 0.7)
    )


def _join(tracks: Ints, frames: Ints, seen: Sightings, longest_gap: float) -> tuple[Ints, Floats]:
    """Join ends to starts, from the least cost up. Also gives the joins that were weighed."""
    pieces = rows_by_track(tracks)
    if len(pieces) < 2:
        return tracks, np.empty((0, 5))
    times, trust = seen.times[frames], seen.gains.clip(0.1, 1)
    starts, ends = (_ends(pieces, side, times, seen.positions, trust) for side in (0, -1))
    gaps = starts.time - ends.time[:, None]
    possible = (gaps > -_MOST_OVERLAP) & (gaps <= longest_gap)
    possible &= (starts.time[:, None] < starts.time) & (ends.time[:, None] < ends.time)
    before, after = np.nonzero(possible)
    motion, size = _motion_costs(ends.take(before), starts.take(after))

    looks = np.array([trust[rows].astype(np.float32) @ seen.embeddings[rows] for rows in pieces])
    in_view = np.linalg.norm(looks, axis=1)
    both = np.minimum(in_view[before], in_view[after])
    distance = (1.01 - similarity(looks, looks)[before, after]) / seen.strangers
    evidence = np.log(distance / _EVEN_DISTANCE).clip(-1.2, 1.5)
    unlike = _APPEARANCE_WEIGHT * both / (both + 1) * evidence

    costs, joined = motion + size + unlike, tracks.copy()
    next_of: dict[int, int] = {}
    continued: set[int] = set()
    for pair in np.argsort(costs, kind="stable")[: np.count_nonzero(costs < _MOST_JOIN_COST)]:
        if before[pair] not in next_of and after[pair] not in continued:
            next_of[before[pair]] = after[pair]
            continued.add(after[pair])
    for first in sorted(next_of, key=lambda piece: starts.time[piece]):
        earlier, later = pieces[first], pieces[next_of[first]]
        is_new = frames[later] > frames[earlier[-1]]
        joined[later] = np.where(is_new, joined[earlier[-1]], NO_TRACK)
    weighed = np.column_stack([ends.row[before], starts.row[after], motion, size, unlike])
    return joined, weighed[motion + size < 4 * _MOST_JOIN_COST]


@dataclass(frozen=True, eq=False)
class _Ends(Columns):
    """One end of each piece, from a straight line through the detections near it."""

    row: Ints
    time: Floats
    centre: Floats
    height: Floats
    velocity: Floats
    """Shape (n, 2), in pixels a second."""
    doubt: Floats
    """The velocity's variance, in heights a second."""


def _ends(pieces: list[Ints], side: int, times: Floats, positions: Floats, trust: Floats) -> _Ends:
    rows, lengths = np.concatenate(pieces), [len(piece) for piece in pieces]
    end, firsts = np.array([piece[side] for piece in pieces]), np.cumsum([0, *lengths[:-1]])
    offset = times[rows] - times[end].repeat(lengths)
    weight = trust[rows] * np.exp(-((offset / _END_SECONDS) ** 2) / 2)

    def total(values: Floats) -> Floats:
        return np.add.reduceat(weight[:, None] * values.reshape(len(rows), -1), firsts)

    count = total(np.ones(len(rows)))
    middle, mean = total(offset) / count, total(positions[rows]) / count
    offset -= middle[:, 0].repeat(lengths)
    spread = total(offset**2) + (_END_NOISE / _FIRST_SPEED) ** 2
    velocity = total(offset[:, None] * positions[rows, :2]) / spread
    centre = mean[:, :2] - velocity * middle
    return _Ends(end, times[end], centre, mean[:, 2], velocity, _END_NOISE**2 / spread[:, 0])


def _motion_costs(end: _Ends, start: _Ends) -> tuple[Floats, Floats]:
    """For place and velocity, and for size. Their tails are long, since people stop and turn."""
    passed, height = start.time - end.time, (end.height + start.height) / 2
    gap, doubts = passed.clip(min=0), end.doubt + start.doubt
    share = (end.doubt + _TURNING**2 * gap / 4) / (doubts + _TURNING**2 * gap / 2)
    change = start.velocity - end.velocity
    error = start.centre - end.centre - passed[:, None] * (end.velocity + share[:, None] * change)
    variance = _POSITION_NOISE**2 + gap**2 * (_DRIFT**2 + end.doubt * start.doubt / doubts)
    off_course = (error**2).sum(axis=1) / height**2 / variance
    turn = (change**2).sum(axis=1) / height**2 / (doubts + _TURNING**2 * (0.3 + gap))
    motion = 3 * np.log1p(off_course / 4) + 2 * np.log1p(turn / 3)
    size = (np.log(end.height / start.height) / _SIZE_NOISE) ** 2 / 2 / (1 + gap)
    return motion + np.log(variance / _POSITION_NOISE**2) / 2, size
