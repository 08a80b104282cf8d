"""Errors that show in how a track moves: jumps, displaced stretches and switches of identity."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from crowdview.audit.evidence import Evidence, subject
from crowdview.audit.finding import Finding, Kind
from crowdview.audit.fixes import Exchange, Move, Split
from crowdview.audit.rows import change, changed, groups
from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import interpolate
from crowdview.core.progress import check_cancelled

_JUMP = np.array([0.3, 0.15, 0.6, 0.17])
"""The change in one frame, in the terms of `rows.change`, that counts as one jump."""
_LONGEST_STRAY, _BRIEF = 60, 2
_SLIGHT = 0.15, 0.4
"""The least step that hints at a switch, on the smoothest tracks and on rough ones."""


def size_of(changes: Floats) -> Floats:
    return np.asarray(np.linalg.norm(changes / _JUMP, axis=-1))


def kind_of(changes: Floats) -> Kind:
    """Of a box that differs from the right one by so much."""
    return Kind.WRONG_SIZE if abs(changes[3]) > abs(changes[0]) / 2 + 0.08 else Kind.OFF_PERSON


def find_jumps(evidence: Evidence) -> Iterator[Finding]:
    truth = evidence.truth
    expected, roughness = truth.box.copy(), np.zeros(len(truth))
    for rows in evidence.tracks:
        check_cancelled()
        if len(rows) > 3:
            boxes, waits = truth.box[rows], np.diff(truth.frame[rows])[:, None]
            pace = median_filter(np.diff(boxes, axis=0) / waits, (7, 1), mode="mirror")
            ahead = boxes[:-1] + pace * waits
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
    for rows in groups(truth.frame[rough], rough):
        crossed = size_of(change(expected[rows, None], truth.box[None, rows]))
        crossed += slight[rows] / 2
        ratio = (sizes[rows, None] + sizes[rows]) / (crossed + crossed.T)
        for a, b in zip(*np.nonzero(np.triu(ratio > 1.5, 1)), strict=True):
            pair = rows[[a, b]]
            if sizes[pair].all():
                sizes[pair] = 0
                (first, second), here = truth.track[pair].tolist(), truth.take(pair[:1])
                reason = f"Tracks {first} and {second} each go on where the other was heading."
                fix = Exchange((first, second), int(here.frame[0]))
                weight = 2 * float(np.log(min(ratio[a, b], 10)))
                yield Finding(
                    Kind.IDENTITY_SWITCH, here.frame, here.box, weight, reason, fix, first
                )


def _strays(evidence: Evidence, rows: Ints, steps: Floats, sizes: Floats) -> Iterator[Finding]:
    jumps = np.flatnonzero(sizes > 1).tolist()
    track = int(evidence.truth.track[rows[0]])
    while jumps:
        out = jumps.pop(0)
        later = np.arange(out + 1, min(out + _LONGEST_STRAY, len(rows)))
        left = size_of(steps[later] + steps[out]) / size_of(steps[out])
        in_view = evidence.entire[rows[out - 1]]
        if np.any(left < 0.6):
            back = int(later[np.argmin(left + (later - out) / (4 * _LONGEST_STRAY))])
            jumps = [jump for jump in jumps if jump > back]
            own = evidence.truth.take(rows[out:back])
            boxes = evidence.truth.box[rows[[out, back - 1]]]
            right = changed(boxes[0], -steps[out]), changed(boxes[1], steps[back])
            first, last = change(boxes, np.array(right))
            fix = Move(own, changed(own.box, interpolate(first, last, np.linspace(0, 1, len(own)))))
            kind = Kind.JUMP if len(own) <= _BRIEF else kind_of(steps[out])
            reason = f"{subject(track)} changes abruptly, and then changes back."
            weight = float(min(sizes[out], sizes[back], 3) * in_view)
            yield Finding(kind, own.frame, own.box, weight, reason, fix, track)
        elif track >= 0:
            own = evidence.truth.take(rows[out : out + 1])
            reason = f"Track {track} jumps, perhaps onto somebody else."
            weight = float(np.log(min(sizes[out], 10)) * 1.5 * in_view)
            split = Split(track, int(own.frame[0]))
            yield Finding(Kind.JUMP, own.frame, own.box, weight, reason, split, track)
