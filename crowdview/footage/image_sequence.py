"""Footage with one image file for each frame."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo
from crowdview.footage.base import Footage, Keep, Picture
from crowdview.footage.images import image_size, read_image


class ImageSequence(Footage):
    """A file that cannot be read keeps its place as a black frame, so later ones keep theirs."""

    def __init__(
        self, path: Path, files: Sequence[Path], fps: float, notes: Sequence[str] = ()
    ) -> None:
        super().__init__(path, _first_size(files))
        self._files = files
        self._fps = fps
        self._notes += notes

    @property
    def frame_count(self) -> int:
        return len(self._files)

    @property
    def fps(self) -> float:
        return self._fps

    def picture(self, frame: int, keep: Keep | None = None) -> Picture:
        self._check(frame)
        try:
            image = read_image(self._files[frame - 1])
        except CrowdviewError as error:
            self._report_damage(f"{error} Frame {frame} is left black.")
            width, height = self._size(frame)
            image = np.zeros((height, width, 3), np.uint8)
        return Picture(image.copy, image.nbytes)

    def time(self, frame: int) -> float:
        self._check(frame)
        return (frame - 1) / self._fps

    def frame_info(self, frame: int) -> FrameInfo:
        self._check(frame)
        return FrameInfo(self._files[frame - 1].name, self._size(frame))

    def reopen(self) -> Self:
        return copy.copy(self)

    def close(self) -> None:
        """No file stays open between reads."""

    def _size(self, frame: int) -> tuple[int, int]:
        try:
            return image_size(self._files[frame - 1])
        except CrowdviewError:
            return self.width, self.height


def _first_size(files: Sequence[Path]) -> tuple[int, int]:
    """The size of the first image that can be read."""
    errors = []
    for file in files:
        try:
            height, width = read_image(file).shape[:2]
        except CrowdviewError as error:
            errors.append(error)
        else:
            return width, height
    raise errors[0]
