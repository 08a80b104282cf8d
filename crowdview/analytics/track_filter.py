"""Decide which of a detector's tracks are people.

A track is judged whole, so a faint moment does not break it. A faint track is kept if it walks
behind someone, which explains its faintness. Two tracks on one person are cut back to one.
"""

from dataclasses import replace

import numpy as np

from crowdview.analytics.geometry import ScoredBoxes, feet
from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import iou, share_inside

_FAINTEST = 0.35
"""The least median score of someone who is hidden, as a share of the cut-off."""
_LEAST_WALK, _LEAST_HIDDEN = 3.0, 0.4
"""For a faint track: how far it goes, in heights, and the usual share of it behind someone."""
_LEAST_HEIGHT = 0.9
"""Of a faint track, over that of the person in front. A smaller one is likely a piece of them."""
_LEAST_PEAK = 0.5
"""The share of the cut-off that a faint track must reach in a tenth of its frames."""
_DOUBLE, _FAINT_DOUBLE = 0.7, 0.5
"""The IoU above which a box, or one under the cut-off, only repeats another."""
_MOST_NEIGHBOURS = 30
"""How many boxes to its right a box is compared with, so that work grows with the boxes alone."""


def filter_tracks(paths: ScoredBoxes, cutoff: float, least_boxes: float) -> ScoredBoxes:
    """Keep the tracks that are people, fill their holes, and drop what doubles another track.

    `paths` are sorted by track and then by frame, with tracks numbered from 0. A track needs
    `least_boxes` boxes.
    """
    if not len(paths):
        return paths
    starts = np.flatnonzero(np.diff(paths.track, prepend=-1))
    typical, lengths = _medians(paths.score, paths.track), np.bincount(paths.track)
    plain = typical >= cutoff
    faint = ~plain & (typical >= _FAINTEST * cutoff) & (_walks(paths, starts) > _LEAST_WALK)
    faint &= np.bincount(paths.track, paths.score >= _LEAST_PEAK * cutoff) >= lengths / 10
    rank = np.lexsort((np.add.reduceat(paths.score - _FAINTEST * cutoff, starts), plain)).argsort()
    paths = _without_holes(paths.take(((plain | faint) & (lengths >= least_boxes))[paths.track]))

    track, (own, other) = paths.track, _side_by_side(paths)
    overlap, outranked = (
        iou(paths.box[own], paths.box[other]),
        rank[track[other]] > rank[track[own]],
    )

    def most(values: Floats, among: Flags) -> Floats:
        result = np.zeros(len(paths))
        np.maximum.at(result, own[among], values[among])
        return result

    in_front = plain[track[other]] & (paths.box[own, 3] >= _LEAST_HEIGHT * paths.box[other, 3])
    hidden = most(share_inside(paths.box[own], paths.box[other]), in_front)
    kept = plain[track] | (_row_medians(hidden, track) >= _LEAST_HIDDEN)
    kept &= plain[track] | (_row_medians(most(overlap, outranked & kept[other]), track) <= _DOUBLE)
    # The weaker track gives way first, so that one is left where each ends on the other.
    limit = np.where(paths.score >= cutoff, _DOUBLE, _FAINT_DOUBLE)
    for rivals in (outranked, ~outranked):
        excess, rows = (
            most(overlap, rivals & kept[other]) - limit,
            np.flatnonzero(kept & plain[track]),
        )
        for way in (rows, rows[::-1]):
            kept[way[_doubled_starts(excess[way], track[way])]] = False
    return paths.take(kept)


def _medians(values: Floats, track: Ints) -> Floats:
    """For each track in turn."""
    starts = np.flatnonzero(np.diff(track, prepend=-1))
    return np.array([np.median(part) for part in np.split(values, starts)[1:]])


def _row_medians(values: Floats, track: Ints) -> Floats:
    return _medians(values, track)[(np.diff(track, prepend=-1) != 0).cumsum() - 1]


def _walks(paths: ScoredBoxes, starts: Ints) -> Floats:
    """For each track: the extent of its way, in its own heights."""
    spots, heights = feet(paths.box), _medians(paths.box[:, 3], paths.track)
    extent = np.maximum.reduceat(spots, starts) - np.minimum.reduceat(spots, starts)
    return np.hypot(*extent.T) / np.maximum(heights, 1)


def _without_holes(paths: ScoredBoxes) -> ScoredBoxes:
    """Two tracks on one person take turns with its box. Filled boxes count as faint."""
    spans = np.ones(len(paths), np.int64)
    spans[:-1] = np.where(np.diff(paths.track) == 0, np.diff(paths.frame).clip(min=1), 1)
    rows = np.repeat(np.arange(len(paths)), spans)
    later = np.arange(len(rows)) - (spans.cumsum() - spans)[rows]
    filled, holes = paths.take(rows), later > 0
    share = (later / spans[rows])[holes, None]
    filled.box[holes] += share * (paths.box[rows[holes] + 1] - filled.box[holes])
    return replace(filled, frame=filled.frame + later, score=np.where(holes, -np.inf, filled.score))


def _side_by_side(paths: ScoredBoxes) -> tuple[Ints, Ints]:
    """Each pair of rows on one frame whose boxes overlap, both ways round."""
    order = np.lexsort((paths.box[:, 0], paths.frame))
    frame, left = paths.frame[order], paths.box[order, 0]
    right, places = left + paths.box[order, 2], np.arange(len(order))
    top, bottom = paths.box[order, 1], paths.box[order, 1] + paths.box[order, 3]
    firsts, seconds = [order[:0]], [order[:0]]
    for offset in range(1, min(len(order), _MOST_NEIGHBOURS)):
        places = places[places + offset < len(order)]
        places = places[
            (frame[places + offset] == frame[places]) & (left[places + offset] < right[places])
        ]
        level = places[
            (top[places + offset] < bottom[places]) & (top[places] < bottom[places + offset])
        ]
        firsts.append(order[level])
        seconds.append(order[level + offset])
    return np.concatenate(firsts + seconds), np.concatenate(seconds + firsts)


def _doubled_starts(excess: Floats, track: Ints) -> Flags:
    """The first rows of each track, up to where their summed excess is greatest, if above 0."""
    result = np.zeros(len(track), bool)
    for rows in np.split(np.arange(len(track)), np.flatnonzero(np.diff(track)) + 1):
        result[rows[: np.append(0, excess[rows].cumsum()).argmax()]] = True
    return result
