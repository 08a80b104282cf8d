"""Weigh findings that add boxes to a track by whether those show the same person."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from crowdview.audit.finding import Finding, ranked
from crowdview.audit.fixes import Add
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.progress import check_cancelled
from crowdview.core.table import BoxTable
from crowdview.footage import Footage
from crowdview.tracking.appearance import Appearance, bundled_model, pooled, similarity

if TYPE_CHECKING:  # It imports numba, which the window must not wait for.
    from crowdview.audit.evidence import Evidence

_MOST_LOOKED_AT, _LOOKS, _MOST_KEPT = 30, 3, 5000
_LEAST_LENGTH, _NEAR = 10, 30
"""The frames from which an extension may stray onto somebody else, and the track's boxes next to
it that it is compared with."""
_IN_VIEW = 0.3
_UNLIKE = (0.5, 0.75), (0.4, 1)
"""Similarities, and the share of its weight that a finding keeps."""


class IdentityCheck:
    """Compares how people look. It keeps what it has seen for the next audit."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._seen: dict[tuple[float, ...], Appearance] = {}

    def describe(self, frames: Ints, boxes: Boxes) -> Appearance:
        """Describe each box on its frame."""
        if len(self._seen) > _MOST_KEPT:
            self._seen.clear()
        keys = list(map(tuple, np.c_[frames, boxes].tolist()))
        if unread := sorted(set(keys) - self._seen.keys()):
            with self._footage.reopen() as reader:
                for key in unread:
                    check_cancelled()
                    image = reader.read(int(key[0]))
                    self._seen[key] = bundled_model().describe(image, np.array([key[1:]]))
        return Appearance.concatenate([self._seen[key] for key in keys])


def weigh_by_identity(
    check: IdentityCheck, evidence: "Evidence", findings: list[Finding]
) -> list[Finding]:
    """Doubt the likeliest extensions of tracks where the person in them looks different."""
    pairs = {}
    for finding in ranked(filter(_extends_a_track, findings))[:_MOST_LOOKED_AT]:
        if len(own := _clearest_beside(evidence, finding)):
            rows = ((np.arange(_LOOKS) + 0.5) / _LOOKS * len(finding.frames)).astype(int)
            pairs[finding] = own, BoxTable.build(finding.frames[rows], finding.boxes[rows])
    if not pairs:
        return findings
    sides = [side for pair in pairs.values() for side in pair]
    frames, boxes = np.concatenate([s.frame for s in sides]), np.vstack([s.box for s in sides])
    groups = np.repeat(np.arange(len(sides)), [len(side) for side in sides])
    looks = pooled(check.describe(frames, boxes), groups)
    kept = dict(zip(pairs, _share_kept(looks).tolist(), strict=True))
    return [_given(each, kept.get(each, 1.0)) for each in findings]


def _extends_a_track(finding: Finding) -> bool:
    is_long = len(finding.frames) >= _LEAST_LENGTH
    return is_long and isinstance(finding.fix, Add) and finding.fix.track is not None


def _clearest_beside(evidence: "Evidence", finding: Finding) -> BoxTable:
    """The least hidden of the track's boxes that are near the finding in time."""
    truth = evidence.truth
    low, high = np.searchsorted(truth.frame, finding.frames[[0, -1]] + [-_NEAR, _NEAR])
    rows = low + np.flatnonzero(truth.track[low:high] == finding.track)
    return truth.take(rows[np.argsort(-evidence.visible[rows], kind="stable")[:_LOOKS]])


def _share_kept(looks: Appearance) -> Floats:
    """`looks` has each track and then its extension. Little in view says nothing."""
    alike = similarity(looks.embedding[::2], looks.embedding[1::2]).diagonal()
    in_view = looks.visibility.mean(axis=1).reshape(-1, 2).min(axis=1) > _IN_VIEW
    return np.where(in_view, np.interp(alike, *_UNLIKE), 1)


def _given(finding: Finding, share: float) -> Finding:
    reason = finding.reason + " But they look different." * (share < 0.7)
    return replace(finding, weight=finding.weight * share, reason=reason)
