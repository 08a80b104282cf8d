"""Moving through a video to an exact frame."""

from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

import av

from crowdview.footage.index import FrameIndex
from crowdview.footage.source import DamageError, Packet, Source, serial_of, unreadable

MAX_REORDER = 17
"""The furthest that a frame can be from its packet's place: 16 B-frames and their anchor."""

_SHORT_STRIDE = 12

Numbered = tuple[int, av.VideoFrame]
Passed = Callable[[int, av.VideoFrame], None]


class Cursor:
    """A decoder and its position. It never trusts where a seek says that it landed."""

    def __init__(self, path: Path, index: FrameIndex) -> None:
        self._path = path
        self._index = index
        self._threaded = True
        self._first_wanted = 1
        self._source: Source | None = None
        self._frames: Iterator[Numbered] = iter(())
        self._current: Numbered | None = None
        self._ahead: Numbered | None = None

    def go_to(self, frame: int, passed: Passed | None = None) -> Numbered:
        """That frame or, if it does not decode, the last one before it that does."""
        self._first_wanted = 1 if passed else frame
        try:
            return self._go_to(frame, passed)
        except DamageError:
            self.close()
            self._threaded = False
            return self._go_to(frame, passed)

    def close(self) -> None:
        self._frames, self._current, self._ahead = iter(()), None, None
        if self._source:
            self._source.close()
            self._source = None

    def _go_to(self, frame: int, passed: Passed | None) -> Numbered:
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
        self._source = self._source or Source(self._path, threaded=self._threaded)
        entry, back = self._index.entry_before(frame), 1
        while entry >= 0:
            key = int(self._index.entries[entry])
            if packets := packets_from(self._source, self._index, key):
                self._frames = self._numbered(packets, key)
                first = next(self._frames, None)
                if first and first[0] <= frame:
                    self._current = first
                    return
            entry, back = entry - back, back * 2
        self.close()
        self._source = Source(self._path, threaded=self._threaded)
        self._frames = self._numbered(self._source.packets(), None)
        self._current = next(self._frames, None)
        if self._current is None:
            raise unreadable(self._path)

    def _numbered(self, packets: Iterator[Packet], key: int | None) -> Iterator[Numbered]:
        """Decode and number frames from a keyframe or, with None, from the start of the file."""
        assert self._source
        frame_of = self._index.frame_of
        if self._threaded and self._index.knows_order and self._source.codec.name == "h264":
            packets = self._hurried(packets, key or 0)
        decoded = self._source.decode(packets, key or 0)
        known = ((int(frame_of[s]), f) for f in decoded if (s := serial_of(f)) < len(frame_of))
        shown = (pair for pair in known if pair[0])
        numbered = shown if self._index.knows_order else self._counted(shown, key is None)
        # Frames shown before the keyframe refer to pictures that this decoder has not seen.
        first = 1 if key is None else frame_of[key]
        return (pair for pair in numbered if pair[0] >= first)

    def _hurried(self, packets: Iterator[Packet], serial: int) -> Iterator[Packet]:
        """Have the decoder skip frames that are neither wanted nor needed by other frames."""
        assert self._source
        for frame, packet in zip(self._index.frame_of[serial:], packets, strict=False):
            self._source.codec.skip_frame = "NONREF" if frame < self._first_wanted else "DEFAULT"
            yield packet

    def _counted(self, frames: Iterator[Numbered], from_start: bool) -> Iterator[Numbered]:
        """Number frames by counting from each keyframe, where timestamps do not give the order.

        In an open GOP the packets just after a keyframe are shown before it. The keyframe's
        number is therefore one less than the first place in the file of any frame shown later.
        """
        assert self._source
        codec, is_key = self._source.codec, self._index.packets.is_key
        waiting: deque[Numbered] = deque()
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


def packets_from(source: Source, index: FrameIndex, serial: int) -> Iterator[Packet] | None:
    """The packets from one of the index's entries, unless the seek misses it."""
    packets = index.packets
    if source.is_streamed:  # Start a little early, so that the parser is in step by the keyframe.
        target = packets.position[max(serial - 64, 0) : max(serial - 1, 0)].max(initial=0)
    else:
        target = packets.stamp[serial]
    return source.seek(int(target), int(packets.position[serial]), int(packets.size[serial]))
