"""Some frames of one footage to detect in, as chunks that can be made in any place and order."""

from collections.abc import Iterable, Iterator

from crowdview.footage import Footage
from crowdview.jobs.results import FrameResult
from crowdview.jobs.reuse.chunks import StoredChunks
from crowdview.jobs.search.finder import Finder
from crowdview.jobs.store import Store
from crowdview.track.chunks import Chunks, TrackedChunk
from crowdview.track.numbering import Numbering

_WORTHWHILE_FRAMES, _WORTHWHILE_SHARE = 1000, 0.1
"""Storing chunks means reading all of the footage once, which a glance at it would not repay."""


class Job:
    def __init__(
        self, footage: Footage, finder: Finder, frames: range, store: Store | None
    ) -> None:
        self.footage, self.frames = footage, frames
        if finder.settings.method.uses_time:
            self.chunks = Chunks.of(footage.frame_count, footage.fps, frames)
        else:
            self.chunks = Chunks.without_context(frames, footage.fps)
        self.numbers = self.chunks.covering(frames)
        if len(frames) < min(_WORTHWHILE_FRAMES, _WORTHWHILE_SHARE * footage.frame_count):
            store = None
        self.stored = StoredChunks(store, footage, finder, self.chunks)

    def results(self, chunks: Iterable[TrackedChunk]) -> Iterator[FrameResult]:
        """From each of the job's chunks, in order."""
        numbering = Numbering(self.frames.step)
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
