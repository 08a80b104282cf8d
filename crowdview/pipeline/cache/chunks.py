"""Finished chunks on disk, for resuming and for joining tracks without detecting again."""

from itertools import pairwise

import numpy as np

from crowdview.core.detections import Detections
from crowdview.footage import Footage
from crowdview.pipeline.cache.identity import digest_of, footage_identity, stamp, work_key
from crowdview.pipeline.cache.store import Store
from crowdview.pipeline.frame import FramePipeline
from crowdview.project.packing import join, pack_columns, split, unpack_columns
from crowdview.tracking.chunks import Chunks, TrackedChunk

MAX_BYTES = 4_000_000_000
"""An hour of a crowd takes about 2.5 GB."""


def chunk_store() -> Store:
    return Store("chunks", MAX_BYTES)


class StoredChunks:
    """Those of one finder on one footage. With no store, it has none and keeps none."""

    def __init__(
        self, store: Store | None, footage: Footage, pipeline: FramePipeline, chunks: Chunks
    ) -> None:
        self._store, self._chunks = store, chunks
        # The file that a recorder may still be writing. A folder changes with any file beside it.
        self._path = footage.files[-1]
        self._stamp = stamp(self._path)
        self._family = work_key(pipeline, footage_identity(footage)) if store else b""

    def __contains__(self, number: int) -> bool:
        return self._store is not None and self._key(number) in self._store

    def get(self, number: int) -> TrackedChunk | None:
        packed = self._store.get(self._key(number)) if self._store else None
        return unpack_chunk(packed, number) if packed else None

    def put(self, chunk: TrackedChunk) -> None:
        if self._store and stamp(self._path) == self._stamp:
            self._store.put(self._key(chunk.number), pack_chunk(chunk), self._family)

    def _key(self, number: int) -> bytes:
        return self._family + digest_of(self._chunks.core(number), self._chunks.span(number))


def pack_chunk(chunk: TrackedChunk) -> bytes:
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
