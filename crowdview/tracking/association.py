"""Link detections into tracks, with a constant-velocity Kalman filter on each person's centre.

Lengths are in heights of the person and times in seconds, so nothing depends on resolution or
frame rate.
"""

import numpy as np
from numba import njit

from crowdview.core.arrays import Floats, Ints
from crowdview.core.table import NO_TRACK

_PLACE_NOISE, _SIZE_NOISE, _COLOUR_NOISE = 0.05, 0.1, 0.1
_ACCELERATION, _FIRST_SPEED = 0.18, 0.6
_GAIN_WEIGHT = 2.0
"""How much a better detection is preferred to a nearer one."""
_MOST_COST = 6.0

# The columns of a track's state. PP, PV and VV are the variances of place, both, and speed.
_X, _Y, _VX, _VY, _HEIGHT, _PP, _PV, _VV, _TIME, _COLOURS = range(10)


def link(
    starts: Ints,
    times: Floats,
    places: Floats,
    gains: Floats,
    colours: Floats,
    track_gain: float,
    longest_gap: float,
) -> Ints:
    """The track of each detection, numbered from 0. `starts` cuts the rows into frames.

    `places` holds centre x, centre y and height. A second pass, back in time, gives each track
    the weak detections from before it began.
    """
    tracks = np.full(len(places), NO_TRACK)
    frames = np.arange(len(times))
    for order, clock in ((frames, times), (frames[::-1].copy(), -times)):
        _link(order, starts, clock, places, gains, colours, track_gain, longest_gap, tracks)
    return tracks


@njit(nogil=True, cache=True)
def _link(
    order: Ints,
    starts: Ints,
    times: Floats,
    places: Floats,
    gains: Floats,
    colours: Floats,
    track_gain: float,
    longest_gap: float,
    tracks: Ints,
) -> None:
    """Detections that already have a track keep it. The others have a negative number."""
    states = np.zeros((len(places), _COLOURS + colours.shape[1]))
    last_frame, count, alive = np.full(len(places), -1), 0, [0][:0]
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
                    cost = _cost(states[track], now, places[row], colours[row])
                    cost -= _GAIN_WEIGHT * min(gains[row] - track_gain, 0.5)
                    if cost < _MOST_COST:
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
                _update(states[tracks[row]], now, places[row], colours[row], gains[row])
            else:
                _begin(states[tracks[row]], now, places[row], colours[row])
                alive.append(tracks[row])


@njit(nogil=True, cache=True, inline="always")
def _variances(state: Floats, now: float) -> tuple[float, float, float, float]:
    """The time passed, and the variances that it leads to: place, mixed, speed."""
    passed, wander = now - state[_TIME], _ACCELERATION**2
    place = state[_PP] + passed * (2 * state[_PV] + passed * (state[_VV] + passed * wander / 3))
    mixed = state[_PV] + passed * (state[_VV] + passed * wander / 2)
    return passed, place, mixed, state[_VV] + passed * wander


@njit(nogil=True, cache=True, inline="always")
def _cost(state: Floats, now: float, place: Floats, colours: Floats) -> float:
    """Minus the log-likelihood, against a perfect match one instant later."""
    passed, variance, _, _ = _variances(state, now)
    spread = variance + _PLACE_NOISE**2
    dx = (place[0] - state[_X] - passed * state[_VX]) / state[_HEIGHT]
    dy = (place[1] - state[_Y] - passed * state[_VY]) / state[_HEIGHT]
    cost = (dx * dx + dy * dy) / spread / 2
    if cost > 2 * _MOST_COST:
        return cost
    cost += np.log(spread / _PLACE_NOISE**2) / 2
    cost += (np.log(place[2] / state[_HEIGHT]) / _SIZE_NOISE) ** 2 / 2 / (1 + passed)
    unlike = 0.0
    for channel in range(len(colours)):
        unlike += (colours[channel] - state[_COLOURS + channel]) ** 2 / len(colours)
    return cost + 2 * np.log1p(unlike / _COLOUR_NOISE**2)


@njit(nogil=True, cache=True)
def _begin(state: Floats, now: float, place: Floats, colours: Floats) -> None:
    state[:] = 0
    state[_X], state[_Y], state[_HEIGHT], state[_TIME] = place[0], place[1], place[2], now
    state[_PP], state[_VV] = _PLACE_NOISE**2, _FIRST_SPEED**2
    for channel in range(len(colours)):
        state[_COLOURS + channel] = colours[channel]


@njit(nogil=True, cache=True)
def _update(state: Floats, now: float, place: Floats, colours: Floats, gain: float) -> None:
    passed, variance, mixed, speed = _variances(state, now)
    trust = min(max(gain, 0.1), 1.0)
    spread = variance + _PLACE_NOISE**2 / trust
    for axis in range(2):
        expected = state[_X + axis] + passed * state[_VX + axis]
        state[_X + axis] = expected + (place[axis] - expected) * variance / spread
        state[_VX + axis] += (place[axis] - expected) * mixed / spread
    state[_PP], state[_PV] = variance * (1 - variance / spread), mixed * (1 - variance / spread)
    state[_VV], state[_TIME] = speed - mixed * mixed / spread, now
    share = trust * min(0.1 + passed, 0.5)
    state[_HEIGHT] += share * (place[2] - state[_HEIGHT])
    for channel in range(len(colours)):
        state[_COLOURS + channel] += share / 2 * (colours[channel] - state[_COLOURS + channel])
