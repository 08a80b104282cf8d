"""Smooth tracks over time, by linear regression in a Gaussian window."""

import numpy as np
from numba import njit

from crowdview.core.arrays import Floats, Ints

_POSITION_TIME, _SIZE_TIME, _GAIN_TIME = 0.5, 0.8, 1.0
"""The widths of the smoothing windows, in seconds."""
_OWN_SHARE = 0.15
"""Of a detection's final gain. The rest is its track's."""
_UNSEEN_GAIN = -0.5
"""What a frame without a detection counts as."""
_BEYOND_WEIGHT = 0.3
"""Frames beyond the track's ends count less, since people do come and go."""
_OVERRUN = 0.4
"""Seconds for which a track is carried past each end. Each second costs 1 of gain."""


@njit(nogil=True, cache=True)
def smooth_path(times: Floats, values: Floats, width: float) -> Floats:
    """Smooth each column of `values`, shape (n, k), over the rising `times`.

    `width` is the standard deviation of the window, in the unit of `times`.
    """
    smooth, trust = np.empty(values.shape), np.ones(len(times))
    for row in range(len(times)):
        for axis in range(values.shape[1]):
            smooth[row, axis] = _local_line(times, values[:, axis], trust, times[row], width)
    return smooth


@njit(nogil=True, cache=True)
def smooth_track(
    times: Floats, seen: Ints, positions: Floats, gains: Floats
) -> tuple[int, Floats, Floats]:
    """Smooth one track's detections, fill its gaps and rescore it.

    `seen` gives each detection's index in `times`. `positions` has x, y and any measures of size.
    Returns the index of the first frame that the track spans and, for each frame from there, its
    position and its gain.
    """
    when, trust = times[seen], np.minimum(np.maximum(gains, 0.1), 1.0)
    overrun = min(_OVERRUN, (when[-1] - when[0]) / 2)
    first = np.searchsorted(times, when[0] - overrun)
    stop = np.searchsorted(times, when[-1] + overrun, side="right")

    own = np.full(len(times), _UNSEEN_GAIN)
    own[seen] = np.minimum(gains, 2.0)
    smooth, final = np.empty((stop - first, positions.shape[1])), np.empty(stop - first)
    for frame in range(first, stop):
        now = times[frame]
        for axis in range(positions.shape[1]):
            width = _SIZE_TIME if axis >= 2 else _POSITION_TIME
            smooth[frame - first, axis] = _local_line(when, positions[:, axis], trust, now, width)
        total = weight_sum = 0.0
        near = np.searchsorted(times, np.array([now - 3 * _GAIN_TIME, now + 3 * _GAIN_TIME]))
        for other in range(near[0], near[1]):
            weight = np.exp(-(((times[other] - now) / _GAIN_TIME) ** 2) / 2)
            weight *= 1.0 if seen[0] <= other <= seen[-1] else _BEYOND_WEIGHT
            total, weight_sum = total + weight * own[other], weight_sum + weight
        beyond = max(when[0] - now, now - when[-1], 0.0)
        final[frame - first] = (
            _OWN_SHARE * own[frame] + (1 - _OWN_SHARE) * total / weight_sum - beyond
        )
    return first, smooth, final


@njit(nogil=True, cache=True)
def _local_line(when: Floats, values: Floats, trust: Floats, now: float, width: float) -> float:
    """The value at `now` of a line fitted through the values near it in time."""
    # In a gap the window widens until it reaches the values on both sides.
    after = min(int(np.searchsorted(when, now)), len(when) - 1)
    if when[after] != now:
        width = max(width, max(abs(when[after] - now), abs(when[max(after - 1, 0)] - now)) / 1.5)
    count = mean_time = mean_value = time_time = time_value = 0.0
    for index in range(
        np.searchsorted(when, now - 3 * width), np.searchsorted(when, now + 3 * width)
    ):
        offset = (when[index] - now) / width
        weight = trust[index] * np.exp(-offset * offset / 2)
        count += weight
        mean_time, mean_value = mean_time + weight * offset, mean_value + weight * values[index]
        time_time += weight * offset * offset
        time_value += weight * offset * values[index]
    mean_time, mean_value = mean_time / count, mean_value / count
    slope = (time_value / count - mean_time * mean_value) / (
        time_time / count - mean_time**2 + 0.02
    )
    return mean_value - slope * mean_time
