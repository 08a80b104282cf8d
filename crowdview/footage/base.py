"""The interface that every kind of footage implements."""

import logging
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo

DEFAULT_FPS = 25.0
MIN_FPS, MAX_FPS = 0.001, 100_000.0
MAX_SIDE = 32_768
MAX_PIXELS = 80_000_000


@dataclass(frozen=True)
class DecodedFrame:
    """A decoded frame in its compact form. Each call of `image` gives a new array."""

    image: Callable[[], Image]
    nbytes: int


OnDecoded = Callable[[int, DecodedFrame], None]
"""Receives a frame's number and picture."""


class Footage(ABC):
    """Frames counted from 1, the same in any order of access. One thread at a time may read.

    `width`, `height` and `read(1)` answer at once. For a long video the first use of anything
    else may wait for one pass over the file.
    """

    def __init__(self, path: Path, size: tuple[int, int]) -> None:
        self.path = path
        self.name = path.resolve().name if path.is_dir() else path.name
        self.width, self.height = size
        self.files: Sequence[Path] = [path]
        """Those that the frames come from."""
        self.truth_path: Path | None = None
        self._notes: list[str] = []

    @property
    @abstractmethod
    def frame_count(self) -> int: ...

    @property
    @abstractmethod
    def fps(self) -> float: ...

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings in plain words. Damage that only decoding reveals is added when it is met."""
        return tuple(self._notes)

    def read(self, frame: int) -> Image:
        """The frame, upright and with square pixels, as an array that the caller owns."""
        return self.picture(frame).image()

    @abstractmethod
    def picture(self, frame: int, keep: OnDecoded | None = None) -> DecodedFrame:
        """Decode a frame, and hand to `keep` any others that are decoded on the way."""

    @abstractmethod
    def time(self, frame: int) -> float:
        """Seconds from the first frame."""

    def times(self) -> Floats:
        """The time of every frame, in seconds from the first."""
        return np.array([self.time(frame + 1) for frame in range(self.frame_count)])

    @abstractmethod
    def frame_info(self, frame: int) -> FrameInfo:
        """The frame's size and, for an image, its file's name. No pixels are decoded."""

    @abstractmethod
    def reopen(self) -> Self:
        """Open an independent reader for another thread. It shares the index and the notes."""

    @abstractmethod
    def close(self) -> None:
        """Release the files and decoders."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, frame: int) -> int:
        """Check that the frame exists. Returns a Python int, since NumPy's small ones overflow."""
        frame = operator.index(frame)
        if frame != 1 and not 1 <= frame <= self.frame_count:
            raise CrowdviewError(
                f"{self.path} has no frame {frame}: its frames are 1 to {self.frame_count}."
            )
        return frame

    def _report_damage(self, note: str) -> None:
        """Add a note, and log it too, since the caller may have read the notes already."""
        if note not in self._notes:
            self._notes.append(note)
            logging.getLogger(__name__).warning(note)


def check_size(path: Path, width: int, height: int) -> None:
    """Raise an error if a frame of this size is past the limits."""
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise too_large(path)


def too_large(path: Path) -> CrowdviewError:
    return CrowdviewError(
        f"{path} is too large: a frame may have {MAX_PIXELS // 10**6} megapixels and "
        f"{MAX_SIDE:,} pixels a side. Scale it down first."
    )
