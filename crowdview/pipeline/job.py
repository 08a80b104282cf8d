"""Some frames of one footage to detect in, as chunks that can be made in any place and order."""

from collections.abc import Iterable, Iterator

from crowdview.core.detections import FrameResult
from crowdview.footage import Footage
from crowdview.pipeline.cache.chunks import StoredChunks
from crowdview.pipeline.cache.store import Store
from crowdview.pipeline.frame import FramePipeline
from crowdview.tracking.chunks import Chunks, TrackedChunk, TrackNumbering

_WORTHWHILE_FRAMES, _WORTHWHILE_SHARE = 1000, 0.1
"""Storing chunks means reading all of the footage once, which a glance at it would not repay."""


class Job:
    def __init__(
        self, footage: Footage, pipeline: FramePipeline, frames: range, store: Store | None
    ) -> None:
        self.footage, self.frames = footage, frames
        if pipeline.settings.method.tracks:
            self.chunks = Chunks.of(footage.frame_count, footage.fps, frames)
        else:
            self.chunks = Chunks.without_context(frames, footage.fps)
        self.numbers = self.chunks.covering(frames)
        if len(frames) < min(_WORTHWHILE_FRAMES, _WORTHWHILE_SHARE * footage.frame_count):
            store = None
        self.stored = StoredChunks(store, footage, pipeline, self.chunks)

    def results(self, chunks: Iterable[TrackedChunk]) -> Iterator[FrameResult]:
        """From each of the job's chunks, in order."""
        numbering = TrackNumbering(self.frames.step)
        for chunk in chunks:
            for frame, found in numbering.add(chunk).items():
                if frame in self.frames:
                    yield FrameResult(frame, found)

    def is_stored(self, frame: int) -> bool:
        return self.chunks.number(frame) in self.stored

    def missing_from(self, numbers: range) -> range:
        """The first of these chunks, and those after it up to one that is stored."""
        stop = next((number for number in numbers[1:] if number in self.stored), numbers.stop)
        return range(numbers.start, stop)
