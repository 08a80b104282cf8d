"""Link detections into tracks, with a constant-velocity Kalman filter on each person's centre.

Lengths are in heights of the person and times in seconds, so nothing depends on resolution or
frame rate. The filter's equations are in this file because a kernel may use no other. Python code
can call them too, with numbers or arrays.
"""

from typing import TypeVar

import numpy as np
from numba import njit
from numba.extending import register_jitable

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.table import NO_TRACK
from crowdview.methods.constants import MOST_LINK_COST

_T = TypeVar("_T", float, Floats)

_POSITION_NOISE, _SIZE_NOISE, _APPEARANCE_NOISE = 0.05, 0.1, 0.1
_ACCELERATION, _FIRST_SPEED = 0.18, 0.6
_HOPELESS_COST = 12.0
_GAIN_WEIGHT = 2.0
"""How much a better detection is preferred to a nearer one."""

# The columns of a track's state. PP, PV and VV are the covariance of position and velocity.
_X, _Y, _VX, _VY, _HEIGHT, _PP, _PV, _VV, _TIME, _APPEARANCE = range(10)


def to_positions(boxes: Boxes) -> Floats:
    """Convert boxes to positions, shape (..., 3): centre x, centre y and height, in pixels."""
    return np.concatenate([boxes[..., :2] + boxes[..., 2:] / 2, boxes[..., 3:]], axis=-1)


def to_boxes(positions: Floats, aspect: float | Floats) -> Boxes:
    """Convert positions to boxes that are `aspect` times as wide as they are tall."""
    size = np.stack([positions[..., 2] * aspect, positions[..., 2]], axis=-1)
    return np.concatenate([positions[..., :2] - size / 2, size], axis=-1)


@register_jitable
def kalman_predict(pp: _T, pv: _T, vv: _T, seconds: float, noise: _T) -> tuple[_T, _T, _T]:
    """Predict the covariance of position and velocity on one axis, `seconds` later.

    `noise` is the variance that the velocity gains in a second.
    """
    return (
        pp + seconds * (2 * pv + seconds * (vv + seconds * noise / 3)),
        pv + seconds * (vv + seconds * noise / 2),
        vv + seconds * noise,
    )


@register_jitable
def kalman_correct(pp: _T, pv: _T, vv: _T, error: _T, noise: _T) -> tuple[_T, _T, _T, _T, _T]:
    """Correct one axis by a measurement that is `error` from the prediction, with variance `noise`.

    Returns the changes to position and velocity, and then the new covariance.
    """
    total = pp + noise
    kept = 1 - pp / total
    return error * pp / total, error * pv / total, pp * kept, pv * kept, vv - pv * pv / total


def link(
    starts: Ints,
    times: Floats,
    positions: Floats,
    gains: Floats,
    appearance: Floats,
    track_gain: float,
    longest_gap: float,
    known: Ints | None = None,
    most_cost: float = MOST_LINK_COST,
) -> Ints:
    """Link detections into tracks. Returns each one's track, numbered from 0, or `NO_TRACK`.

    The rows of frame `i`, at `times[i]` seconds, begin at `starts[i]`. `positions` has shape (n, 3)
    and `appearance` (n, any). Only a detection with a gain of `track_gain` starts a track, and a
    track ends after `longest_gap` seconds unseen. Rows with a track in `known` keep it. No link
    costs more than `most_cost`, as minus its log-likelihood.

    A second pass, back in time, gives each track the weak detections from before it began.
    """
    tracks = np.full(len(positions), NO_TRACK) if known is None else known.copy()
    frames, limits = np.arange(len(times)), (track_gain, longest_gap, most_cost)
    for order, clock in ((frames, times), (frames[::-1].copy(), -times)):
        _link(order, starts, clock, positions, gains, appearance, limits, tracks)
    return tracks


@njit(nogil=True, cache=True)
def _link(
    order: Ints,
    starts: Ints,
    times: Floats,
    positions: Floats,
    gains: Floats,
    appearance: Floats,
    limits: tuple[float, float, float],
    tracks: Ints,
) -> None:
    """Detections that already have a track keep it. The others have a negative number."""
    track_gain, longest_gap, most_cost = limits
    states = np.zeros((len(positions), _APPEARANCE + appearance.shape[1]))
    last_frame, count, alive = np.full(len(positions), -1), 0, [0][:0]
    for row in range(len(tracks)):
        count = max(count, tracks[row] + 1)
    for frame in order:
        now, rows = times[frame], range(starts[frame], starts[frame + 1])
        alive = [track for track in alive if now - states[track, _TIME] <= longest_gap]
        for row in rows:
            if tracks[row] >= 0:
                last_frame[tracks[row]] = frame

        offers = []
        for track in alive:
            for row in rows:
                if tracks[row] < 0 and last_frame[track] != frame:
                    cost = _cost(states[track], now, positions[row], appearance[row])
                    cost -= _GAIN_WEIGHT * min(gains[row] - track_gain, 0.5)
                    if cost < most_cost:
                        offers.append((cost, track, row))
        offers.sort()
        for _, track, row in offers:
            if tracks[row] < 0 and last_frame[track] != frame:
                tracks[row], last_frame[track] = track, frame

        for row in rows:
            if tracks[row] < 0 and gains[row] >= track_gain:
                tracks[row], count = count, count + 1
            if tracks[row] < 0:
                continue
            if tracks[row] in alive:
                _update(states[tracks[row]], now, positions[row], appearance[row], gains[row])
            else:
                _begin(states[tracks[row]], now, positions[row], appearance[row])
                alive.append(tracks[row])


@njit(nogil=True, cache=True, inline="always")
def _predict(state: Floats, seconds: float) -> tuple[float, float, float]:
    return kalman_predict(state[_PP], state[_PV], state[_VV], seconds, _ACCELERATION**2)


@njit(nogil=True, cache=True, inline="always")
def _cost(state: Floats, now: float, position: Floats, appearance: Floats) -> float:
    """Minus the log-likelihood, against a perfect match one instant later."""
    passed = now - state[_TIME]
    variance = _predict(state, passed)[0] + _POSITION_NOISE**2
    dx = (position[0] - state[_X] - passed * state[_VX]) / state[_HEIGHT]
    dy = (position[1] - state[_Y] - passed * state[_VY]) / state[_HEIGHT]
    cost = (dx * dx + dy * dy) / variance / 2
    if cost > _HOPELESS_COST:
        return cost
    cost += np.log(variance / _POSITION_NOISE**2) / 2
    cost += (np.log(position[2] / state[_HEIGHT]) / _SIZE_NOISE) ** 2 / 2 / (1 + passed)
    unlike = 0.0
    for channel in range(len(appearance)):
        unlike += (appearance[channel] - state[_APPEARANCE + channel]) ** 2 / len(appearance)
    return cost + 2 * np.log1p(unlike / _APPEARANCE_NOISE**2)


@njit(nogil=True, cache=True)
def _begin(state: Floats, now: float, position: Floats, appearance: Floats) -> None:
    state[:] = 0
    state[_X], state[_Y], state[_HEIGHT], state[_TIME] = position[0], position[1], position[2], now
    state[_PP], state[_VV] = _POSITION_NOISE**2, _FIRST_SPEED**2
    for channel in range(len(appearance)):
        state[_APPEARANCE + channel] = appearance[channel]


@njit(nogil=True, cache=True)
def _update(state: Floats, now: float, position: Floats, appearance: Floats, gain: float) -> None:
    passed, trust = now - state[_TIME], min(max(gain, 0.1), 1.0)
    pp, pv, vv = _predict(state, passed)
    for axis in range(2):
        expected = state[_X + axis] + passed * state[_VX + axis]
        move, speed_up, state[_PP], state[_PV], state[_VV] = kalman_correct(
            pp, pv, vv, position[axis] - expected, _POSITION_NOISE**2 / trust
        )
        state[_X + axis] = expected + move
        state[_VX + axis] += speed_up
    state[_TIME] = now
    share = trust * min(0.1 + passed, 0.5)
    state[_HEIGHT] += share * (position[2] - state[_HEIGHT])
    for channel in range(len(appearance)):
        state[_APPEARANCE + channel] += (
            share / 2 * (appearance[channel] - state[_APPEARANCE + channel])
        )
