"""Boxes too many: two on one person, or one on nobody."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from crowdview.audit.backdrop import Backdrop
from crowdview.audit.evidence import Evidence, subject
from crowdview.audit.finding import Finding, Kind
from crowdview.audit.fixes import Delete
from crowdview.audit.rows import groups, stretches, touching

_COINCIDE, _TRACE = 0.55, 0.25
_MOST_LOOKED_AT, _LOOKS = 100, 3


def find_duplicates(evidence: Evidence) -> Iterator[Finding]:
    """People who pass each other coincide for a moment. A duplicate does for all its life."""
    truth, owner = evidence.truth, evidence.owner
    length, rank = np.zeros(len(truth), int), np.zeros(len(truth), int)
    for place, rows in enumerate(
        sorted(evidence.tracks, key=lambda own: (len(own), -owner[own[0]]))
    ):
        length[rows], rank[rows] = len(rows), place
    copy, kept, overlap = touching(truth, truth)
    pairs = np.flatnonzero((overlap > _COINCIDE) & (rank[copy] < rank[kept]))
    for chosen in groups(rank[copy[pairs]] * len(truth) + rank[kept[pairs]], pairs):
        own, other = truth.take(copy[chosen]), int(truth.track[kept[chosen[0]]])
        both_seen = np.minimum(evidence.support[copy[chosen]], evidence.support[kept[chosen]])
        share = len(own) / length[copy[chosen[0]]]
        weight = float(5 * share**3 * overlap[chosen].mean() * (1 - 0.6 * both_seen.mean()))
        weight /= 1 if owner[copy[chosen[0]]] >= 0 else 2
        track = int(own.track[0])
        reason = f"{subject(track)} covers the same person as {subject(other).lower()}."
        yield Finding(Kind.DUPLICATE, own.frame, own.box, weight, reason, Delete(own), track)


def find_empty(evidence: Evidence, backdrop: Backdrop) -> list[Finding]:
    """The footage has the last word on the likeliest: a box on nobody shows only the backdrop."""
    suspects = sorted(_unseen(evidence), key=lambda finding: -finding.weight)
    looks = sorted(
        (int(finding.frames[row]), index, row)
        for index, finding in enumerate(suspects[:_MOST_LOOKED_AT])
        for row in ((np.arange(_LOOKS) + 0.5) / _LOOKS * len(finding.frames)).astype(int)
    )
    bare = np.zeros(len(suspects))
    for frame, index, row in looks:
        bare[index] += backdrop.bareness(frame, suspects[index].boxes[row]) / _LOOKS
    return [
        replace(
            finding,
            weight=finding.weight * (0.5 + 1.5 * share),
            reason=finding.reason + " Nothing moves there." * bool(share > 0.5),
        )
        for finding, share in zip(suspects, bare.tolist(), strict=True)
    ]


def _unseen(evidence: Evidence) -> Iterator[Finding]:
    """Hidden frames are no evidence, and a track that is seen elsewhere is likely real."""
    for rows in evidence.tracks:
        unseen = evidence.support[rows] < _TRACE
        parts = stretches(evidence.slots[rows], unseen, gap=2)
        for stretch in [slice(None)] if unseen.mean() > 0.6 else parts:
            own, visible = evidence.truth.take(rows[stretch]), evidence.visible[rows[stretch]]
            total = (visible * (1 - evidence.support[rows[stretch]])).sum()
            share = len(own) / len(rows)
            weight = float(
                min(np.log1p(total / 2), 2) * np.sqrt(total / len(own)) * (0.2 + 0.8 * share)
            )
            if weight > 0.1:
                track = int(own.track[0])
                reason = f"{subject(track)} is not hidden, yet the detector sees nobody in it."
                yield Finding(
                    Kind.ON_NOBODY, own.frame, own.box, weight, reason, Delete(own), track
                )
