"""Link detections into tracks, with a constant-velocity Kalman filter on each person's centre.

Lengths are in heights of the person and times in seconds, so nothing depends on resolution or
frame rate.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from crowdview.core.arrays import Floats, Ints
from crowdview.core.table import NO_TRACK


class Motion(NamedTuple):
    place_noise: float = 0.05
    size_noise: float = 0.1
    colour_noise: float = 0.1
    acceleration: float = 0.18
    first_speed: float = 0.6
    gain_weight: float = 2.0
    """How much a better detection is preferred to a nearer one."""
    gate: float = 6.0


_X, _Y, _VX, _VY, _HEIGHT, _PP, _PV, _VV, _TIME, _COLOURS = range(10)


def link(
    starts: Ints,
    times: Floats,
    places: Floats,
    gains: Floats,
    colours: Floats,
    track_gain: float,
    longest_gap: float,
    motion: Motion,
) -> Ints:
    """The track of each detection, numbered from 0. `starts` cuts the rows into frames.

    `places` holds centre x, centre y and height. A second pass, back in time, gives each track
    the weak detections from before it began.
    """
    tracks = np.full(len(places), NO_TRACK)
    frames = np.arange(len(times))
    for order, clock in ((frames, times), (frames[::-1].copy(), -times)):
        _link(order, starts, clock, places, gains, colours, track_gain, longest_gap, motion, tracks)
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
    motion: Motion,
    tracks: Ints,
) -> None:
    """Detections that already have a track keep it."""
    states = np.zeros((len(places), _COLOURS + colours.shape[1]))
    last_frame, count, alive = np.full(len(places), -1), 0, [0][:0]
    for row in range(len(tracks)):
        count = max(count, tracks[row] + 1)
    for frame in order:
        now, rows = times[frame], range(starts[frame], starts[frame + 1])
        alive = [track for track in alive if now - states[track, _TIME] <= longest_gap]
        for row in rows:
            if tracks[row] != NO_TRACK:
                last_frame[tracks[row]] = frame

        offers = []
        for track in alive:
            for row in rows:
                if tracks[row] == NO_TRACK and last_frame[track] != frame:
                    cost = _cost(states[track], now, places[row], colours[row], motion)
                    cost -= motion.gain_weight * min(gains[row] - track_gain, 0.5)
                    if cost < motion.gate:
                        offers.append((cost, track, row))
        offers.sort()
        for _, track, row in offers:
            if tracks[row] == NO_TRACK and last_frame[track] != frame:
                tracks[row], last_frame[track] = track, frame

        for row in rows:
            if tracks[row] == NO_TRACK and gains[row] >= track_gain:
                tracks[row], count = count, count + 1
            if tracks[row] == NO_TRACK:
                continue
            if tracks[row] in alive:
                _update(states[tracks[row]], now, places[row], colours[row], gains[row], motion)
            else:
                _begin(states[tracks[row]], now, places[row], colours[row], motion)
                alive.append(tracks[row])


@njit(nogil=True, cache=True, inline="always")
def _variances(state: Floats, now: float, motion: Motion) -> tuple[float, float, float, float]:
    """The time passed, and the variances that it leads to: place, mixed, speed."""
    passed, wander = now - state[_TIME], motion.acceleration**2
    place = state[_PP] + passed * (2 * state[_PV] + passed * (state[_VV] + passed * wander / 3))
    mixed = state[_PV] + passed * (state[_VV] + passed * wander / 2)
    return passed, place, mixed, state[_VV] + passed * wander


@njit(nogil=True, cache=True, inline="always")
def _cost(state: Floats, now: float, place: Floats, colours: Floats, motion: Motion) -> float:
    """Minus the log-likelihood, against a perfect match one instant later."""
    passed, variance, _, _ = _variances(state, now, motion)
    spread = variance + motion.place_noise**2
    dx = (place[0] - state[_X] - passed * state[_VX]) / state[_HEIGHT]
    dy = (place[1] - state[_Y] - passed * state[_VY]) / state[_HEIGHT]
    cost = (dx * dx + dy * dy) / spread / 2
    if cost > 2 * motion.gate:
        return cost
    cost += np.log(spread / motion.place_noise**2) / 2
    cost += (np.log(place[2] / state[_HEIGHT]) / motion.size_noise) ** 2 / 2 / (1 + passed)
    unlike = 0.0
    for channel in range(len(colours)):
        unlike += (colours[channel] - state[_COLOURS + channel]) ** 2 / len(colours)
    return cost + 2 * np.log1p(unlike / motion.colour_noise**2)


@njit(nogil=True, cache=True)
def _begin(state: Floats, now: float, place: Floats, colours: Floats, motion: Motion) -> None:
    state[:] = 0
    state[_X], state[_Y], state[_HEIGHT], state[_TIME] = place[0], place[1], place[2], now
    state[_PP], state[_VV] = motion.place_noise**2, motion.first_speed**2
    for channel in range(len(colours)):
        state[_COLOURS + channel] = colours[channel]


@njit(nogil=True, cache=True)
def _update(
    state: Floats, now: float, place: Floats, colours: Floats, gain: float, motion: Motion
) -> None:
    passed, variance, mixed, speed = _variances(state, now, motion)
    trust = min(max(gain, 0.1), 1.0)
    spread = variance + motion.place_noise**2 / trust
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
