"""The likeliest paths so far, each with its own motion and its own idea of the clothes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.columns import Columns
from crowdview.core.table import NO_TRACK
from crowdview.tracking.following.appearance import difference

UNSEEN = -1
_WIDTH, _MARGIN = 32, 40.0
"""The most paths kept, and how far behind the best a path may fall."""
_NOISE = np.array([0.04, 0.04, 0.06])
"""The error of a sighting's x, y and height, in heights."""
_SWERVE = np.array([0.3, 0.12, 0.04])
_FIRST_PACE = np.array([0.8, 0.3, 0.1])
"""How much a pace changes in a second, and what it may be at first, in heights a second."""
_TAIL = 4.0
"""The degrees of freedom of that error, as a Student's t."""
_SEEN, _LOYALTY, _SWITCH = 6.0, 2.5, 12.0
"""The gain of a sighting, of staying on a detector's track, and the cost of taking another's."""
_FIRST, _LATELY, _MOST_UNLIKE = 15.0, 30.0, 4.0
"""The cost of other clothes than were drawn and than were seen lately. Anyone may be covered."""
_MEMORY = 1.0
_LEAST_GAIN, _MOST_GAIN = -3.0, 4.0
"""The upper limit keeps a path from deserting a hidden person for a clear one."""
_ALIKE = 0.04


@dataclass(frozen=True, eq=False)
class Sightings(Columns):
    """Where the person may be on one frame."""

    place: Floats
    aspect: Floats
    worth: Floats
    """A log likelihood ratio, from everything but motion and clothes."""
    taken: Flags
    """By someone who is labelled."""
    track: Ints
    age: Floats
    """Seconds since that track of the detector's first came into view. Negative with none."""
    clothes: Floats


@dataclass(frozen=True, eq=False)
class Beam(Columns):
    """Best first. Each path is a Kalman filter of constant pace, for each axis of its place."""

    score: Floats
    place: Floats
    pace: Floats
    spread: Floats
    """Shape (n, 3, 3): the variance of place, its covariance with pace, and that of pace."""
    clothes: Floats
    track: Ints
    """The detector's track that it was last on."""
    unseen: Floats
    """Seconds since its last sighting."""
    unsure: Floats
    """Seconds since its last sighting that was not taken."""
    parent: Ints
    sighting: Ints

    @classmethod
    def at(cls, start: Sightings) -> Self:
        zero, none = np.zeros(1), np.zeros(1, np.int64)
        spread = np.array([[_NOISE**2, 0 * _NOISE, _FIRST_PACE**2]])
        pace = 0 * start.place
        return cls(
            zero, start.place, pace, spread, start.clothes, start.track, zero, zero, none, none
        )

    def ahead(self, seconds: float) -> Self:
        place, both, pace = self.spread.transpose(1, 0, 2)
        swerve = _SWERVE**2 * seconds
        spread = [
            place + seconds * (2 * both + seconds * (pace + swerve / 3)),
            both + seconds * (pace + swerve / 2),
            pace + swerve,
        ]
        return replace(
            self,
            place=np.maximum(self.place + self.pace * seconds, [-np.inf, -np.inf, 1]),
            spread=np.stack(spread, axis=1),
            unseen=self.unseen + seconds,
            unsure=self.unsure + seconds,
            parent=np.arange(len(self)),
            sighting=np.full(len(self), UNSEEN),
        )

    def surprise(self, places: Floats) -> Floats:
        """For every path and place: minus the log likelihood, with heavy tails."""
        variance = self.spread[:, None, 0] + _NOISE**2
        error = (places[None] - self.place[:, None]) / self.place[:, None, 2:]
        far = (_TAIL + 3) * np.log1p((error**2 / variance).sum(axis=2) / _TAIL)
        return np.asarray((far + np.log(variance / _NOISE**2).sum(axis=2)) / 2)

    def extended(self, seen: Sightings, first_clothes: Floats) -> Self:
        """Each sighting continues its best paths, and every path also goes on unseen."""
        loyal = (self.track[:, None] == seen.track) & (seen.track != NO_TRACK)
        unlike = _FIRST * difference(first_clothes, seen.clothes).min(axis=0)
        unlike = unlike + _LATELY * difference(self.clothes, seen.clothes)
        gain = _SEEN + seen.worth + _LOYALTY * loyal - self.surprise(seen.place)
        gain = np.minimum(gain - np.minimum(unlike, _MOST_UNLIKE), _MOST_GAIN)
        hopeful = gain > _LEAST_GAIN
        # A track that was in view beside the path's own is somebody else.
        beside = (seen.age >= self.unseen[:, None] - 0.01) & (self.track != NO_TRACK)[:, None]
        gain -= _SWITCH * (beside & ~loyal)
        paths, rows = np.nonzero(hopeful)
        taken = self.take(paths)._seeing(seen.take(rows))
        taken = replace(taken, score=taken.score + gain[paths, rows], sighting=rows)
        return self.concatenate([self, taken])

    def _seeing(self, seen: Sightings) -> Self:
        place, both, pace = self.spread.transpose(1, 0, 2)
        variance, error = place + _NOISE**2, seen.place - self.place
        kept = 1 - place / variance
        learnt = np.minimum(self.unseen / _MEMORY, 0.2)[:, None]
        return replace(
            self,
            place=self.place + error * place / variance,
            pace=self.pace + error * both / variance,
            spread=np.stack([place * kept, both * kept, pace - both**2 / variance], axis=1),
            clothes=self.clothes + learnt * (seen.clothes - self.clothes),
            track=np.where(seen.track == NO_TRACK, self.track, seen.track),
            unseen=0 * self.unseen,
            unsure=self.unsure * seen.taken,
        )

    def detour(self, goal: Floats, seconds: float) -> Floats:
        """Minus the log likelihood of each path's being at a place so many seconds later."""
        then = self.ahead(seconds)
        variance = then.spread[:, 0] + _NOISE**2
        error = (goal - then.place) / np.maximum(goal[2], self.place[:, 2:])
        return np.asarray((error**2 / variance + np.log(variance)).sum(axis=1) / 2)

    def pruned(self, handicap: Floats | float) -> Self:
        """Of paths with much the same place and pace, only the best stays."""
        promise = self.score - handicap
        order = np.argsort(-promise, kind="stable")
        ranked = self.take(order[promise[order] > promise.max() - _MARGIN])
        state = np.column_stack([ranked.place[:, :2], ranked.pace[:, 0] / 2]) / ranked.place[0, 2]
        alike = np.abs(state[:, None] - state).max(axis=2) < _ALIKE
        return ranked.take(np.flatnonzero(~np.tril(alike, -1).any(axis=1))[:_WIDTH])
