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
        size, damaged = _check_ends(files)
        super().__init__(path, size)
        self.files = files
        self._fps = fps
        self._notes += [*notes, *damaged]

    @property
    def frame_count(self) -> int:
        return len(self.files)

    @property
    def fps(self) -> float:
        return self._fps

    def picture(self, frame: int, keep: Keep | None = None) -> Picture:
        self._check(frame)
        try:
            image = read_image(self.files[frame - 1])
        except CrowdviewError as error:
            self._report_damage(_left_black(error, frame))
            width, height = self._size(frame)
            image = np.zeros((height, width, 3), np.uint8)
        return Picture(image.copy, image.nbytes)

    def time(self, frame: int) -> float:
        self._check(frame)
        return (frame - 1) / self._fps

    def frame_info(self, frame: int) -> FrameInfo:
        self._check(frame)
        return FrameInfo(self.files[frame - 1].name, self._size(frame))

    def reopen(self) -> Self:
        return copy.copy(self)

    def close(self) -> None:
        """No file stays open between reads."""

    def _size(self, frame: int) -> tuple[int, int]:
        try:
            return image_size(self.files[frame - 1])
        except CrowdviewError:
            return self.width, self.height


def _check_ends(files: Sequence[Path]) -> tuple[tuple[int, int], list[str]]:
    """The first readable image's size, and notes on those before it and on the last one."""
    errors: dict[int, CrowdviewError] = {}
    for frame, file in enumerate(files, 1):
        try:
            height, width = read_image(file).shape[:2]
            break
        except CrowdviewError as error:
            errors[frame] = error
    else:
        raise errors[1]
    try:
        read_image(files[-1])
    except CrowdviewError as error:
        errors[len(files)] = error
    return (width, height), [_left_black(error, frame) for frame, error in errors.items()]


def _left_black(error: CrowdviewError, frame: int) -> str:
    return f"{error} Frame {frame} is left black."
