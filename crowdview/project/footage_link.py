"""Which footage a project belongs to, and finding it again."""

import hashlib
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from crowdview.core.errors import CrowdviewError, file_errors
from crowdview.project.database import Entries
from crowdview.project.files import FootageDiffers, FootageMissing
from crowdview.project.packing import to_bytes
from crowdview.project.store import ProjectStore

if TYPE_CHECKING:
    from crowdview.footage import Footage

_SAMPLES, _SAMPLE_BYTES = 8, 65_536


@dataclass(frozen=True)
class FootageLink:
    """Where a project's footage is, and its fingerprint."""

    path: str
    fingerprint: str
    relative: str | None = None
    """From the project's folder, for when the two are moved together."""

    @classmethod
    def of(cls, footage: "Footage") -> "FootageLink":
        return cls(str(footage.path.resolve()), fingerprint(footage))

    @classmethod
    def load(cls, store: ProjectStore) -> "FootageLink | None":
        with store.decoding():
            return cls(**store.json("footage")) if store.keys("footage") else None

    def entries(self) -> Entries:
        return {("footage", 0): to_bytes(asdict(self))}

    def seen_from(self, project: Path | None) -> "FootageLink":
        """A copy whose relative path starts at the folder of this project file."""
        # On Windows there is no relative path to another drive.
        with suppress(ValueError):
            if project:
                relative = Path(os.path.relpath(self.path, project.resolve().parent))
                return replace(self, relative=relative.as_posix())  # As every system reads it.
        return self

    def open(self, project: Path | None) -> "Footage":
        """Open the footage where it was, or else near the project."""
        from crowdview.footage import open_footage

        places = [Path(self.path)]
        if project:
            near = (self.relative, PureWindowsPath(self.path).name)  # It knows / and \.
            places += [project.resolve().parent / name for name in near if name]
        problem: CrowdviewError = FootageMissing(
            f"The project's footage is no longer at {self.path}. Say where it is now."
        )
        for place in filter(os.path.exists, places):
            try:
                footage = open_footage(place)
            except CrowdviewError as error:
                problem = FootageMissing(f"The project's footage does not open. {error}")
                continue
            try:
                self.check(footage)
                return footage
            except FootageDiffers as error:
                footage.close()
                problem = error
        raise problem

    def check(self, footage: "Footage") -> None:
        if fingerprint(footage) != self.fingerprint:
            raise FootageDiffers(
                f"{footage.path} differs from the footage that the project was made on "
                f"({self.path}), so its boxes may not fit.",
                footage.path,
            )


def fingerprint(footage: "Footage") -> str:
    """A quick hash of samples of the footage. It is the same under any name."""
    digest = hashlib.sha256()
    if footage.path.is_dir():
        count = footage.frame_count
        digest.update(str(count).encode())
        for frame in sorted({1, (count + 1) // 2, count}):
            digest.update(footage.read(frame).tobytes())
        return digest.hexdigest()
    with file_errors("read", footage.path), footage.path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        digest.update(str(size).encode())
        for sample in range(_SAMPLES):
            file.seek(max(size - _SAMPLE_BYTES, 0) * sample // (_SAMPLES - 1))
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()
