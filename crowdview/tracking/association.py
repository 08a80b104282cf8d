"""Link detections into tracks, with a constant-velocity Kalman filter on each person's centre.

Lengths are in heights of the person and times in seconds, so nothing depends on resolution or
frame rate. The filter's equations are in this file because a kernel may use no other. Python code
can call them too, with numbers or arrays.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numba import njit
from numba.extending import register_jitable

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.table import NO_TRACK
from crowdview.methods.constants import MOST_LINK_COST

_T = TypeVar("_T", float, Floats)

_POSITION_NOISE, _SIZE_NOISE = 0.05, 0.1
_ACCELERATION, _FIRST_SPEED = 0.18, 0.6
_HOPELESS_COST = 12.0
_GAIN_WEIGHT = 1.0
"""How much a better detection is preferred to a nearer one."""
_APPEARANCE_WEIGHT, _EVEN_DISTANCE = 2.25, 0.17
"""A distance in appearance of this share of that between strangers counts neither way."""
_STRIPES = 6
"""As in `appearance.py`. A kernel may use no name from another file."""

# The columns of a track's state. PP, PV and VV are the covariance of position and velocity.
_X, _Y, _VX, _VY, _HEIGHT, _PP, _PV, _VV, _TIME = range(9)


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


class Sightings(NamedTuple):
    """The detections of consecutive frames, as the linker sees them."""

    starts: Ints
    """The rows of frame `i` begin at `starts[i]`. There is one more entry than frames."""
    times: Floats
    """Of each frame, in seconds."""
    positions: Floats
    """Shape (n, 3): see `to_positions`."""
    gains: Floats
    embeddings: Floats
    """Shape (n, any), in float32. With no columns, people are linked by motion alone."""
    strangers: float = 1.0
    """The usual distance in appearance between two people: 1 less their similarity."""


class LinkLimits(NamedTuple):
    track_gain: float
    """Only a detection with this gain starts a track."""
    longest_gap: float
    """A track ends after this many seconds unseen."""
    most_cost: float = MOST_LINK_COST
    """Of a link, as minus its log-likelihood."""
    least_gain: float = -np.inf
    """Weaker detections are left out."""
    starts_tracks: bool = True


def link(seen: Sightings, limits: LinkLimits, known: Ints | None = None) -> tuple[Ints, Floats]:
    """Link detections into tracks. Rows with a track in `known` keep it.

    Returns each row's track, numbered from 0, or `NO_TRACK`. Also returns the links that were
    weighed, shape (k, 5): the earlier row, the later, and the costs of motion, size and appearance.

    A second pass, back in time, gives each track the weak detections from before it began.
    """
    tracks = np.full(len(seen.gains), NO_TRACK) if known is None else known.copy()
    frames = np.arange(len(seen.times))
    # One type for each argument, so that the kernel is compiled once.
    seen = seen._replace(embeddings=seen.embeddings.astype(np.float32, copy=False))
    numbers = np.array(limits, float)
    weighed = _link(frames, seen, numbers, tracks)
    _link(frames[::-1].copy(), seen._replace(times=-seen.times), numbers, tracks)
    return tracks, np.reshape(weighed, (-1, 5))


@njit(nogil=True, cache=True)
def _link(order: Ints, seen: Sightings, limits: Floats, tracks: Ints) -> Floats:
    """Detections that already have a track keep it. The others have a negative number."""
    track_gain, longest_gap, most_cost = limits[0], limits[1], limits[2]
    least_gain, starts_tracks = limits[3], limits[4]
    count, alive, weighed = 0, [0][:0], [0.0][:0]
    for row in range(len(tracks)):
        count = max(count, tracks[row] + 1)
    most = count + len(tracks)
    states, last_frame, last_row = np.zeros((most, 9)), np.full(most, -1), np.full(most, -1)
    looks = np.empty((most, seen.embeddings.shape[1]), np.float32)
    for frame in order:
        now, rows = seen.times[frame], range(seen.starts[frame], seen.starts[frame + 1])
        alive = [track for track in alive if now - states[track, _TIME] <= longest_gap]
        for row in rows:
            if tracks[row] >= 0:
                last_frame[tracks[row]] = frame

        offers = []
        for track in alive:
            for row in rows:
                if tracks[row] >= 0 or last_frame[track] == frame or seen.gains[row] <= least_gain:
                    continue
                motion, size = _motion_costs(states[track], now, seen.positions[row])
                if motion + size < _HOPELESS_COST:
                    unlike = _appearance_cost(looks[track], seen.embeddings[row], seen.strangers)
                    for value in (float(last_row[track]), float(row), motion, size, unlike):
                        weighed.append(value)
                    better = _GAIN_WEIGHT * min(seen.gains[row] - track_gain, 0.5)
                    if motion + size + unlike - better < most_cost:
                        offers.append((motion + size + unlike - better, track, row))
        offers.sort()
        for _, track, row in offers:
            if tracks[row] < 0 and last_frame[track] != frame:
                tracks[row], last_frame[track] = track, frame

        for row in rows:
            if tracks[row] < 0 and starts_tracks and seen.gains[row] >= track_gain:
                tracks[row], count = count, count + 1
            own = tracks[row]
            if own < 0:
                continue
            trust, kept = min(max(seen.gains[row], 0.1), 1.0), 0.0
            if own in alive:
                kept = 1 - _update(states[own], now, seen.positions[row], trust) / 2
            else:
                _begin(states[own], now, seen.positions[row])
                alive.append(own)
            for index in range(looks.shape[1]):
                before = kept * looks[own, index] if kept else 0.0
                looks[own, index] = before + trust * seen.embeddings[row, index]
            last_row[own] = row
    return np.array(weighed)


@njit(nogil=True, cache=True, inline="always")
def _predict(state: Floats, seconds: float) -> tuple[float, float, float]:
    return kalman_predict(state[_PP], state[_PV], state[_VV], seconds, _ACCELERATION**2)


@njit(nogil=True, cache=True, inline="always")
def _motion_costs(state: Floats, now: float, position: Floats) -> tuple[float, float]:
    """Minus the log-likelihoods of place and size, against a perfect match one instant later."""
    passed = now - state[_TIME]
    variance = _predict(state, passed)[0] + _POSITION_NOISE**2
    dx = (position[0] - state[_X] - passed * state[_VX]) / state[_HEIGHT]
    dy = (position[1] - state[_Y] - passed * state[_VY]) / state[_HEIGHT]
    cost = (dx * dx + dy * dy) / variance / 2
    if cost > _HOPELESS_COST:
        return cost, 0.0
    size = (np.log(position[2] / state[_HEIGHT]) / _SIZE_NOISE) ** 2 / 2 / (1 + passed)
    return cost + np.log(variance / _POSITION_NOISE**2) / 2, size


@njit(nogil=True, cache=True, fastmath=True)
def _appearance_cost(look: Floats, embedding: Floats, strangers: float) -> float:
    """By `appearance.similarity`. It is below 0 for a good match, and near 0 if little is seen."""
    product = weight = in_view = 0.0
    length = len(look) // _STRIPES
    for stripe in range(_STRIPES):
        both = first = second = np.float32(0)
        for index in range(length):
            a, b = look[stripe * length + index], embedding[stripe * length + index]
            both, first, second = both + a * b, first + a * a, second + b * b
        product, in_view = product + float(both), in_view + float(second)
        weight += np.sqrt(first * second)
    if weight < 1e-6:
        return 0.0
    evidence = np.log((1.01 - product / weight) / strangers / _EVEN_DISTANCE)
    return float(_APPEARANCE_WEIGHT * min(np.sqrt(in_view), 1.0) * max(evidence, -1.0))


@njit(nogil=True, cache=True)
def _begin(state: Floats, now: float, position: Floats) -> None:
    state[:] = 0
    state[_X], state[_Y], state[_HEIGHT], state[_TIME] = position[0], position[1], position[2], now
    state[_PP], state[_VV] = _POSITION_NOISE**2, _FIRST_SPEED**2


@njit(nogil=True, cache=True)
def _update(state: Floats, now: float, position: Floats, trust: float) -> float:
    """Correct a track by a detection. Returns the share by which its height has followed."""
    passed = now - state[_TIME]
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
    return float(share)
