"""Footage with one image file for each frame."""

import copy
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo
from crowdview.footage.base import Footage, Keep, Picture
from crowdview.footage.depth import bit_depth, to_8_bits, usual_depth
from crowdview.footage.images import image_size, read_samples

_DEPTH_PROBES = 5


class ImageSequence(Footage):
    """A file that cannot be read keeps its place as a black frame, so later ones keep theirs."""

    def __init__(
        self, path: Path, files: Sequence[Path], fps: float, notes: Sequence[str] = ()
    ) -> None:
        size, is_deep, damaged = _check_ends(files)
        super().__init__(path, size)
        self.files = files
        self._fps = fps
        self._notes += [*notes, *damaged]
        self._depths = self._find_depths() if is_deep else {}

    @property
    def frame_count(self) -> int:
        return len(self.files)

    @property
    def fps(self) -> float:
        return self._fps

    def picture(self, frame: int, keep: Keep | None = None) -> Picture:
        frame = self._checked(frame)
        try:
            samples = read_samples(self.files[frame - 1])
            image = to_8_bits(samples, self._depths.get(samples.dtype, 0))
        except CrowdviewError as error:
            self._report_damage(_left_black(error, frame))
            width, height = self._size(frame)
            image = np.zeros((height, width, 3), np.uint8)
        return Picture(image.copy, image.nbytes)

    def time(self, frame: int) -> float:
        frame = self._checked(frame)
        return (frame - 1) / self._fps

    def frame_info(self, frame: int) -> FrameInfo:
        frame = self._checked(frame)
        return FrameInfo(self.files[frame - 1].name, self._size(frame))

    def reopen(self) -> Self:
        return copy.copy(self)

    def close(self) -> None:
        """No file stays open between reads."""

    def _find_depths(self) -> dict[np.dtype[Any], int]:
        """One bit depth for each type of sample, so that a dark frame stays dark."""
        depths: dict[np.dtype[Any], int] = {}
        for place in np.unique(np.linspace(0, len(self.files) - 1, _DEPTH_PROBES, dtype=int)):
            with suppress(CrowdviewError):  # It is reported when it is read.
                samples = read_samples(self.files[place])
                depths[samples.dtype] = max(bit_depth(samples), depths.get(samples.dtype, 0))
        self._notes += [
            f"{self.path} holds no values above {2**depth - 1:,}, as far as it was sampled, "
            f"so it is shown as {depth}-bit."
            for kind, depth in depths.items()
            if depth != usual_depth(kind)
        ]
        return depths

    def _size(self, frame: int) -> tuple[int, int]:
        try:
            return image_size(self.files[frame - 1])
        except CrowdviewError:
            return self.width, self.height


def _check_ends(files: Sequence[Path]) -> tuple[tuple[int, int], bool, list[str]]:
    """The first readable image's size, whether it has more than 8 bits a sample, and notes on
    the images before it and on the last one."""
    errors: dict[int, CrowdviewError] = {}
    for frame, file in enumerate(files, 1):
        try:
            first = read_samples(file)
            break
        except CrowdviewError as error:
            errors[frame] = error
    else:
        raise errors[1]
    try:
        read_samples(files[-1])
    except CrowdviewError as error:
        errors[len(files)] = error
    notes = [_left_black(error, frame) for frame, error in errors.items()]
    return (first.shape[1], first.shape[0]), first.itemsize > 1, notes


def _left_black(error: CrowdviewError, frame: int) -> str:
    return f"{error} Frame {frame} is left black."
