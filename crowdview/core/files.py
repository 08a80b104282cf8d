"""Writing outputs safely, and finding the files that ship with crowdview."""

import hashlib
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crowdview.core.errors import CrowdviewError, already_exists, file_errors


@contextmanager
def atomic_output(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same name, which becomes `path` if the block succeeds.

    Enter it before long work, so that an output that cannot be written fails at once.
    A link is written through, and a file that is replaced keeps its permissions.
    """
    with file_errors("write", path):
        if status := existing(path):
            if stat.S_ISDIR(status.st_mode):
                raise CrowdviewError(f"{path} is a folder. Give the name of a file.")
            if not stat.S_ISREG(status.st_mode):
                raise CrowdviewError(f"{path} is a pipe or a device. Give the name of a file.")
            if not replace:
                raise already_exists(path)
        target = real_path(path)
        with scratch_folder(target.parent) as folder:
            scratch = folder / path.name
            yield scratch
            _flush(scratch, os.O_RDWR)
            copy_permissions(target, scratch)
            scratch.replace(target)
        # Makes the new name durable. Windows cannot open a folder, and has no need to.
        with suppress(OSError):
            _flush(target.parent, os.O_RDONLY)


def existing(output: Path) -> os.stat_result | None:
    """The status of what is at an output's path, or None. Raises for a loop of links."""
    with file_errors("write", output):
        try:
            return output.stat()
        except FileNotFoundError:
            return None


def real_path(path: Path) -> Path:
    """As `Path.resolve`, which before Python 3.13 raises `RuntimeError` for a loop of links."""
    return Path(os.path.realpath(path))


def hidden_folder(parent: Path, prefix: str = ".crowdview-") -> Path:
    """Make a folder with a new name, whose files get the permissions of those in `parent`.

    Not `mkdtemp`: on Windows its owner-only ACL stays on files that are moved out, and it retries
    without end where writing is forbidden.
    """
    folder = parent / f"{prefix}{secrets.token_hex(6)}"
    folder.mkdir(0o777 if os.name == "nt" else 0o700)
    return folder


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a `hidden_folder`, and remove it afterwards with its contents."""
    folder = hidden_folder(parent)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def copy_permissions(old: Path, new: Path) -> None:
    """Give `new` the owner, group, mode and Linux ACL of `old`, if it exists.

    On Windows `new` keeps the ACL that it inherits from its folder.
    """
    if sys.platform != "win32" and (status := existing(old)):
        # Only root can give a file away, and FAT and some shares have no permissions.
        with suppress(OSError):
            os.chown(new, -1, status.st_gid)
        with suppress(OSError):
            shutil.copystat(old, new)
        with suppress(OSError):
            os.utime(new)
            os.chown(new, status.st_uid, -1)


def _flush(path: Path, access: int) -> None:
    """Wait until the file or folder is on the disk."""
    descriptor = os.open(path, access)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":
            import fcntl

            # There `fsync` stops at the drive's cache. Network shares offer no more.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def make_folder(path: Path) -> None:
    """Make a folder and its parents, unless it exists."""
    with file_errors("make the folder", path):
        path.mkdir(parents=True, exist_ok=True)


def file_digest(path: Path) -> bytes:
    """The SHA-256 hash of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def bundled(*parts: str) -> Path:
    """A path under `models/` or `resources/`: inside the package in a wheel, else beside it."""
    package = Path(__file__).resolve().parents[1]
    root = package if (package / parts[0]).is_dir() else package.parent
    return root.joinpath(*parts)
