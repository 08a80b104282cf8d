"""Tracks that ease off their course and return to it, without any jump."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crowdview.audit.evidence import Evidence, subject
from crowdview.audit.finding import Finding, Kind
from crowdview.audit.fixes import Move
from crowdview.audit.rows import centres, stretches
from crowdview.core.arrays import Floats, Ints

_REACHES, _FLANK, _LEAST_FLANK = (4, 7, 11), 8, 3
"""In rows: half the length of a drift, and the course on either side that it is set against."""
_OFF, _STANDS_OUT, _STEADIEST = 0.3, 5, 0.02
"""In widths of the box, and in multiples of the scatter about the course."""


def find_drifts(evidence: Evidence) -> Iterator[Finding]:
    step = int(np.diff(evidence.frames).min()) if len(evidence.frames) > 1 else 1
    for track in evidence.tracks:
        for stretch in stretches(evidence.truth.frame[track], np.ones(len(track), bool), step):
            if len(rows := track[stretch]) > 2 * (_REACHES[0] + _LEAST_FLANK):
                yield from _drifts(evidence, rows)


def _drifts(evidence: Evidence, rows: Ints) -> Iterator[Finding]:
    own = evidence.truth.take(rows)
    across, width = centres(own.box)[:, 0], own.box[:, 2]
    course, pace, scatter = np.stack([_course(across, reach) for reach in _REACHES], axis=1)
    off = abs(across - course) / width
    clarity = np.nan_to_num(off / (scatter / width + _STEADIEST)) * (off > _OFF)
    while clarity.max() > _STANDS_OUT:
        scale, peak = np.unravel_index(clarity.argmax(), clarity.shape)
        near = np.arange(peak - _REACHES[scale] + 1, peak + _REACHES[scale])
        back = course[scale, peak] + pace[scale, peak] * (near - peak) - across[near]
        astray = abs(back) > abs(back).max() / 5
        wrong, sureness = own.take(near[astray]), np.log(clarity[scale, peak] / _STANDS_OUT)
        weight = (0.6 + sureness) * evidence.entire[rows[near]].min()
        weight *= 1 - 0.8 * evidence.confirmed[rows[peak - 2 : peak + 3]].mean()
        track, right = int(own.track[0]), wrong.box + np.outer(back[astray], [1, 0, 0, 0])
        reason = f"{subject(track)} swerves off a steady course, and then returns to it."
        yield Finding(
            Kind.OFF_PERSON, wrong.frame, wrong.box, weight, reason, Move(wrong, right), track
        )
        clarity[:, max(near[0] - _FLANK, 0) : near[-1] + _FLANK] = 0


def _course(values: Floats, reach: int) -> Floats:
    """For each row, the line through both flanks: its value there, its slope and its scatter."""
    side = np.arange(reach, reach + max(_FLANK, reach))
    times, margin = np.r_[-side, side], int(side[-1])
    padded = np.pad(values, margin, constant_values=np.nan)
    flanks = sliding_window_view(padded, 2 * margin + 1)[:, times + margin]
    known = ~np.isnan(flanks)
    usable = known.reshape(len(values), 2, -1).sum(axis=2).min(axis=1) >= _LEAST_FLANK
    flanks, when = flanks[usable], np.where(known, times, np.nan)[usable]
    level, middle = np.nanmean(flanks, axis=1), np.nanmean(when, axis=1)
    flanks, when = flanks - level[:, None], when - middle[:, None]
    slope = np.nansum(flanks * when, axis=1) / np.nansum(when**2, axis=1)
    scatter = np.nanstd(flanks - slope[:, None] * when, axis=1)
    lines = np.full((3, len(values)), np.nan)
    lines[:, usable] = level - slope * middle, slope, scatter
    return lines
