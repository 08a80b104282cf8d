"""Detect over many frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from crowdview.core.arrays import Image
from crowdview.core.parallel import ordered_map
from crowdview.decide.scene import Scene, thumbnail
from crowdview.footage import Footage
from crowdview.jobs.finder import Finder
from crowdview.jobs.results import FrameResult
from crowdview.jobs.scenes import Scenes
from crowdview.jobs.store import ScanStore
from crowdview.track.chunks import Chunks, ChunkTracker
from crowdview.track.sighting import Sighting


@dataclass(eq=False)
class Detection:
    """One finder at work on one footage, which it reads from the calling thread. Close it after."""

    footage: Footage
    finder: Finder
    workers: int | None = None
    reuse: bool = True
    """Whether to use and keep stored scans."""

    def __post_init__(self) -> None:
        self.store = ScanStore() if self.reuse else None
        self._probe_reader = self.footage.reopen()
        self._scenes: dict[int, Scenes] = {}

    def results(self, frames: range) -> Iterator[FrameResult]:
        """The final result of each frame, in order. Close the iterator to cancel."""
        if not self.finder.settings.method.uses_time:
            yield from self.each_alone(frames)
            return
        chunks = self.chunks(frames)
        tracker = ChunkTracker(chunks, self.finder.settings.constants)
        needed = chunks.span(chunks.number(frames[0]), chunks.number(frames[-1]))
        for sighting in self.sightings(needed, frames.step):
            final = tracker.add(sighting)
            yield from (
                FrameResult(frame, found) for frame, found in final.items() if frame in frames
            )

    def as_they_come(self, frames: Iterable[int]) -> Iterator[FrameResult]:
        """For frames in any order, drawn only a little ahead. A method that tracks gives each a
        provisional result, and another once the frames around it are in."""
        if not self.finder.settings.method.uses_time:
            yield from self.each_alone(frames)
            return
        tracker = ChunkTracker(self.chunks(), self.finder.settings.constants)
        for sighting in self.sightings(frames):
            yield FrameResult(sighting.frame, sighting.detections)
            yield from (FrameResult(*final) for final in tracker.add(sighting).items())

    def each_alone(self, frames: Iterable[int]) -> Iterator[FrameResult]:
        """With nothing known of other frames. For a method that tracks, it is a first guess."""
        images = ((frame, self.footage.read(frame)) for frame in frames)
        return ordered_map(self._alone, images, self.workers)

    def chunks(self, frames: range = range(1, 2)) -> Chunks:
        return Chunks.of(self.footage.frame_count, self.footage.fps, frames)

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
        if self.store:
            self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _alone(self, work: tuple[int, Image]) -> FrameResult:
        frame, image = work
        return FrameResult(frame, self.finder.trace(image, store=self.store).detections)

    def _sight(self, work: tuple[int, float, Scene, Image]) -> Sighting:
        frame, time, scene, image = work
        small = thumbnail(image)
        trace = self.finder.trace(image, self.finder.context(scene, image, small), self.store)
        return Sighting.of(frame, time, trace, small)
