"""What lets detection resume: hashes of footage, cached chunks, and receipts for outputs."""

import hashlib
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import file_digest
from crowdview.footage import Footage
from crowdview.pipeline.cache import DiskCache
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import recipe_key, recipe_of
from crowdview.project.packing import join, pack_columns, split, unpack_columns
from crowdview.tracking.chunks import Chunks, TrackedChunk

_HEAD_BYTES = 65_536
_MAX_DIGEST_BYTES = 100_000_000
_MAX_CHUNK_BYTES = 4_000_000_000
"""An hour of a crowd takes about 2.5 GB."""
_MAX_RECEIPT_BYTES = 200_000_000


def digest_of(*parts: object) -> bytes:
    """The SHA-256 hash of values whose `repr` is exact and stable."""
    return hashlib.sha256(repr(parts).encode()).digest()


def work_key(pipeline: FramePipeline, footage: bytes = b"") -> bytes:
    """A hash of the recipe for this pipeline on the footage with this `content_digest`."""
    return digest_of(
        recipe_key(recipe_of(pipeline.settings, footage.hex(), pipeline.detector.digest))
    )


def cached_content_digest(footage: Footage) -> bytes:
    """`content_digest`, computed again only if the `status_digest` has changed."""
    signs = status_digest(footage)
    with closing(DiskCache("digests", _MAX_DIGEST_BYTES)) as known:
        if (identity := known.get(signs)) is None:
            identity = content_digest(footage)
            known.put(signs, identity)
    return identity


def content_digest(footage: Footage) -> bytes:
    """A hash of every byte of the footage, with its frame count and rate."""
    return digest_of(footage.frame_count, footage.fps, *map(_content, footage.files))


def status_digest(footage: Footage) -> bytes:
    """A quick hash of the files' inodes, sizes, times and first bytes. A copy has another."""
    head = b""
    # A recorder with a stopped clock fills files of one size, on a disk that keeps no ctime.
    with suppress(OSError), footage.files[0].open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return digest_of(footage.frame_count, footage.fps, head, *map(file_status, footage.files))


def file_status(path: Path) -> tuple[int, ...] | None:
    """A file's inode, size and times, which change when it is written. None if unreadable."""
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


def chunk_store() -> DiskCache:
    """Open the user's cache of tracked chunks."""
    return DiskCache("chunks", _MAX_CHUNK_BYTES)


class ChunkCache:
    """The stored chunks of one pipeline on one footage. With no store, it keeps none."""

    def __init__(
        self, store: DiskCache | None, footage: Footage, pipeline: FramePipeline, chunks: Chunks
    ) -> None:
        self._store, self._chunks = store, chunks
        # The file that a recorder may still be writing. A folder changes with any file beside it.
        self._path = footage.files[-1]
        self._stamp = file_status(self._path)
        self._family = work_key(pipeline, cached_content_digest(footage)) if store else b""

    def __contains__(self, number: int) -> bool:
        return self._store is not None and self._key(number) in self._store

    def get(self, number: int) -> TrackedChunk | None:
        packed = self._store.get(self._key(number)) if self._store else None
        return unpack_chunk(packed, number) if packed else None

    def put(self, chunk: TrackedChunk) -> None:
        if self._store and file_status(self._path) == self._stamp:
            self._store.put(self._key(chunk.number), pack_chunk(chunk), self._family)

    def _key(self, number: int) -> bytes:
        return self._family + digest_of(self._chunks.core(number), self._chunks.span(number))


def pack_chunk(chunk: TrackedChunk) -> bytes:
    """Serialise a chunk, without its number, for the cache or the network."""
    tables = list(chunk.detections.values())
    frames = {"frame": np.array(list(chunk.detections)), "count": np.array(list(map(len, tables)))}
    parts = frames, Detections.concatenate(tables).columns(), {"links": chunk.links}
    return join(*(half for part in parts for half in pack_columns(part)))


def unpack_chunk(packed: bytes, number: int) -> TrackedChunk:
    halves = split(packed)
    frames, columns, seam = map(unpack_columns, halves[::2], halves[1::2])
    found, edges = Detections.build(**columns), pairwise([0, *np.cumsum(frames["count"])])
    tables = (found.take(slice(*edge)) for edge in edges)
    detections = dict(zip(frames["frame"].tolist(), tables, strict=True))
    return TrackedChunk(number, detections, seam["links"])


class Receipt:
    """The record that an output file was made from this footage, recipe, frames and cut-off.

    It goes by content alone, so footage and outputs may be moved, but not edited.
    """

    def __init__(
        self, footage: Footage, pipeline: FramePipeline, frames: range, cutoff: float | None
    ) -> None:
        self._footage, self._footage_identity = footage, cached_content_digest(footage)
        self._key = digest_of(work_key(pipeline, self._footage_identity), frames, cutoff)

    def is_for(self, output: Path) -> bool:
        """Whether this file is what the work would write."""
        with _receipts() as store:
            written = store.get(self._key)
        try:
            return written is not None and written == file_digest(output)
        except OSError:
            return False

    def sign(self, output: Path) -> None:
        """Record this file as the result, unless the footage changed during the work."""
        if cached_content_digest(self._footage) == self._footage_identity:
            with _receipts() as store:
                store.put(self._key, file_digest(output))


def _receipts() -> closing[DiskCache]:
    return closing(DiskCache("receipts", _MAX_RECEIPT_BYTES))
