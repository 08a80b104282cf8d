"""Reading and writing one image file."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base as Tag

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.footage.base import check_size, too_large
from crowdview.footage.depth import Samples, to_8_bits
from crowdview.footage.orientation import Orientation

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")

# Our own limit is lower than the one that Pillow warns about.
warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)


def read_image(path: Path | str) -> Image:
    """Upright, with 8 bits a channel. Transparency is dropped."""
    return to_8_bits(read_samples(Path(path)))


def read_samples(path: Path) -> Samples:
    """`read_image`, at the depth of the file."""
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
    """The name's ending chooses the format."""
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
