"""The check that no output replaces an input or becomes part of the footage."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import existing, real_path
from crowdview.footage.opening import IMAGE_SUFFIXES, VIDEO_SUFFIXES, folder_contents

_LABEL_AND_MODEL_SUFFIXES = frozenset(
    {".csv", ".json", ".odgt", ".txt", ".xml", ".crowdview", ".frames", ".ini", ".names", ".yaml"}
    | {".bin", ".mat", ".npz", ".onnx", ".safetensors"}
)
_PROJECT_COMPANIONS = ("-wal", "-shm", "-journal", "-lock")


@dataclass(frozen=True)
class OutputGuard:
    """Holds what a job reads, and refuses outputs that would harm it.

    Files are compared by identity, so links and letter case make no difference. The inputs are
    listed on the first check: make a new guard for each job.
    """

    footage: Sequence[Path | None] = ()
    """Videos, images, or folders of them."""
    inputs: Sequence[Path | None] = ()
    """Labels, projects, models, settings and zones: files, or folders of them."""

    def check(self, output: Path) -> None:
        """Raise `CrowdviewError` unless a file, or a folder of labels, may be written there."""
        status, target = existing(output), real_path(output)
        # A folder of labels may be the folder of their images.
        if status and _identity(output) in self._footage_files:
            raise CrowdviewError(f"{output} belongs to the footage. Choose another name.")
        if self._is_input(target) or (status and self._is_in_input_folder(output, target)):
            raise CrowdviewError(f"{output} is one of the inputs. Choose another name.")
        if not status and target.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
            for folder, (images, videos) in self._folders.items():
                if _changes_frames(target, folder, images, videos):
                    raise CrowdviewError(
                        f"{output} would become part of the footage in {folder}. "
                        "Choose another folder."
                    )

    def _is_input(self, target: Path) -> bool:
        owners = [
            Path(str(target)[: -len(ending)])
            for ending in _PROJECT_COMPANIONS
            if target.name.lower().endswith(ending)
        ]
        return any(_identity(path) in self._input_ids for path in (target, *owners))

    def _is_in_input_folder(self, output: Path, target: Path) -> bool:
        # By both names, since the files of a downloaded model are links out of its folder.
        return any(
            path.suffix.lower() in _LABEL_AND_MODEL_SUFFIXES
            and any(_identity(folder) in self._input_ids for folder in path.parents)
            for path in (target, real_path(output.parent) / output.name)
        )

    @cached_property
    def _input_ids(self) -> set[object]:
        return _identities(self.inputs)

    @cached_property
    def _folders(self) -> dict[Path, tuple[list[Path], list[Path]]]:
        """The images and videos of each folder. One of labels may hold their images."""
        contents = {}
        for path in filter(None, (*self.footage, *self.inputs)):
            # What cannot be listed is a file, or is reported when the job opens it.
            with suppress(OSError, CrowdviewError):
                if path.is_dir():
                    contents[path] = folder_contents(path)
        return contents

    @cached_property
    def _footage_files(self) -> set[object]:
        files = [path for path in self.footage if path not in self._folders]
        for folder, (images, videos) in self._folders.items():
            files += images if len(images) > len(videos) else videos
            files += [place / "seqinfo.ini" for place in (folder, real_path(folder).parent)]
        return _identities(files)


def _changes_frames(new: Path, folder: Path, images: list[Path], videos: list[Path]) -> bool:
    """Whether a new image or video would join the folder's frames, or outnumber them."""
    is_image, of_images = new.suffix.lower() in IMAGE_SUFFIXES, len(images) > len(videos)
    frames, place = images if of_images else videos, _identity(new.parent)
    if not frames:
        return False
    if is_image == of_images and place == _identity(frames[0].parent):
        return True
    if place not in _identities([folder, *(image.parent for image in images[:1])]):
        return False
    kind = IMAGE_SUFFIXES if is_image else VIDEO_SUFFIXES
    count = 1 + sum(file.suffix.lower() in kind for file in new.parent.iterdir())
    # Videos win a tie.
    return count >= len(frames) if of_images else count > len(frames)


def _identities(paths: Sequence[Path | None]) -> set[object]:
    return {_identity(path) for path in paths if path} - {None}


def _identity(path: Path) -> object:
    """Equal for two names of one file or folder. None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives on Windows number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(real_path(path))
