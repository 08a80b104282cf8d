"""What must be unchanged for a stored result, or another machine's, to stand for a new one."""

import hashlib
from contextlib import closing, suppress
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import file_digest
from crowdview.footage import Footage
from crowdview.pipeline.cache.store import Store
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import recipe_key, recipe_of

_HEAD_BYTES = 65_536
_MAX_STORE_BYTES = 100_000_000


def digest_of(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


def work_key(pipeline: FramePipeline, footage: bytes = b"") -> bytes:
    """A hash of the recipe for this pipeline on the footage with this `content_digest`."""
    return digest_of(
        recipe_key(recipe_of(pipeline.settings, footage.hex(), pipeline.detector.digest))
    )


def footage_identity(footage: Footage) -> bytes:
    """`content_digest`, read again only if the files show a sign of having been written."""
    signs = outward_signs(footage)
    with closing(Store("digests", _MAX_STORE_BYTES)) as known:
        if (identity := known.get(signs)) is None:
            identity = content_digest(footage)
            known.put(signs, identity)
    return identity


def content_digest(footage: Footage) -> bytes:
    """From every byte."""
    return digest_of(footage.frame_count, footage.fps, *map(_content, footage.files))


def outward_signs(footage: Footage) -> bytes:
    """Quick. It is equal only for the very same files, unwritten since: not for a copy."""
    head = b""
    # A recorder with a stopped clock fills files of one size, on a disk that keeps no ctime.
    with suppress(OSError), footage.files[0].open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return digest_of(footage.frame_count, footage.fps, head, *map(stamp, footage.files))


def stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _content(path: Path) -> bytes | None:
    try:
        return file_digest(path)
    except (PermissionError, FileNotFoundError):
        return None  # In a folder, footage goes on without it.
    except OSError as error:
        raise CrowdviewError(f"Cannot read {path}: {error.strerror}.") from error
