"""Image files: reading and writing one, and footage with one for each frame."""

import copy
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.core.labels import FrameInfo
from crowdview.footage.base import DecodedFrame, Footage, OnDecoded, check_size, too_large
from crowdview.footage.pixels import Orientation, Samples, bit_depth, to_8_bits, usual_depth

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")

# Our own limit is lower than the one that Pillow warns about.
warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)

_DEPTH_PROBES = 5


def read_image(path: Path | str) -> Image:
    """Read an image as upright 8-bit BGR. Transparency is dropped."""
    return to_8_bits(read_samples(Path(path)))


def read_samples(path: Path) -> Samples:
    """Read an image as upright BGR, at the bit depth of the file."""
    with _opened(path) as file:
        orientation = _orientation(file)
        if file.mode.startswith(("I", "F")):
            samples = np.dstack([np.asarray(file)] * 3)
        elif _is_16_bit_colour(file):
            samples = _read_16_bit_colour(path)
        else:
            file.info.pop("transparency", None)
            colour = file if file.mode == "RGB" else file.convert("RGB")
            samples = cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR)
    return orientation.apply(samples)


def image_size(path: Path | str) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with _opened(Path(path)) as file:
        return _orientation(file).size(*file.size)


def write_image(path: Path | str, image: Image) -> None:
    """Write a BGR image, in the format that the file's suffix names."""
    path = Path(path)
    file_format = PIL.Image.registered_extensions().get(path.suffix.lower())
    if file_format not in _FORMATS:
        raise CrowdviewError(f"Cannot write an image named {path.name}. End it in .png or .jpg.")
    file = PIL.Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))
    with file_errors("write", path):
        file.save(path, file_format, **({"quality": 95} if file_format in ("JPEG", "WEBP") else {}))


@contextmanager
def _opened(path: Path) -> Iterator[PIL.Image.Image]:
    try:
        with PIL.Image.open(path, formats=_FORMATS) as file:
            check_size(path, *file.size)
            yield file
    except PIL.Image.DecompressionBombError as error:
        raise too_large(path) from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not an image"
        raise CrowdviewError(f"Cannot read {path}: {cause}.") from error


def _is_16_bit_colour(file: PIL.Image.Image) -> bool:
    """Pillow says so only in the *raw mode* of the parts that it has yet to decode."""
    return file.mode in ("RGB", "RGBA") and any(
        re.search(r"(RGB.?|LA);16[BLN]", str(arguments))
        for *_, arguments in getattr(file, "tile", ())
    )


def _read_16_bit_colour(path: Path) -> Samples:
    """Pillow would keep the high 8 bits alone."""
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    samples = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if samples is None:
        raise ValueError(path)
    return samples


def _orientation(file: PIL.Image.Image) -> Orientation:
    if file.format == "TIFF":  # Pillow and OpenCV turn these themselves.
        return Orientation()
    # PNG's own `getexif` would decode the pixels.
    return Orientation.from_exif(PIL.Image.Image.getexif(file).get(Tag.Orientation))


class ImageSequence(Footage):
    """Footage with one image file for each frame.

    A file that cannot be read becomes a black frame, so later frames keep their numbers.
    """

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

    def picture(self, frame: int, keep: OnDecoded | None = None) -> DecodedFrame:
        frame = self._checked(frame)
        try:
            samples = read_samples(self.files[frame - 1])
            image = to_8_bits(samples, self._depths.get(samples.dtype, 0))
        except CrowdviewError as error:
            self._report_damage(_left_black(error, frame))
            width, height = self._size(frame)
            image = np.zeros((height, width, 3), np.uint8)
        return DecodedFrame(image.copy, image.nbytes)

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
    """Read the first readable image and the last one.

    Returns the size, whether samples have more than 8 bits, and notes on unreadable files.
    """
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
