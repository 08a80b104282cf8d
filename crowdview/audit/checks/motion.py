"""Errors that show in how a track moves: jumps, drifts and switches of identity."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import median_filter

from crowdview.audit.checks.extent import whole_drift
from crowdview.audit.evidence import Evidence, subject
from crowdview.audit.finding import Finding, FindingKind
from crowdview.audit.fixes import Exchange, Move, Split
from crowdview.audit.rows import centres, change, changed, stretches, touching
from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import interpolate
from crowdview.core.progress import check_cancelled

_JUMP = np.array([0.3, 0.15, 0.6, 0.17])
"""The change in one frame, in the terms of `rows.change`, that counts as one jump."""
_LONGEST_STRAY, _BRIEF = 60, 2
_SLIGHT = 0.15, 0.4
"""The least step that hints at a switch, on the smoothest tracks and on rough ones."""
_REACHES, _FLANK, _LEAST_FLANK = (4, 7, 11), 8, 3
"""In rows: half the length of a drift, and the course on either side that it is set against."""
_OFF, _STANDS_OUT, _STEADIEST = 0.3, 5, 0.02
"""In widths of the box, and in multiples of the scatter about the course."""


def size_of(changes: Floats) -> Floats:
    """Measure each `rows.change` in jumps: over 1 is abrupt."""
    return np.asarray(np.linalg.norm(changes / _JUMP, axis=-1))


def kind_of(changes: Floats) -> FindingKind:
    """Name the error of a box that differs from the right one by this `rows.change`."""
    return (
        FindingKind.WRONG_SIZE
        if abs(changes[3]) > abs(changes[0]) / 2 + 0.08
        else FindingKind.OFF_PERSON
    )


def find_jumps(evidence: Evidence) -> Iterator[Finding]:
    """Find abrupt steps in tracks: jumps, displaced stretches and switches of identity."""
    truth = evidence.truth
    expected, roughness = truth.box.copy(), np.zeros(len(truth))
    for rows in evidence.tracks:
        check_cancelled()
        if len(rows) > 3:
            boxes, waits = truth.box[rows], np.diff(truth.frame[rows])[:, None]
            velocity = median_filter(np.diff(boxes, axis=0) / waits, (7, 1), mode="mirror")
            ahead = boxes[:-1] + velocity * waits
            is_next = (np.diff(evidence.slots[rows]) == 1) & (ahead[:, 2:] > 0).all(axis=1)
            expected[rows[1:][is_next]] = ahead[is_next]
            roughness[rows] = 3 * np.median(size_of(change(expected[rows], boxes)))
    steps = change(expected, truth.box)
    # Where every step is rough, as at a low frame rate, a jump has to be larger.
    sizes = size_of(steps) / np.maximum(roughness, 1)
    yield from _switches(evidence, expected, sizes, roughness.clip(*_SLIGHT))
    for rows in evidence.tracks:
        yield from _strays(evidence, rows, steps[rows], sizes[rows])


def _switches(
    evidence: Evidence, expected: Floats, sizes: Floats, slight: Floats
) -> Iterator[Finding]:
    """Two tracks that each land where the other was heading. Their steps are struck off `sizes`."""
    truth = evidence.truth
    rough = np.flatnonzero((sizes > slight) & (evidence.owner >= 0))
    landed = truth.take(rough)
    a, b, _ = touching(replace(landed, box=expected[rough]), landed)
    pairs = np.c_[rough[a], rough[b]][a < b]
    crossed = size_of(change(expected[pairs], truth.box[pairs[:, ::-1]])) + slight[pairs] / 2
    ratios = sizes[pairs].sum(axis=1) / crossed.sum(axis=1)
    for pair, ratio in zip(pairs[ratios > 1.5], ratios[ratios > 1.5], strict=True):
        if sizes[pair].all():
            sizes[pair] = 0
            (first, second), here = truth.track[pair].tolist(), truth.take(pair[:1])
            reason = f"Tracks {first} and {second} each go on where the other was heading."
            fix = Exchange((first, second), int(here.frame[0]))
            weight = 2 * float(np.log(min(ratio, 10)))
            yield Finding(
                FindingKind.IDENTITY_SWITCH, here.frame, here.box, weight, reason, fix, first
            )


def _strays(evidence: Evidence, rows: Ints, steps: Floats, sizes: Floats) -> Iterator[Finding]:
    jumps = np.flatnonzero(sizes > 1).tolist()
    track = int(evidence.truth.track[rows[0]])
    while jumps:
        out = jumps.pop(0)
        later = np.arange(out + 1, min(out + _LONGEST_STRAY, len(rows)))
        left = size_of(steps[later] + steps[out]) / size_of(steps[out])
        in_view = evidence.completeness[rows[out - 1]]
        if np.any(left < 0.6):
            back = int(later[np.argmin(left + (later - out) / (4 * _LONGEST_STRAY))])
            jumps = [jump for jump in jumps if jump > back]
            own = evidence.truth.take(rows[out:back])
            boxes = evidence.truth.box[rows[[out, back - 1]]]
            right = changed(boxes[0], -steps[out]), changed(boxes[1], steps[back])
            first, last = change(boxes, np.array(right))
            fix = Move(own, changed(own.box, interpolate(first, last, np.linspace(0, 1, len(own)))))
            kind = FindingKind.JUMP if len(own) <= _BRIEF else kind_of(steps[out])
            reason = f"{subject(track)} changes abruptly, and then changes back."
            in_view = min(in_view, evidence.completeness[rows[back]])
            weight = float(min(sizes[out], sizes[back], 3) * in_view)
            yield Finding(kind, own.frame, own.box, weight, reason, fix, track)
        elif track >= 0:
            own = evidence.truth.take(rows[out : out + 1])
            reason = f"Track {track} jumps, perhaps onto somebody else."
            weight = float(np.log(min(sizes[out], 10)) * 1.5 * in_view)
            split = Split(track, int(own.frame[0]))
            yield Finding(FindingKind.JUMP, own.frame, own.box, weight, reason, split, track)


def find_drifts(evidence: Evidence) -> Iterator[Finding]:
    """Find tracks that ease off their course and return to it, without any jump."""
    step = int(np.diff(evidence.frames).min()) if len(evidence.frames) > 1 else 1
    for track in evidence.tracks:
        for stretch in stretches(evidence.truth.frame[track], np.ones(len(track), bool), step):
            if len(rows := track[stretch]) > 2 * (_REACHES[0] + _LEAST_FLANK):
                yield from _drifts(evidence, rows)


def _drifts(evidence: Evidence, rows: Ints) -> Iterator[Finding]:
    own = evidence.truth.take(rows)
    across, width = centres(own.box)[:, 0], own.box[:, 2]
    course, velocity, scatter = np.stack([_course(across, reach) for reach in _REACHES], axis=1)
    off = abs(across - course) / width
    clarity = np.nan_to_num(off / (scatter / width + _STEADIEST)) * (off > _OFF)
    while clarity.max() > _STANDS_OUT:
        scale, peak = np.unravel_index(clarity.argmax(), clarity.shape)
        near = np.arange(peak - _REACHES[scale] + 1, peak + _REACHES[scale])
        back = course[scale, peak] + velocity[scale, peak] * (near - peak) - across[near]
        first, last = np.flatnonzero(abs(back) > abs(back).max() / 5)[[0, -1]]
        worst = slice(near[first], near[last] + 1)
        sureness = np.log(clarity[scale, peak] / _STANDS_OUT)
        weight = (0.6 + sureness) * evidence.completeness[rows[near]].min()
        weight *= 1 - 0.8 * evidence.confirmed[rows[peak - 2 : peak + 3]].mean()
        right = own.box[worst] + np.outer(back[first : last + 1], [1, 0, 0, 0])
        track, fix = int(own.track[0]), whole_drift(evidence, rows, worst, right)
        reason = f"{subject(track)} swerves off a steady course, and then returns to it."
        yield Finding(
            FindingKind.OFF_PERSON, fix.rows.frame, fix.rows.box, weight, reason, fix, track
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
