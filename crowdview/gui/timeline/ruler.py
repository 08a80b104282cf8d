"""The marks along the top of the timeline, as frames and their texts."""

import math

from crowdview.gui.session.playhead import Playhead
from crowdview.gui.timeline.lane import Axis

_FRAME_STEPS = [base * 10**power for power in range(9) for base in (1, 2, 5)]
_SECOND_STEPS = [base * unit for unit in (1, 60) for base in (1, 2, 5, 10, 15, 30)]
_FRAME_ROOM, _TIME_ROOM = 60, 80


def frame_ticks(axis: Axis) -> list[tuple[int, str]]:
    step = next(step for step in _FRAME_STEPS if step * axis.frame_width >= _FRAME_ROOM)
    return [(f, str(f)) for f in range(-(-axis.first // step) * step, axis.last + 1, step)]


def clock_ticks(axis: Axis, playhead: Playhead) -> list[tuple[int, str]]:
    """At round times. Where the recorder paused, those that would overlap are left out."""
    clock, times = playhead.clock, playhead.times
    first, last = times[axis.first - 1], times[axis.last - 1]
    least = (last - first) * _TIME_ROOM / axis.width
    step = next((step for step in _SECOND_STEPS if step >= least), 3600 * math.ceil(least / 3600))
    past_hour = clock.start.minute * 60 + clock.start.second if clock.start else 0
    ticks: list[tuple[int, str]] = []
    for number in range(math.ceil((first + past_hour) / step), int((last + past_hour) / step) + 1):
        frame = playhead.frame_at(number * step - past_hour)
        if not ticks or axis.x(frame) - axis.x(ticks[-1][0]) >= _FRAME_ROOM:
            ticks.append((frame, clock.text(times[frame - 1])))
    return ticks
