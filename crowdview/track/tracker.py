"""Revise a stretch of frames together: tracks, smooth boxes, filled gaps and final scores."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.boxes import share_inside
from crowdview.core.table import NO_TRACK
from crowdview.decide.constants import Constants
from crowdview.decide.crowd.calibration import gain_of, probability
from crowdview.decide.crowd.constants import CrowdConstants
from crowdview.decide.overlap import best_overlaps
from crowdview.scan.hypotheses import Hypotheses
from crowdview.track.linking import Motion, link
from crowdview.track.sighting import Sighting
from crowdview.track.smoothing import Smoothing, follow

MOTION, SMOOTHING = Motion(), Smoothing()
X = dict(orphan=0.5, dup=0.6, inside=0.5)


def revise(
    sightings: Sequence[Sighting], shifts: Sequence[tuple[float, float] | None], limits: Constants
) -> list[Hypotheses]:
    """Each frame's final detections. `shifts` lie between neighbours, and None is a cut.

    Tracks are numbered from 0 within the stretch.
    """
    assert isinstance(limits, CrowdConstants)
    cuts = [0, *(index + 1 for index, shift in enumerate(shifts) if shift is None), len(sightings)]
    revised, first_track = [], 0
    for start, stop in pairwise(cuts):
        shot = sightings[start:stop]
        if len(shot) < 2 or not 0 < shot[1].time - shot[0].time <= limits.longest_gap:
            revised += [sighting.detections for sighting in shot]
            continue
        slides = np.cumsum(
            [(0.0, 0.0), *(shift or (0, 0) for shift in shifts[start : stop - 1])], axis=0
        )
        frames, count = _revise_shot(shot, slides, first_track, limits)
        revised, first_track = revised + frames, first_track + count
    return revised


def _revise_shot(
    shot: Sequence[Sighting], slides: Floats, first_track: int, limits: CrowdConstants
) -> tuple[list[Hypotheses], int]:
    found = Hypotheses.concatenate([sighting.detections for sighting in shot])
    sizes = [len(sighting.detections) for sighting in shot]
    frame_of, times = np.repeat(np.arange(len(shot)), sizes), np.array([s.time for s in shot])
    places = np.column_stack(
        [found.box[:, :2] + found.box[:, 2:] / 2 - slides[frame_of], found.box[:, 3]]
    )
    gains, colours = gain_of(found.score), np.concatenate([sighting.colours for sighting in shot])
    tracks = link(
        np.cumsum([0, *sizes]),
        times,
        places,
        gains,
        colours,
        float(limits.track_gain),
        float(limits.longest_gap),
        MOTION,
    )

    alone = np.flatnonzero(tracks == NO_TRACK)
    pieces = [(alone, frame_of[alone], places[alone], gains[alone] - X["orphan"])]
    count = int(tracks.max(initial=NO_TRACK)) + 1
    for track in range(count):
        rows = np.flatnonzero(tracks == track)
        first, smooth, final = follow(times, frame_of[rows], places[rows], gains[rows], SMOOTHING)
        frames = first + np.arange(len(final))
        latest = np.maximum(np.searchsorted(frame_of[rows], frames, "right") - 1, 0)
        pieces.append((rows[latest], frames, smooth, final))
    sources, frames, centres, final = (
        np.concatenate(column) for column in zip(*pieces, strict=True)
    )

    size = found.box[sources, 2:] * (np.maximum(centres[:, 2], 1) / found.box[sources, 3])[:, None]
    boxes = np.column_stack([centres[:, :2] + slides[frames] - size / 2, size])
    rows = found.take(sources)
    filled = frames != frame_of[sources]
    rows.part_boxes[filled, :, :2] += (boxes - rows.box)[filled, None, :2]
    numbers = np.where(tracks[sources] == NO_TRACK, NO_TRACK, tracks[sources] + first_track)
    rows = replace(rows, box=boxes, score=probability(final), track=numbers, filled=filled)
    order = np.lexsort((rows.id, filled, frames))
    bounds = np.searchsorted(frames[order], np.arange(len(shot) + 1))
    return [
        _tidy(rows.take(order[a:b]), s) for (a, b), s in zip(pairwise(bounds), shot, strict=True)
    ], count


def _tidy(rows: Hypotheses, sighting: Sighting) -> Hypotheses:
    """Drop filled boxes that have left the picture or double another, and number the rest."""
    inside = share_inside(rows.box, np.array([0, 0, *sighting.frame_size]))
    keep = ~rows.filled | (inside > X["inside"])
    for row in np.flatnonzero(rows.filled & keep):
        better = rows.box[keep & (rows.score > rows.score[row])]
        keep[row] = best_overlaps(rows.box[row : row + 1], better)[1][0] < X["dup"]
    rows = rows if keep.all() else rows.take(keep)
    rows.id[rows.filled] = sighting.next_id + np.arange(np.count_nonzero(rows.filled))
    return rows
