"""Tell the followed person from the people around, by their appearance."""

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats
from crowdview.tracking.appearance import Appearance, bundled_model, similarity
from crowdview.tracking.following import SearchFrame
from crowdview.tracking.following.beam import Candidates

SURE = 0.5
"""The score of a detection that is taken for a person who may hide others."""
_REGION_SHARES = np.array([0.2, 0.5, 0.3])
_NOBODY, _CLEAR = 0.07, 0.5
"""The clarity of a bare wall, and that from which somebody is remembered as another person."""
_GLIMPSE = 0.25
"""The clarity under which the drawn boxes show too little to recognise anybody by."""
_NOISE, _STRANGER = 0.03, 0.45
"""Distances: what any two views differ by, and the most that is expected of the same person."""
_BIAS, _RECOGNISED, _MOST_CHANGE = 0.4, 0.1, 0.7
"""Log ratios of distances: what the nearest of many others gains by chance, the margin at which
the person is recognised, and how much nearer a path's recent look may be than the drawn boxes."""
_HIDDEN = 0.5
"""The trust in the look of somebody who is wholly behind another's box."""
_MOST_OTHERS, _KNOWN = 200, 0.03
_APART = 1.5
"""How many times as far from the drawn boxes as the person somebody else must be."""


def describe(view: SearchFrame, boxes: Boxes) -> Appearance:
    """Describe boxes, without the parts that detected people hide."""
    return bundled_model().describe(view.image, boxes, view.found.box[view.found.score > SURE])


def clarity_of(appearance: Appearance) -> Floats:
    """How much of each person is in view, from 0 to 1."""
    return np.asarray(appearance.visibility @ _REGION_SHARES)


class Identity:
    """How the person looks in the drawn boxes, and how those look who were seen beside them.

    No one distance suits both a crowd in dark coats and a street of bright shirts, so a candidate
    is judged by a ratio test: its distance to the person against that to the nearest other.
    """

    def __init__(self, drawn: Candidates) -> None:
        weights = drawn.clarity**2
        self.embedding: Floats = weights @ drawn.appearance / max(weights.sum(), 1e-9)
        self._trust = float(np.interp(drawn.clarity.max(), (0, _CLEAR), (_HIDDEN, 1)))
        self._is_known = drawn.clarity.max() > _GLIMPSE
        self._others = drawn.appearance[:0]

    def evidence(self, recent: Floats, seen: Candidates) -> tuple[Floats, Flags]:
        """Judge candidates, for paths that have lately looked like `recent`.

        Returns the evidence that each is the person, shape (paths, candidates), which is negative
        for somebody else. And for each candidate, whether the drawn boxes alone recognise it.
        """
        drawn = np.log(self._distance(seen.appearance))
        # A path that has strayed onto a post goes on looking just like itself.
        lately = np.maximum(np.log(_distance(recent, seen.appearance)), drawn - _MOST_CHANGE)
        other = _distance(self._others, seen.appearance).min(axis=0, initial=_STRANGER)
        limit = np.log(other) + _BIAS
        trust = self._trust * np.interp(seen.clarity, (0, 1), (_HIDDEN, 1))
        recognised = (limit - drawn > _RECOGNISED) & (seen.clarity > _NOBODY)
        recognised &= self._is_known
        return trust * (limit - (drawn + lately) / 2), recognised

    def remember_others(self, embedding: Floats, clarity: Floats, own: Floats) -> None:
        """Keep those of one frame's people who look plainly less like the person than `own`."""
        differs = self._distance(embedding) > _APART * self._distance(own[None])
        is_new = _distance(self._others, embedding).min(axis=0, initial=1) > _NOISE + _KNOWN
        kept = embedding[differs & is_new & (clarity > _CLEAR)]
        self._others = np.concatenate([self._others, kept])[-_MOST_OTHERS:]

    def _distance(self, embedding: Floats) -> Floats:
        return np.asarray(_distance(self.embedding[None], embedding)[0])


def _distance(first: Floats, second: Floats) -> Floats:
    return 1 + _NOISE - similarity(first, second)
