"""Keeping the frames near the one in view, so that stepping back is quick."""

from crowdview.core.arrays import Image
from crowdview.footage.base import Footage, Picture

DEFAULT_BYTES = 384 * 2**20
"""About 125 frames of 1080p video."""


class FrameCache:
    """Reads footage for a player. When it is full, the frames furthest from the view go first."""

    def __init__(self, footage: Footage, max_bytes: int = DEFAULT_BYTES) -> None:
        self.footage = footage
        self.nbytes = 0
        self._max_bytes = max_bytes
        self._pictures: dict[int, Picture] = {}
        self._in_view = 1

    def __contains__(self, frame: int) -> bool:
        return frame in self._pictures

    def read(self, frame: int) -> Image:
        self._in_view = frame
        picture = self._pictures.get(frame) or self.footage.picture(frame, self._keep)
        self._keep(frame, picture)
        return picture.image()

    def _keep(self, frame: int, picture: Picture) -> None:
        if frame in self._pictures:
            return
        self._pictures[frame] = picture
        self.nbytes += picture.nbytes
        while self.nbytes > self._max_bytes or len(self._pictures) > 1000:
            furthest = max(self._pictures, key=lambda kept: abs(kept - self._in_view))
            self.nbytes -= self._pictures.pop(furthest).nbytes
