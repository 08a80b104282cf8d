"""Frame-exact seeking: the index from packets to frames, and the decoder that follows it."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.footage.base import MAX_FPS, MIN_FPS
from crowdview.footage.container import DamageError, Packet, VideoContainer, serial_of, unreadable
from crowdview.footage.packets import UNKNOWN, PacketTable

_PAUSE = 10
"""A step this many times the usual one is a pause in recording, not part of the frame rate."""

MAX_REORDER = 17
"""The furthest that a frame can be from its packet's place: 16 B-frames and their anchor."""

_SHORT_STRIDE = 12

NumberedFrame = tuple[int, av.VideoFrame]
OnPassed = Callable[[int, av.VideoFrame], None]


@dataclass(frozen=True)
class FrameIndex:
    """Which packet is which frame, when it is shown, and where decoding can start."""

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


def build_index(container: VideoContainer, packets: PacketTable, shown: Flags) -> FrameIndex:
    """Number the `shown` packets as frames in display order, and find the keyframes."""
    serials = np.flatnonzero(shown)
    seconds = _seconds(container, packets.stamp[serials], packets.is_key[serials])
    order = np.argsort(seconds, kind="stable")
    times = seconds[order] - seconds[order[0]]
    # Stamps that only ever rise may have been put on in the file's order, as they are in AVI.
    knows_order = bool((np.diff(order) < 0).any() and (np.diff(times) > 0).all())
    frame_of = np.zeros(len(shown), np.int64)
    frame_of[serials[order] if knows_order else serials] = np.arange(1, len(serials) + 1)

    is_findable = packets.position > np.r_[-1, packets.position[:-1]]
    if not container.is_streamed:
        is_findable &= packets.stamp != UNKNOWN
    entries = np.flatnonzero(packets.is_key & shown & is_findable)
    entry_frames = np.maximum.accumulate(frame_of[entries])
    fps = min(max(_frame_rate(times, container.stated_fps), MIN_FPS), MAX_FPS)
    return FrameIndex(packets, frame_of, knows_order, entries, entry_frames, times, fps)


def _seconds(container: VideoContainer, stamps: Ints, is_key: Flags) -> Floats:
    """Each packet's time, on a clock that runs on where the recorder's was reset."""
    step = 1 / container.stated_fps
    if not container.has_timestamps or (stamps == UNKNOWN).any():
        return np.arange(len(stamps)) * step
    seconds = stamps * float(container.stream.time_base or step)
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


class SeekingDecoder:
    """A decoder and its position. It never trusts where a seek says that it landed."""

    def __init__(self, path: Path, index: FrameIndex) -> None:
        self._path = path
        self._index = index
        self._threaded = True
        self._first_wanted = 1
        self._container: VideoContainer | None = None
        self._frames: Iterator[NumberedFrame] = iter(())
        self._current: NumberedFrame | None = None
        self._ahead: NumberedFrame | None = None

    def go_to(self, frame: int, passed: OnPassed | None = None) -> NumberedFrame:
        """Decode a frame or, if that fails, the last one before it that decodes.

        Returns it with its number. `passed` receives the frames decoded on the way.
        """
        self._first_wanted = 1 if passed else frame
        try:
            return self._go_to(frame, passed)
        except DamageError:
            self.close()
            self._threaded = False
            return self._go_to(frame, passed)

    def close(self) -> None:
        self._frames, self._current, self._ahead = iter(()), None, None
        if self._container:
            self._container.close()
            self._container = None

    def _go_to(self, frame: int, passed: OnPassed | None) -> NumberedFrame:
        if not self._is_on_the_way(frame):
            self._seek(frame)
        assert self._current
        while self._current[0] < frame:
            self._ahead = self._ahead or next(self._frames, None)
            if self._ahead is None or self._ahead[0] > frame:
                if self._threaded:
                    raise DamageError
                break
            if passed:
                passed(*self._current)
            self._current, self._ahead = self._ahead, None
        return self._current

    def _is_on_the_way(self, frame: int) -> bool:
        if self._current is None or self._current[0] > frame:
            return False
        near = min(self._current[0] + _SHORT_STRIDE, frame)
        return self._index.entry_before(near) == self._index.entry_before(frame)

    def _seek(self, frame: int) -> None:
        """Stand at or before a frame, backing off further after each seek that overshoots."""
        self._current = self._ahead = None
        self._container = self._container or VideoContainer(self._path, threaded=self._threaded)
        entry, back = self._index.entry_before(frame), 1
        while entry >= 0:
            key = int(self._index.entries[entry])
            if packets := packets_from(self._container, self._index, key):
                self._frames = self._numbered(packets, key)
                first = next(self._frames, None)
                if first and first[0] <= frame:
                    self._current = first
                    return
            entry, back = entry - back, back * 2
        self.close()
        self._container = VideoContainer(self._path, threaded=self._threaded)
        self._frames = self._numbered(self._container.packets(), None)
        self._current = next(self._frames, None)
        if self._current is None:
            raise unreadable(self._path)

    def _numbered(self, packets: Iterator[Packet], key: int | None) -> Iterator[NumberedFrame]:
        """Decode and number frames from a keyframe or, with None, from the start of the file."""
        assert self._container
        frame_of = self._index.frame_of
        if self._threaded and self._index.knows_order and self._container.codec.name == "h264":
            packets = self._skipping_unwanted(packets, key or 0)
        decoded = self._container.decode(packets, key or 0)
        known = ((int(frame_of[s]), f) for f in decoded if (s := serial_of(f)) < len(frame_of))
        shown = (pair for pair in known if pair[0])
        numbered = shown if self._index.knows_order else self._counted(shown, key is None)
        # Frames shown before the keyframe refer to pictures that this decoder has not seen.
        first = 1 if key is None else frame_of[key]
        return (pair for pair in numbered if pair[0] >= first)

    def _skipping_unwanted(self, packets: Iterator[Packet], serial: int) -> Iterator[Packet]:
        """Have the decoder skip frames that are neither wanted nor needed by other frames."""
        assert self._container
        for frame, packet in zip(self._index.frame_of[serial:], packets, strict=False):
            self._container.codec.skip_frame = "NONREF" if frame < self._first_wanted else "DEFAULT"
            yield packet

    def _counted(
        self, frames: Iterator[NumberedFrame], from_start: bool
    ) -> Iterator[NumberedFrame]:
        """Number frames by counting from each keyframe, where timestamps do not give the order.

        In an open GOP the packets just after a keyframe are shown before it. The keyframe's
        number is therefore one less than the first place in the file of any frame shown later.
        """
        assert self._container
        codec, is_key = self._container.codec, self._index.packets.is_key
        waiting: deque[NumberedFrame] = deque()
        number = 0
        while pair := waiting.popleft() if waiting else next(frames, None):
            place, frame = pair
            if not codec.has_b_frames:
                number = place
            elif is_key[serial_of(frame)]:
                while len(waiting) < MAX_REORDER and all(p != place + 1 for p, _ in waiting):
                    if not (later := next(frames, None)):
                        break
                    waiting.append(later)
                places = (p for p, _ in waiting if p > place)
                number = min(places, default=self._index.frame_count + 1) - 1
            elif number or from_start:
                number += 1
            yield number, frame


def packets_from(
    container: VideoContainer, index: FrameIndex, serial: int
) -> Iterator[Packet] | None:
    """The packets from one of the index's entries, unless the seek misses it."""
    packets = index.packets
    if (
        container.is_streamed
    ):  # Start a little early, so that the parser is in step by the keyframe.
        target = packets.position[max(serial - 64, 0) : max(serial - 1, 0)].max(initial=0)
    else:
        target = packets.stamp[serial]
    return container.seek(int(target), int(packets.position[serial]), int(packets.size[serial]))
