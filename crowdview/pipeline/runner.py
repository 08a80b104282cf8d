"""Detect over many frames, in chunks that can be made in any place and order."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

from crowdview.analytics.geometry import ScoredBoxes
from crowdview.core.arrays import Image
from crowdview.core.detections import FrameResult
from crowdview.core.parallel import ordered_map
from crowdview.core.progress import Report
from crowdview.footage import Footage
from crowdview.footage.base import DecodedFrame
from crowdview.methods.scene import SceneModel, thumbnail
from crowdview.pipeline.cache import DiskCache, ScanCache
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.resume import ChunkCache, chunk_store
from crowdview.pipeline.scene_learner import SceneLearner
from crowdview.tracking.chunks import Chunks, ChunkTracker, TrackedChunk, TrackNumbering
from crowdview.tracking.observation import Observation

_WORTHWHILE_FRAMES, _WORTHWHILE_SHARE = 1000, 0.1
"""Storing chunks means reading all of the footage once, which a glance at it would not repay."""
_GUESS_THRESHOLD = -0.6
"""With no size prior, the responses below it take most of the deciding, and add nobody sure."""
Reached = Callable[[int], object]
"""Told the frame that the work has come to, which is ahead of the final results."""


class DetectionJob:
    """Some frames of one footage to detect in: their chunks, and those already stored."""

    def __init__(
        self, footage: Footage, pipeline: FramePipeline, frames: range, store: DiskCache | None
    ) -> None:
        self.footage, self.frames = footage, frames
        if pipeline.settings.method.tracks:
            self.chunks = Chunks.of(footage.frame_count, footage.fps, frames)
        else:
            self.chunks = Chunks.without_context(frames, footage.fps)
        self.numbers = self.chunks.covering(frames)
        if len(frames) < min(_WORTHWHILE_FRAMES, _WORTHWHILE_SHARE * footage.frame_count):
            store = None
        self.stored = ChunkCache(store, footage, pipeline, self.chunks)

    def results(self, chunks: Iterable[TrackedChunk]) -> Iterator[FrameResult]:
        """Number the tracks across the job's chunks, given in order, and yield each frame."""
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


def _untold(_: int) -> None:
    pass


@dataclass(eq=False)
class DetectionRunner:
    """Runs one pipeline on one footage, which it reads from the calling thread. Close it after."""

    footage: Footage
    pipeline: FramePipeline
    workers: int | None = None
    reuse: bool = True
    """Whether to use and keep stored scans and chunks."""

    def __post_init__(self) -> None:
        self.pipeline.detector.attach(self.footage)
        self.store = ScanCache() if self.reuse else None
        self._chunk_store = chunk_store() if self.reuse else None
        self._probe_reader = self.footage.reopen()
        self._scenes: dict[int, SceneLearner] = {}

    def results(self, frames: range, reached: Reached = _untold) -> Iterator[FrameResult]:
        """The final result of each frame, in order. Close the iterator to cancel."""
        job = self.job(frames)
        yield from job.results(self.tracked(job, job.numbers, reached))

    def results_on(self, frames: Sequence[int]) -> Iterator[FrameResult]:
        """As `results`, for any sorted frames. Tracking takes the widest step that meets them."""
        if isinstance(frames, range):
            yield from self.results(frames)
            return
        if not self.pipeline.settings.method.tracks:
            yield from self.untracked_results(frames)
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

    def job(self, frames: range) -> DetectionJob:
        return DetectionJob(self.footage, self.pipeline, frames, self._chunk_store)

    def tracked(
        self, job: DetectionJob, numbers: range, reached: Reached = _untold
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

    def untracked_results(self, frames: Iterable[int]) -> Iterator[FrameResult]:
        """Detect in each frame alone, with no scene model and no tracking."""
        return self._each_with(self.pipeline, frames)

    def provisional_results(self, frames: Iterable[int]) -> Iterator[FrameResult]:
        """Quick first results for a method that tracks. They lack the weakest detections."""
        pipeline, settings = self.pipeline, self.pipeline.settings
        if settings.constants.threshold < _GUESS_THRESHOLD:
            pipeline = FramePipeline(
                settings.with_constants(threshold=_GUESS_THRESHOLD), pipeline.detector
            )
        return self._each_with(pipeline, frames)

    def chunks(self) -> Chunks:
        return Chunks.of(self.footage.frame_count, self.footage.fps)

    def scene(self, frame: int, step: int = 1) -> SceneModel:
        """The background model and size prior for this frame. `step` is the stride of the run."""
        return self._learner(step).at(frame)

    def _learner(self, step: int) -> SceneLearner:
        if step not in self._scenes:
            self._scenes[step] = SceneLearner(
                self._probe_reader, self.pipeline, self.store, self.workers, step
            )
        return self._scenes[step]

    def observations(self, frames: Iterable[int], step: int = 1) -> Iterator[Observation]:
        """Detect in these frames, and yield each one's input for the tracker, in the same order."""
        footage, learner = self.footage, self._learner(step)
        skips = step == 1 and self.pipeline.skips_frames

        def work(frame: int) -> tuple[int, float, SceneModel, DecodedFrame | None]:
            scene = learner.at(frame)
            is_scanned = not (skips and (frame - 1) % scene.stride)
            picture = footage.picture(frame) if is_scanned or learner.wants(frame) else None
            if picture and learner.wants(frame):
                learner.offer(frame, picture)
            return frame, footage.time(frame), scene, picture if is_scanned else None

        return ordered_map(self._observe, map(work, frames), self.workers)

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
        if self.pipeline.settings.method.tracks:
            tracker = ChunkTracker(chunks, self.pipeline.settings.constants, numbers)
            for observation in self.observations(span, span.step):
                reached(observation.frame)
                yield from tracker.add(observation)
            return
        found = {}
        for result in self.untracked_results(span):
            reached(result.frame)
            number, found[result.frame] = chunks.number(result.frame), result.detections
            if result.frame == chunks.core(number)[-1]:
                yield TrackedChunk(number, found)
                found = {}

    def _each_with(self, pipeline: FramePipeline, frames: Iterable[int]) -> Iterator[FrameResult]:
        def find(work: tuple[int, Image]) -> FrameResult:
            return FrameResult(
                work[0], pipeline.trace(work[1], None, self.store, work[0]).detections
            )

        return ordered_map(find, ((f, self.footage.read(f)) for f in frames), self.workers)

    def _observe(self, work: tuple[int, float, SceneModel, DecodedFrame | None]) -> Observation:
        frame, time, scene, picture = work
        if picture is None:
            return Observation.skipped(frame, time, (self.footage.width, self.footage.height))
        image = picture.image()
        small = thumbnail(image)
        context = self.pipeline.context(scene, image, small)
        trace = self.pipeline.trace(image, context, self.store, frame)
        return Observation.of(frame, time, trace, image, small)


def reported_results(
    detection: DetectionRunner, frames: range, stage: str, report: Report
) -> Iterator[FrameResult]:
    """`DetectionRunner.results`, after a warm-up, with progress reported under `stage`."""
    detection.pipeline.warm_up(
        lambda: report("Compiling the detector, on this first run only", 0, 1)
    )
    report(stage, 0, len(frames))
    return detection.results(
        frames, lambda frame: report(stage, bisect_right(frames, frame), len(frames))
    )


def find_boxes(
    footage: Footage, frames: range, pipeline: FramePipeline, report: Report
) -> ScoredBoxes:
    """Detect in these frames, and keep only the columns that counting and pixelation need."""
    with DetectionRunner(footage, pipeline) as detection:
        results = reported_results(detection, frames, f"Finding people in {footage.name}", report)
        return ScoredBoxes.concatenate([ScoredBoxes.of(result.table()) for result in results])
