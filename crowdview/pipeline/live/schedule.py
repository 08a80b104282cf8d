"""The order in which the window's worker takes frames."""

from collections.abc import Iterable, Iterator

import numpy as np

CHUNK = 16
_LONG_SECONDS, _COARSE_SECONDS = 300, 3


class Schedule:
    """Gives each frame once, in fixed chunks, from the frame in view to the end and round again.

    `look_at` may be called from another thread.
    """

    def __init__(self, frame_count: int, done: Iterable[int], in_view: int) -> None:
        self.done, self.in_view = frozenset(done), in_view
        self._waiting = np.ones(frame_count, bool)
        self._waiting[[frame - 1 for frame in self.done]] = False
        self._jumps = [in_view]

    def look_at(self, frame: int) -> None:
        self.in_view = frame
        self._jumps.append(frame)

    def again(self) -> Iterator[int]:
        """Every frame, even those that are done."""
        self._waiting[:] = True
        return iter(self)

    def coarse(self, fps: float, *, final: bool) -> Iterator[int]:
        """For long footage, a first pass that fills the timeline: a frame every few seconds.

        It covers the whole length thinly before it fills in, and takes in the frame in view on
        the way. Unless their results are `final`, these frames come again in the full pass.
        """
        stride = round(_COARSE_SECONDS * fps)
        if stride < 2 or len(self._waiting) < _LONG_SECONDS * fps:
            return
        wanted = self._waiting if final else self._waiting.copy()
        for spacing in (16 * stride, 4 * stride, stride):
            for place in range(0, len(wanted), spacing):
                for frame in (self.in_view, place + 1):
                    if wanted[frame - 1]:
                        wanted[frame - 1] = False
                        yield frame

    def __iter__(self) -> Iterator[int]:
        place = 0
        while self._waiting.any():
            if count := len(self._jumps):
                place = self._jumps[count - 1] - 1
                del self._jumps[:count]
            place = self._next(place)
            self._waiting[place] = False
            yield place + 1

    def _next(self, place: int) -> int:
        start = place - place % CHUNK
        for first, stop in ((place, start + CHUNK), (start, None), (0, None)):
            waiting = self._waiting[first:stop]
            if waiting.any():
                return first + int(waiting.argmax())
        raise AssertionError("no frame is waiting")
