"""Writing outputs safely, and finding the files that ship with crowdview."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdview.core.errors import CrowdviewError, file_errors


@contextmanager
def atomic_output(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same name, which becomes `path` if the block succeeds.

    Enter it before long work, so that an output that cannot be written fails at once.
    """
    with file_errors("write", path):
        if path.is_dir():
            raise CrowdviewError(f"{path} is a folder. Give the name of a file.")
        if path.exists() and not replace:
            raise CrowdviewError(f"{path} already exists. Choose another name, or use --force.")
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".crowdview-") as folder:
            scratch = Path(folder, path.name)
            yield scratch
            scratch.replace(target)


def make_folder(path: Path) -> None:
    with file_errors("make the folder", path):
        path.mkdir(parents=True, exist_ok=True)


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def bundled(*parts: str) -> Path:
    """A path under `models/` or `resources/`: inside the package in a wheel, else beside it."""
    package = Path(__file__).resolve().parents[1]
    root = package if (package / parts[0]).is_dir() else package.parent
    return root.joinpath(*parts)
