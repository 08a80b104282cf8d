"""Detect over many frames."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from crowdview.core.arrays import Image
from crowdview.core.parallel import ordered_map
from crowdview.decide.scene import Scene, thumbnail
from crowdview.footage import Footage
from crowdview.jobs.detect.job import Job
from crowdview.jobs.results import FrameResult
from crowdview.jobs.reuse.chunks import chunk_store
from crowdview.jobs.search.finder import Finder
from crowdview.jobs.search.scenes import Scenes
from crowdview.jobs.store import ScanStore
from crowdview.track.chunks import Chunks, ChunkTracker, TrackedChunk
from crowdview.track.sighting import Sighting

_GUESS_THRESHOLD = -0.6
"""With no size prior, the responses below it take most of the deciding, and add nobody sure."""

Reached = Callable[[int], object]
"""Told the frame that the work has come to, which is ahead of the final results."""


def _untold(_: int) -> None:
    pass


@dataclass(eq=False)
class Detection:
    """One finder at work on one footage, which it reads from the calling thread. Close it after."""

    footage: Footage
    finder: Finder
    workers: int | None = None
    reuse: bool = True
    """Whether to use and keep stored scans and chunks."""

    def __post_init__(self) -> None:
        self.store = ScanStore() if self.reuse else None
        self._chunk_store = chunk_store() if self.reuse else None
        self._probe_reader = self.footage.reopen()
        self._scenes: dict[int, Scenes] = {}

    def results(self, frames: range, reached: Reached = _untold) -> Iterator[FrameResult]:
        """The final result of each frame, in order. Close the iterator to cancel."""
        job = self.job(frames)
        yield from job.results(self.tracked(job, job.numbers, reached))

    def results_on(self, frames: Sequence[int]) -> Iterator[FrameResult]:
        """As `results`, for any sorted frames. Tracking takes the widest step that meets them."""
        if isinstance(frames, range):
            yield from self.results(frames)
            return
        if not self.finder.settings.method.uses_time:
            yield from self.each_alone(frames)
            return
        step = math.gcd(*(frame - frames[0] for frame in frames)) or 1
        job, wanted = self.job(range(frames[0], frames[-1] + 1, step)), set(frames)
        numbers = sorted(set(map(job.chunks.number, frames)))
        # Neighbouring chunks are made together, since they share their context.
        stretches = (
            list(g) for _, g in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
        )
        chunks = (c for s in stretches for c in self.tracked(job, range(s[0][1], s[-1][1] + 1)))
        yield from (result for result in job.results(chunks) if result.frame in wanted)

    def job(self, frames: range) -> Job:
        return Job(self.footage, self.finder, frames, self._chunk_store)

    def tracked(
        self, job: Job, numbers: range, reached: Reached = _untold
    ) -> Iterator[TrackedChunk]:
        """These chunks of the job, in order. The frames of a stored one are not even decoded."""
        while numbers:
            if chunk := job.stored.get(numbers[0]):
                reached(max(chunk.detections))
                yield chunk
                numbers = numbers[1:]
                continue
            missing = job.missing_from(numbers)
            for chunk in self._track(job.chunks, missing, reached):
                job.stored.put(chunk)
                yield chunk
            numbers = numbers[len(missing) :]

    def each_alone(self, frames: Iterable[int]) -> Iterator[FrameResult]:
        """With nothing known of other frames."""
        return self._each_with(self.finder, frames)

    def guesses(self, frames: Iterable[int]) -> Iterator[FrameResult]:
        """Quick first results for a method that tracks. They lack the weakest detections."""
        finder, settings = self.finder, self.finder.settings
        if settings.method.uses_parts and settings.constants.threshold < _GUESS_THRESHOLD:
            finder = Finder(settings.with_constants(threshold=_GUESS_THRESHOLD), finder.model)
        return self._each_with(finder, frames)

    def chunks(self) -> Chunks:
        return Chunks.of(self.footage.frame_count, self.footage.fps)

    def scene(self, frame: int, step: int = 1) -> Scene:
        if step not in self._scenes:
            self._scenes[step] = Scenes(
                self._probe_reader, self.finder, self.store, self.workers, step
            )
        return self._scenes[step].at(frame)

    def sightings(self, frames: Iterable[int], step: int = 1) -> Iterator[Sighting]:
        footage = self.footage
        work = ((f, footage.time(f), self.scene(f, step), footage.read(f)) for f in frames)
        return ordered_map(self._sight, work, self.workers)

    def close(self) -> None:
        self._probe_reader.close()
        for store in filter(None, (self.store, self._chunk_store)):
            store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _track(self, chunks: Chunks, numbers: range, reached: Reached) -> Iterator[TrackedChunk]:
        span = chunks.span(numbers[0], numbers[-1])
        if self.finder.settings.method.uses_time:
            tracker = ChunkTracker(chunks, self.finder.settings.constants, numbers)
            for sighting in self.sightings(span, span.step):
                reached(sighting.frame)
                yield from tracker.add(sighting)
            return
        found = {}
        for result in self.each_alone(span):
            reached(result.frame)
            number, found[result.frame] = chunks.number(result.frame), result.detections
            if result.frame == chunks.core(number)[-1]:
                yield TrackedChunk(number, found)
                found = {}

    def _each_with(self, finder: Finder, frames: Iterable[int]) -> Iterator[FrameResult]:
        def find(work: tuple[int, Image]) -> FrameResult:
            return FrameResult(work[0], finder.trace(work[1], store=self.store).detections)

        return ordered_map(find, ((f, self.footage.read(f)) for f in frames), self.workers)

    def _sight(self, work: tuple[int, float, Scene, Image]) -> Sighting:
        frame, time, scene, image = work
        small = thumbnail(image)
        trace = self.finder.trace(image, self.finder.context(scene, image, small), self.store)
        return Sighting.of(frame, time, trace, small)
