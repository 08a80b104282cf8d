"""Working out what kind of footage a path holds."""

import configparser
import re
import stat
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.footage.base import DEFAULT_FPS, MAX_FPS, MIN_FPS, Footage

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
VIDEO_SUFFIXES = frozenset(
    {".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts"}
    | {".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"}
    | {".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
)
"""Used to pick the videos in a folder. A single file is recognised by its content."""

_IMAGE_SUBFOLDERS = ("img1", "images", "JPEGImages")


def open_footage(path: Path | str) -> Footage:
    """Open a video, an image, or a folder of images or of consecutive videos."""
    path = Path(path)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            return _open_folder(path)
    except FileNotFoundError as error:
        raise CrowdviewError(f"{path} does not exist. Give a video or a folder.") from error
    except OSError as error:
        raise CrowdviewError(f"Cannot read {path}: {error.strerror}.") from error
    if not stat.S_ISREG(status.st_mode):
        raise CrowdviewError(f"{path} is a pipe or a device. Record it to a file first.")
    if status.st_size == 0:
        raise CrowdviewError(f"{path} is empty. Copy or export it again.")
    if path.suffix.lower() in IMAGE_SUFFIXES:
        from crowdview.footage.images import ImageSequence

        return ImageSequence(path, [path], DEFAULT_FPS)
    from crowdview.footage.video import Video

    return Video(path)


def natural_key(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `2.jpg` before `10.jpg`, whatever the letter case."""
    pieces = re.split(r"([0-9]+)", name.casefold())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)], name


def folder_contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """List a folder's images, which may lie in a subfolder, and its videos, in order."""
    image_folder, _ = _sequence_info(_root(folder))
    places = [folder, *(folder / name for name in (image_folder, *_IMAGE_SUBFOLDERS))]
    images = max((_files(place, IMAGE_SUFFIXES) for place in places if place.is_dir()), key=len)
    return images, _files(folder, VIDEO_SUFFIXES)


def _root(folder: Path) -> Path:
    """A MOTChallenge folder may be opened at the top, or at its images."""
    return folder.resolve().parent if folder.resolve().name == "img1" else folder


def _open_folder(folder: Path) -> Footage:
    from crowdview.footage.images import ImageSequence
    from crowdview.footage.video import Recording

    root = _root(folder)
    _, fps = _sequence_info(root)
    images, videos = folder_contents(folder)
    footage: Footage
    if len(images) > len(videos):
        footage = ImageSequence(folder, images, fps, _left_out(folder, videos, "videos"))
    elif videos:
        footage = Recording(folder, videos, _left_out(folder, images, "images"))
    else:
        raise CrowdviewError(f"{folder} holds no images or videos. Open the folder that does.")
    if (root / "gt" / "gt.txt").is_file():
        footage.truth_path = root / "gt" / "gt.txt"
    return footage


def _files(folder: Path, suffixes: frozenset[str]) -> list[Path]:
    files = [
        file
        for file in folder.iterdir()
        if file.suffix.lower() in suffixes and not file.name.startswith(".") and file.is_file()
    ]
    return sorted(files, key=lambda file: natural_key(file.name))


def _left_out(folder: Path, files: list[Path], kind: str) -> list[str]:
    if not files:
        return []
    return [f"{folder} also holds {kind}, such as {files[0].name}. They are left out."]


def _sequence_info(folder: Path) -> tuple[str, float]:
    """The name of the image folder and the frame rate, from MOTChallenge's `seqinfo.ini`."""
    path = folder / "seqinfo.ini"
    info = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        if path.is_file():
            info.read_string(path.read_text("utf-8-sig", errors="replace"))
        fps = info.getfloat("Sequence", "frameRate", fallback=DEFAULT_FPS)
        if not MIN_FPS <= fps <= MAX_FPS:
            raise ValueError(fps)
    except (configparser.Error, ValueError) as error:
        raise CrowdviewError(
            f"Cannot read the frame rate in {path}. Write it as frameRate=25 under [Sequence]."
        ) from error
    name = Path(info.get("Sequence", "imDir", fallback="img1")).name
    return (name if name != ".." else "img1"), fps
