"""One track's boxes and gains on every frame that it spans, from its detections."""

from typing import NamedTuple

import numpy as np
from numba import njit

from crowdview.core.arrays import Floats, Ints


class Smoothing(NamedTuple):
    """Times are in seconds."""

    place_time: float = 0.5
    size_time: float = 0.8
    gain_time: float = 1.0
    own_share: float = 0.15
    """Of a detection's final gain. The rest is its track's."""
    unseen_gain: float = -0.4
    """What a frame without a detection counts as."""
    overrun: float = 0.4
    """How long a track is carried before its first detection and after its last."""
    overrun_cost: float = 1.0
    before_gain: float = -0.4
    end_weight: float = 0.3


@njit(nogil=True, cache=True)
def follow(
    times: Floats, seen: Ints, places: Floats, gains: Floats, how: Smoothing
) -> tuple[int, Floats, Floats]:
    """`seen` indexes `times`. Gives the first frame, then centre x, y and height, and the gains."""
    when, trust = times[seen], np.minimum(np.maximum(gains, 0.1), 1.0)
    overrun = min(how.overrun, (when[-1] - when[0]) / 2)
    first = np.searchsorted(times, when[0] - overrun)
    stop = np.searchsorted(times, when[-1] + overrun, side="right")

    own = np.full(len(times), how.before_gain)
    own[seen[0] : seen[-1]] = how.unseen_gain
    own[seen] = np.minimum(gains, 2.0)
    smooth, final = np.empty((stop - first, 3)), np.empty(stop - first)
    for frame in range(first, stop):
        now = times[frame]
        # In a gap the window widens until it reaches the detections on both sides.
        after = min(np.searchsorted(when, now), len(when) - 1)
        gap = (
            max(abs(when[after] - now), abs(when[max(after - 1, 0)] - now))
            if when[after] != now
            else 0.0
        )
        for axis in range(3):
            width = max(how.size_time if axis == 2 else how.place_time, gap / 1.5)
            smooth[frame - first, axis] = _local_line(when, places[:, axis], trust, now, width)
        total = weight_sum = 0.0
        near = np.searchsorted(times, np.array([now - 3 * how.gain_time, now + 3 * how.gain_time]))
        for other in range(near[0], near[1]):
            weight = np.exp(-(((times[other] - now) / how.gain_time) ** 2) / 2)
            weight *= 1.0 if seen[0] <= other <= seen[-1] else how.end_weight
            total, weight_sum = total + weight * own[other], weight_sum + weight
        beyond = max(when[0] - now, now - when[-1], 0.0)
        final[frame - first] = (
            how.own_share * own[frame]
            + (1 - how.own_share) * total / weight_sum
            - how.overrun_cost * beyond
        )
    return first, smooth, final


@njit(nogil=True, cache=True)
def _local_line(when: Floats, values: Floats, trust: Floats, now: float, width: float) -> float:
    """The value at `now` of a line fitted through the values near it in time."""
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
