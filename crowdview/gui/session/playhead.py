"""The frame in view: seeking, stepping and playing, with a decoder of its own."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QImage

from crowdview.analytics.clock import Clock
from crowdview.core.arrays import Flags, Floats, Image, Ints
from crowdview.draw.pictures import to_qimage
from crowdview.footage import Footage
from crowdview.footage.base import DEFAULT_FPS
from crowdview.footage.cache import FrameCache
from crowdview.gui.tasks import Task

_MOST_SHOWN_A_SECOND = 60
_LONGEST_WAIT = 1.0
"""In seconds: a recorder that waits for motion leaves gaps that would look like a hang."""


@dataclass(frozen=True)
class ShownFrame:
    """A frame's number and its pixels, as an array and as a `QImage`."""

    frame: int
    image: Image
    picture: QImage

    @classmethod
    def of(cls, frame: int, image: Image) -> "ShownFrame":
        return cls(frame, image, to_qimage(image))


class Playhead(QObject):
    """Seeks, steps and plays, decoding in the background.

    `frame` changes only together with its pixels, so boxes never lead or lag the picture. `wanted`
    is the frame on its way.
    """

    moved = Signal()
    """Another frame is in view."""
    sought = Signal()
    """`wanted` has changed."""
    indexed = Signal()
    """`frame_count`, `fps` and `times` are known. Until then the footage has one frame."""
    state_changed = Signal()
    """`playing` or `speed` has changed."""
    clock_changed = Signal()
    noted = Signal(str)

    def __init__(self, parent: QObject, footage: Footage, first: Image) -> None:
        super().__init__(parent)
        self.still = ShownFrame.of(1, first)
        self.wanted = 1
        self.is_indexed = False
        self.fps = DEFAULT_FPS
        self.times: Floats = np.zeros(1)
        """Per frame: seconds from the first."""
        self.playing = False
        self.speed = 1.0
        """Negative plays backwards."""
        self.clock = Clock()
        self.skipped: Flags | None = None
        """Per frame: whether playing passes over it."""
        self._cache = FrameCache(footage.reopen())
        self._decoder = Task(self)
        self._notes: tuple[str, ...] = ()
        self._due = 0.0
        self._early: ShownFrame | None = None
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._show_early)
        self._decoder.submit(self._index, self._set_index)

    @property
    def frame(self) -> int:
        return self.still.frame

    @property
    def frame_count(self) -> int:
        return len(self.times)

    def all_frames(self) -> Ints:
        return np.arange(1, self.frame_count + 1)

    def seek(self, frame: int) -> None:
        """Pause and go to a frame.

        Of the seeks made while one is decoded, only the last is served.
        """
        self.pause()
        self.wanted = max(1, min(frame, self.frame_count) if self.is_indexed else frame)
        self.sought.emit()
        self._fetch()

    def step(self, frames: int) -> None:
        self.seek(self.wanted + frames)

    def play(self) -> None:
        if self.is_indexed and self.wanted == self._end():
            self.seek(1 if self.speed > 0 else self.frame_count)
        self.playing, self._due = True, time.monotonic()
        self.state_changed.emit()
        self._fetch()

    def pause(self) -> None:
        if self.playing:
            self.playing, self._early = False, None
            self.state_changed.emit()

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.state_changed.emit()

    def set_clock(self, clock: Clock) -> None:
        self.clock = clock
        self.clock_changed.emit()

    def frame_at(self, seconds: float) -> int:
        """The first frame at or after this time."""
        return min(int(np.searchsorted(self.times, seconds - 1e-6)) + 1, self.frame_count)

    def close(self) -> None:
        def release() -> None:
            self._cache.wait()
            self._cache.footage.close()
            del self._cache  # Its frames would otherwise wait for the garbage collector.

        self._decoder.submit(release)

    def _index(self) -> tuple[float, Floats, tuple[str, ...]]:
        footage = self._cache.footage
        return footage.fps, footage.times(), footage.notes

    def _set_index(self, index: tuple[float, Floats, tuple[str, ...]]) -> None:
        self.fps, self.times, notes = index
        self.is_indexed, self.wanted = True, min(self.wanted, self.frame_count)
        self._pass_on(notes)
        self.indexed.emit()
        self._fetch()

    def _end(self) -> int:
        return self.frame_count if self.speed > 0 else 1

    def _fetch(self) -> None:
        if self._decoder.busy or self._early:
            return
        if self.wanted != self.frame:
            self._decoder.submit(partial(self._decode, self.wanted), self._show_sought)
        elif self.playing and self.frame == self._end():
            self.pause()
        elif self.playing:
            self._decoder.submit(partial(self._decode, self._unskipped(self._next())), self._hold)

    def _next(self) -> int:
        stride = max(1, round(abs(self.speed) * self.fps / _MOST_SHOWN_A_SECOND))
        return max(1, min(self.frame + (stride if self.speed > 0 else -stride), self.frame_count))

    def _unskipped(self, frame: int) -> int:
        if self.skipped is None:
            return frame
        way = 1 if self.speed > 0 else -1
        ahead = self.skipped[frame - 1 :: way]
        return self._end() if ahead.all() else frame + way * int(ahead.argmin())

    def _decode(self, frame: int) -> tuple[ShownFrame, tuple[str, ...]]:
        return ShownFrame.of(frame, self._cache.read(frame)), self._cache.footage.notes

    def _show_sought(self, decoded: tuple[ShownFrame, tuple[str, ...]]) -> None:
        self._pass_on(decoded[1])
        self._due = time.monotonic()
        self._show(decoded[0])

    def _hold(self, decoded: tuple[ShownFrame, tuple[str, ...]]) -> None:
        """Keep the next frame until it is due. A late one is shown at once, never skipped."""
        still, notes = decoded
        self._pass_on(notes)
        if not self.playing or self.wanted != self.frame:
            self._fetch()
            return
        gap = abs((self.times[self._next() - 1] - self.times[self.frame - 1]) / self.speed)
        now = time.monotonic()
        self._early, self._due = still, max(self._due + min(gap, _LONGEST_WAIT), now - gap)
        self._timer.start(max(0, int((self._due - now) * 1000)))

    def _show_early(self) -> None:
        if still := self._early:
            self._early, self.wanted = None, still.frame
            self._show(still)

    def _show(self, still: ShownFrame) -> None:
        self.still = still
        self._fetch()
        self.moved.emit()

    def _pass_on(self, notes: tuple[str, ...]) -> None:
        for note in notes:
            if note not in self._notes:
                self.noted.emit(note)
        self._notes = notes
