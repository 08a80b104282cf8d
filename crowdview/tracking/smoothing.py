"""Smooth tracks over time, by linear regression in a Gaussian window."""

import numpy as np
from numba import njit

from crowdview.core.arrays import Floats, Ints

_POSITION_TIME, _SIZE_TIME, _GAIN_TIME = 0.5, 0.8, 1.0
"""The widths of the smoothing windows, in seconds."""
_MOST_DEPARTURE = 0.03
"""Of a smooth path from its detections, on average, in heights."""
_OWN_SHARE, _WHOLE_SHARE = 0.15, 0.3
"""Of a detection's final gain. The rest is its track's: in part nearby, and in part as a whole."""
_PROVING_TIME = 0.7
"""As a whole, a track counts as if it had also gone unseen for these seconds."""
_MOST_LOSS, _FEWEST_TO_BELIEVE = 0.45, 3
"""Of a detection's own gain, so that a sure one stays above weak ones even if its track breaks."""
_UNSEEN_GAIN = -0.75
"""What a frame without a detection counts as."""
_BEYOND_WEIGHT = 0.3
"""Frames beyond the track's ends count less, since people do come and go."""
_OVERRUN, _OVERRUN_COST = 0.4, 0.3
"""Seconds for which a track is carried past each end, and the cost. Each second costs 1 more."""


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
    times: Floats, seen: Ints, positions: Floats, gains: Floats, wanted: Floats, nearest: Ints
) -> tuple[Ints, Floats, Floats]:
    """Smooth one track's detections, fill its gaps and rescore it, at the `wanted` times.

    `times` are those of the scanned frames. `seen` gives each detection's index in them, and
    `nearest` that of each wanted time. `positions` has x, y, height and any more measures of size.
    Returns the indices of the wanted times that the track spans, and its position and gain at each.
    """
    when, trust = times[seen], np.minimum(np.maximum(gains, 0.1), 1.0)
    lasts = when[-1] - when[0]
    beyond = np.maximum(np.maximum(when[0] - wanted, wanted - when[-1]), 0.0)
    is_within = (nearest >= seen[0]) & (nearest <= seen[-1])
    spanned = np.flatnonzero(is_within | (beyond <= min(_OVERRUN, lasts / 2)))
    smooth, final = np.empty((len(spanned), positions.shape[1])), np.empty(len(spanned))
    if not len(spanned):
        return spanned, smooth, final

    own = np.full(len(times), _UNSEEN_GAIN)
    for row in range(len(seen)):
        own[seen[row]] = min(gains[row], 2.0)
    mean = own[seen[0] : seen[-1] + 1].mean()
    whole = (mean * lasts + _UNSEEN_GAIN * _PROVING_TIME) / (lasts + _PROVING_TIME)
    position_time = _position_window(when, positions, trust)
    for row, index in enumerate(spanned):
        now, here = wanted[index], own[nearest[index]]
        for axis in range(positions.shape[1]):
            width = _SIZE_TIME if axis >= 2 else position_time
            smooth[row, axis] = _local_line(when, positions[:, axis], trust, now, width)
        total, weight_sum = 1e-9 * here, 1e-9
        reach = 3 * _GAIN_TIME
        for other in range(
            np.searchsorted(times, now - reach), np.searchsorted(times, now + reach)
        ):
            weight = np.exp(-(((times[other] - now) / _GAIN_TIME) ** 2) / 2)
            weight *= 1.0 if seen[0] <= other <= seen[-1] else _BEYOND_WEIGHT
            total, weight_sum = total + weight * own[other], weight_sum + weight
        track = _WHOLE_SHARE * whole + (1 - _WHOLE_SHARE) * total / weight_sum
        gain = _OWN_SHARE * here + (1 - _OWN_SHARE) * track - beyond[index]
        if not is_within[index]:
            gain -= _OVERRUN_COST
        elif len(seen) >= _FEWEST_TO_BELIEVE:
            gain = max(gain, here - _MOST_LOSS)
        final[row] = gain
    return spanned, smooth, final


@njit(nogil=True, cache=True)
def _position_window(when: Floats, positions: Floats, trust: Floats) -> float:
    """It narrows until the path keeps close to the detections, as it must for a jerky camera."""
    width = _POSITION_TIME
    for _ in range(3):
        error = allowed = 0.0
        for row in range(len(when)):
            x = _local_line(when, positions[:, 0], trust, when[row], width) - positions[row, 0]
            y = _local_line(when, positions[:, 1], trust, when[row], width) - positions[row, 1]
            error += trust[row] ** 2 * np.hypot(x, y) / positions[row, 2]
            allowed += trust[row] ** 2 * _MOST_DEPARTURE
        if error < allowed:
            break
        width *= 0.6
    return width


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
