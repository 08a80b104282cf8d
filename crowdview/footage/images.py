"""Reading and writing one image file."""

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
from crowdview.footage.orientation import Orientation

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM")

# Our own limit is lower than the one that Pillow warns about.
warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)


def read_image(path: Path) -> Image:
    """Upright, with 8 bits a channel. Transparency is dropped."""
    with _opened(path) as file:
        orientation = _orientation(file)
        if file.mode.startswith("I"):
            grey = (np.asarray(file).clip(0, 65535) >> 8).astype(np.uint8)
            image = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
        else:
            file.info.pop("transparency", None)
            colour = file if file.mode == "RGB" else file.convert("RGB")
            image = cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR)
    return orientation.apply(np.asarray(image, np.uint8))


def image_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with _opened(path) as file:
        return _orientation(file).size(*file.size)


def write_image(path: Path, image: Image) -> None:
    """The name's ending chooses the format."""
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


def _orientation(file: PIL.Image.Image) -> Orientation:
    if file.format == "TIFF":  # Pillow turns these itself.
        return Orientation()
    # PNG's own `getexif` would decode the pixels.
    return Orientation.from_exif(PIL.Image.Image.getexif(file).get(Tag.Orientation))
