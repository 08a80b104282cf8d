"""Keeping the frames near the one in view, so that stepping back is quick."""

import operator
import threading
from contextlib import suppress

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError
from crowdview.footage.base import DecodedFrame, Footage

DEFAULT_BYTES = 192 * 2**20
"""About 64 frames of 1080p video."""

_MAX_FRAMES = 1000
_LOOK_BEHIND = 40


class FrameCache:
    """Reads footage for a player. When it is full, the frames furthest from the view go first.

    It keeps the frames that are decoded on the way from a keyframe. While the view steps back, a
    short-lived thread with its own decoder fetches the frames before those.
    """

    def __init__(self, footage: Footage, max_bytes: int = DEFAULT_BYTES) -> None:
        self.footage = footage
        self.nbytes = 0
        self._max_bytes = max_bytes
        self._pictures: dict[int, DecodedFrame] = {}
        self._lock = threading.Lock()
        self._in_view = 1
        self._fetcher: threading.Thread | None = None

    def __contains__(self, frame: int) -> bool:
        return frame in self._pictures

    def read(self, frame: int) -> Image:
        """Return a frame, decoding it only if it is not in the cache."""
        frame = operator.index(frame)
        steps_back = self._in_view - frame == 1
        self._in_view = frame
        if steps_back and frame not in self:
            self.wait()
        picture = self._pictures.get(frame) or self.footage.picture(frame, self._keep)
        self._keep(frame, picture)
        if steps_back and not (self._fetcher and self._fetcher.is_alive()):
            self._look_behind(frame, min(_LOOK_BEHIND, self._max_bytes // picture.nbytes // 3))
        return picture.image()

    def wait(self) -> None:
        """Block until the background thread has finished fetching frames."""
        if self._fetcher:
            self._fetcher.join()

    def _look_behind(self, frame: int, reach: int) -> None:
        behind = range(frame - 1, max(frame - reach, 0), -1)
        if missing := next((earlier for earlier in behind if earlier not in self), None):
            reader = self.footage.reopen()
            self._fetcher = threading.Thread(target=self._fetch, args=(reader, missing))
            self._fetcher.start()

    def _fetch(self, reader: Footage, frame: int) -> None:
        with reader, suppress(CrowdviewError):  # `read` meets the same error, and reports it.
            self._keep(frame, reader.picture(frame, self._keep))

    def _keep(self, frame: int, picture: DecodedFrame) -> None:
        with self._lock:
            if frame in self:
                return
            self._pictures[frame] = picture
            self.nbytes += picture.nbytes
            while self.nbytes > self._max_bytes or len(self._pictures) > _MAX_FRAMES:
                furthest = max(self._pictures, key=lambda kept: abs(kept - self._in_view))
                self.nbytes -= self._pictures.pop(furthest).nbytes
