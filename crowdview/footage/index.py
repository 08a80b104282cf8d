"""Which packet is which frame, when it is shown, and where decoding can start."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.footage.base import MAX_FPS, MIN_FPS
from crowdview.footage.packets import UNKNOWN, PacketTable
from crowdview.footage.source import Source

_PAUSE = 10
"""A step this many times the usual one is a pause in recording, not part of the frame rate."""


@dataclass(frozen=True)
class FrameIndex:
    packets: PacketTable
    frame_of: Ints
    """For each packet, its frame, or 0 if it shows none."""
    knows_order: bool
    """If not, `frame_of` counts in the file's order, and only decoding tells the real one."""
    entries: Ints
    """The serials of the keyframes that a seek can find again."""
    entry_frames: Ints
    times: Floats
    fps: float

    @property
    def frame_count(self) -> int:
        return len(self.times)

    def entry_before(self, frame: int) -> int:
        """The place in `entries` from which to decode a frame, or -1 for the start of the file."""
        return int(np.searchsorted(self.entry_frames, frame, "right")) - 1


def build_index(source: Source, packets: PacketTable, shown: Flags) -> FrameIndex:
    serials = np.flatnonzero(shown)
    seconds = _seconds(source, packets.stamp[serials], packets.is_key[serials])
    order = np.argsort(seconds, kind="stable")
    times = seconds[order] - seconds[order[0]]
    # Stamps that only ever rise may have been put on in the file's order, as they are in AVI.
    knows_order = bool((np.diff(order) < 0).any() and (np.diff(times) > 0).all())
    frame_of = np.zeros(len(shown), np.int64)
    frame_of[serials[order] if knows_order else serials] = np.arange(1, len(serials) + 1)

    is_findable = packets.position > np.r_[-1, packets.position[:-1]]
    if not source.is_streamed:
        is_findable &= packets.stamp != UNKNOWN
    entries = np.flatnonzero(packets.is_key & shown & is_findable)
    entry_frames = np.maximum.accumulate(frame_of[entries])
    fps = min(max(_frame_rate(times, source.stated_fps), MIN_FPS), MAX_FPS)
    return FrameIndex(packets, frame_of, knows_order, entries, entry_frames, times, fps)


def _seconds(source: Source, stamps: Ints, is_key: Flags) -> Floats:
    """Each packet's time, on a clock that runs on where the recorder's was reset."""
    step = 1 / source.stated_fps
    if not source.has_timestamps or (stamps == UNKNOWN).any():
        return np.arange(len(stamps)) * step
    seconds = stamps * float(source.stream.time_base or step)
    starts = np.flatnonzero(np.r_[True, is_key[1:]])
    earliest, latest = np.minimum.reduceat(seconds, starts), np.maximum.reduceat(seconds, starts)
    was_reset = seconds[starts[1:]] <= latest[:-1]
    shifts = np.zeros(len(seconds))
    shifts[starts[1:]] = np.where(was_reset, latest[:-1] + step - earliest[1:], 0)
    return seconds + np.cumsum(shifts)


def _frame_rate(times: Floats, stated: float) -> float:
    """The stated rate if the frames keep to it, and else their mean rate."""
    steps = np.diff(times)
    if not steps.any():
        return stated
    measured = 1 / float(steps[steps <= _PAUSE * np.median(steps[steps > 0])].mean())
    return stated if abs(measured / stated - 1) < 0.01 else measured
