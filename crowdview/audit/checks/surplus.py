"""Boxes too many: two on one person, or one on nobody."""

from collections.abc import Iterator

import numpy as np

from crowdview.audit.evidence import Evidence, subject
from crowdview.audit.finding import Finding, FindingKind
from crowdview.audit.fixes import Delete
from crowdview.audit.rows import change, groups, stretches, touching
from crowdview.core.boxes import iou
from crowdview.core.table import BoxTable

_COINCIDE, _TRACE = 0.55, 0.25
_TIGHT = 0.7, 0.8
"""The IoU that two people, one behind the other, may keep up, and that which they do not."""
_IN_STEP = 0.15, 0.08
"""In widths, how far such people shift against each other, and how far a copy may."""
_SLIGHT, _FEW, _OPEN = 0.05, 8, 0.9


def find_duplicates(evidence: Evidence) -> Iterator[Finding]:
    """Find tracks that coincide with a longer one for most of their life."""
    truth, owner = evidence.truth, evidence.owner
    length, rank = np.zeros(len(truth), int), np.zeros(len(truth), int)
    tracks = sorted(evidence.tracks, key=lambda own: (len(own), -owner[own[0]]))
    for place, rows in enumerate(tracks):
        length[rows], rank[rows] = len(rows), place
    copy, kept, overlap = touching(truth, truth)
    pairs = np.flatnonzero((overlap > _COINCIDE) & (rank[copy] < rank[kept]))
    for chosen in groups(rank[copy[pairs]] * len(truth) + rank[kept[pairs]], pairs):
        own, other = truth.take(copy[chosen]), int(truth.track[kept[chosen[0]]])
        both_seen = np.minimum(evidence.support[copy[chosen]], evidence.support[kept[chosen]])
        share = len(own) / length[copy[chosen[0]]]
        weight = float(5 * share**4 * overlap[chosen].mean() * (1 - 0.6 * both_seen.mean()))
        if weight < _SLIGHT:
            continue
        if owner[copy[chosen[0]]] >= 0:
            pair = (truth.take(tracks[rank[side[chosen[0]]]]) for side in (copy, kept))
            weight *= _copy_likeness(evidence, *pair)
        else:
            weight /= 2
        track = int(own.track[0])
        reason = f"{subject(track)} covers the same person as {subject(other).lower()}."
        yield Finding(FindingKind.DUPLICATE, own.frame, own.box, weight, reason, Delete(own), track)


def _copy_likeness(evidence: Evidence, own: BoxTable, other: BoxTable) -> float:
    """From 1 for a copy of the `other` track to 0 for someone who walks close behind it.

    A copy fits tightly, or moves in step, or comes out of nowhere. A companion does none of these.
    """
    _, mine, theirs = np.intersect1d(own.frame, other.frame, return_indices=True)
    tight = np.interp(np.median(iou(own.box[mine], other.box[theirs])), _TIGHT, (0, 1))
    # Averaged over stretches, so that a copy's jitter is not taken for a shift.
    across = change(other.box[theirs], own.box[mine])[:, 0]
    shifts = [part.mean() for part in np.array_split(across, min(_FEW, -(-len(mine) // _FEW)))]
    in_step = np.interp(-np.ptp(shifts), np.negative(_IN_STEP), (0, 1))
    ends = [0, -1]
    is_brief = np.all(own.frame[ends] != evidence.frames[ends])
    in_the_open = is_brief and evidence.room(own.box[ends]) > _OPEN
    return float(max(tight, in_step, in_the_open))


def find_empty(evidence: Evidence) -> Iterator[Finding]:
    """Find boxes in plain view that hold no detection. A track seen elsewhere is likely real."""
    for rows in evidence.tracks:
        unseen = evidence.support[rows] < _TRACE
        parts = stretches(evidence.slots[rows], unseen, gap=2)
        for stretch in [slice(None)] if unseen.mean() > 0.6 else parts:
            own, visible = evidence.truth.take(rows[stretch]), evidence.visible[rows[stretch]]
            visible = visible * evidence.completeness[rows[stretch]]
            total = (visible * (1 - evidence.support[rows[stretch]])).sum()
            share = len(own) / len(rows)
            weight = float(
                min(np.log1p(total / 2), 2) * np.sqrt(total / len(own)) * (0.1 + 0.4 * share)
            )
            if weight > _SLIGHT:
                track = int(own.track[0])
                reason = f"{subject(track)} is not hidden, yet the detector sees nobody in it."
                yield Finding(
                    FindingKind.ON_NOBODY, own.frame, own.box, weight, reason, Delete(own), track
                )
