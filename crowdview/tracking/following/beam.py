"""Beam search over the paths that a person may have taken, each with its own Kalman filter."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import NO_TRACK, Columns
from crowdview.tracking.association import kalman_correct, kalman_predict

UNSEEN = -1
_WIDTH, _MARGIN = 32, 40.0
"""The most paths kept, and how far behind the best a path may fall."""
_NOISE = np.array([0.04, 0.04, 0.06])
"""The error of a candidate's x, y and height, in heights."""
_ACCELERATION = np.array([0.3, 0.12, 0.04])
_FIRST_VELOCITY = np.array([0.8, 0.3, 0.1])
"""How much velocity changes in a second, and what it may be at first, in heights a second."""
_TAIL = 4.0
"""The degrees of freedom of that error, as a Student's t."""
_SEEN, _LOYALTY, _SWITCH = 6.0, 2.5, 5.0
"""The gain of a candidate, of staying on a detector's track, and the cost of taking another's."""
_LOOKS, _MOST_UNLIKE, _MOST_ALIKE = 5.0, 8.0, 3.0
"""The gain for each unit of evidence from appearance, and its limits."""
_MEMORY = 1.0
_LEAST_GAIN, _MOST_GAIN = -4.0, 1.0
"""The upper limit keeps a path from deserting a hidden person for a clear one."""
_ALIKE = 0.04
_TRUSTED = -0.5
"""The log odds from which the detector's track vouches for a candidate that is not recognised."""


@dataclass(frozen=True, eq=False)
class Candidates(Columns):
    """Where the person may be on one frame."""

    position: Floats
    aspect: Floats
    log_odds: Floats
    """A log likelihood ratio, from everything but motion and appearance."""
    taken: Flags
    """By someone who is labelled."""
    track: Ints
    age: Floats
    """Seconds since that track of the detector's first came into view. Negative with none."""
    appearance: Floats
    clarity: Floats
    """How much of the person is in view, from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Beam(Columns):
    """The likeliest paths so far, best first. Positions are in pixels, and times in seconds."""

    score: Floats
    position: Floats
    velocity: Floats
    covariance: Floats
    """Shape (n, 3, 3): position variance, covariance and velocity variance, for each axis."""
    appearance: Floats
    track: Ints
    """The detector's track that it was last on."""
    unseen: Floats
    """Seconds since its last match."""
    unsure: Floats
    """Seconds since its last match that looked like the person and was not taken."""
    parent: Ints
    candidate: Ints

    @classmethod
    def at(cls, start: Candidates, appearance: Floats) -> Self:
        """Start with one path, at rest on the one row of `start`."""
        zero, none = np.zeros(1), np.zeros(1, np.int64)
        covariance = np.array([[_NOISE**2, 0 * _NOISE, _FIRST_VELOCITY**2]])
        velocity = 0 * start.position
        return cls(
            zero,
            start.position,
            velocity,
            covariance,
            appearance[None],
            start.track,
            zero,
            zero,
            none,
            none,
        )

    def predicted(self, seconds: float) -> Self:
        """Move every path on by so many seconds, at constant velocity."""
        pp, pv, vv = self.covariance.transpose(1, 0, 2)
        covariance = kalman_predict(pp, pv, vv, seconds, _ACCELERATION**2)
        return replace(
            self,
            position=np.maximum(self.position + self.velocity * seconds, [-np.inf, -np.inf, 1]),
            covariance=np.stack(covariance, axis=1),
            unseen=self.unseen + seconds,
            unsure=self.unsure + seconds,
            parent=np.arange(len(self)),
            candidate=np.full(len(self), UNSEEN),
        )

    def motion_cost(self, positions: Floats) -> Floats:
        """Minus the heavy-tailed log likelihood of each position, shape (paths, positions)."""
        variance = self.covariance[:, None, 0] + _NOISE**2
        error = (positions[None] - self.position[:, None]) / self.position[:, None, 2:]
        far = (_TAIL + 3) * np.log1p((error**2 / variance).sum(axis=2) / _TAIL)
        return np.asarray((far + np.log(variance / _NOISE**2).sum(axis=2)) / 2)

    def extended(self, seen: Candidates, evidence: Floats, recognised: Flags) -> Self:
        """Branch every path into one for each likely candidate, and one that goes on unseen.

        `evidence` and `recognised` are from `Identity.evidence`.
        """
        loyal = (self.track[:, None] == seen.track) & (seen.track != NO_TRACK)
        gain = _SEEN + seen.log_odds + _LOYALTY * loyal - self.motion_cost(seen.position)
        gain = np.minimum(gain, _MOST_GAIN) + np.clip(_LOOKS * evidence, -_MOST_UNLIKE, _MOST_ALIKE)
        hopeful = gain > _LEAST_GAIN
        # A track that was in view beside the path's own is somebody else.
        beside = (seen.age >= self.unseen[:, None] - 0.01) & (self.track != NO_TRACK)[:, None]
        gain -= _SWITCH * (beside & ~loyal)
        paths, rows = np.nonzero(hopeful)
        is_sure = recognised | (loyal & (seen.log_odds > _TRUSTED) & (gain > 0))
        taken = self.take(paths)._corrected(seen.take(rows), is_sure[paths, rows])
        taken = replace(taken, score=taken.score + gain[paths, rows], candidate=rows)
        return self.concatenate([self, taken])

    def _corrected(self, seen: Candidates, is_sure: Flags) -> Self:
        pp, pv, vv = self.covariance.transpose(1, 0, 2)
        move, speed_up, *covariance = kalman_correct(
            pp, pv, vv, seen.position - self.position, _NOISE**2
        )
        learnt = (np.minimum(self.unseen / _MEMORY, 0.2) * is_sure)[:, None]
        return replace(
            self,
            position=self.position + move,
            velocity=self.velocity + speed_up,
            covariance=np.stack(covariance, axis=1),
            appearance=self.appearance + learnt * (seen.appearance - self.appearance),
            track=np.where(seen.track == NO_TRACK, self.track, seen.track),
            unseen=0 * self.unseen,
            unsure=self.unsure * (seen.taken | ~is_sure),
        )

    def goal_cost(self, goal: Floats, seconds: float) -> Floats:
        """Minus the log likelihood that each path is at `goal` so many seconds later."""
        then = self.predicted(seconds)
        variance = then.covariance[:, 0] + _NOISE**2
        error = (goal - then.position) / np.maximum(goal[2], self.position[:, 2:])
        return np.asarray((error**2 / variance + np.log(variance)).sum(axis=1) / 2)

    def pruned(self, handicap: Floats | float) -> Self:
        """Keep the best paths by score less `handicap`, and only one of those that are alike."""
        promise = self.score - handicap
        order = np.argsort(-promise, kind="stable")
        ranked = self.take(order[promise[order] > promise.max() - _MARGIN])
        state = (
            np.column_stack([ranked.position[:, :2], ranked.velocity[:, 0] / 2])
            / ranked.position[0, 2]
        )
        alike = np.abs(state[:, None] - state).max(axis=2) < _ALIKE
        return ranked.take(np.flatnonzero(~np.tril(alike, -1).any(axis=1))[:_WIDTH])
