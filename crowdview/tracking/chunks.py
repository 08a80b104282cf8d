"""Track in fixed chunks, each with some seconds of context on both sides.

So look-ahead and memory are bounded, and a frame's boxes and scores are the same wherever
detection began. Only the numbers of the tracks pass from one chunk to the next.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.detections import Detections
from crowdview.core.table import NO_TRACK
from crowdview.methods.constants import Constants
from crowdview.tracking.observation import Observation, Shift, camera_shift
from crowdview.tracking.tracker import Tracking

_CORE_SECONDS, _CONTEXT_SECONDS = 4.0, 3.0
_MOST_RATE = 60


@dataclass(frozen=True)
class Chunks:
    frames: range
    """The frames wanted and, where there is context, all others in step with them."""
    core_length: int
    context_length: int

    @classmethod
    def of(cls, frame_count: int, fps: float, wanted: range = range(1, 2)) -> "Chunks":
        frames = range((wanted.start - 1) % wanted.step + 1, frame_count + 1, wanted.step)
        rate = min(fps / wanted.step, _MOST_RATE)
        return cls(frames, max(1, round(rate * _CORE_SECONDS)), int(rate * _CONTEXT_SECONDS))

    @classmethod
    def without_context(cls, wanted: range, fps: float) -> "Chunks":
        """For a method that takes each frame alone."""
        return cls(wanted, cls.of(0, fps, wanted).core_length, 0)

    def covering(self, frames: range) -> range:
        """The numbers of the chunks that hold these frames."""
        return range(self.number(frames[0]), self.number(frames[-1]) + 1)

    def number(self, frame: int) -> int:
        return self.frames.index(frame) // self.core_length

    def core(self, number: int) -> range:
        return self.frames[number * self.core_length : (number + 1) * self.core_length]

    def span(self, first: int, last: int | None = None) -> range:
        """The frames that the chunks from `first` to `last` need."""
        stop = ((first if last is None else last) + 1) * self.core_length + self.context_length
        return self.frames[max(0, first * self.core_length - self.context_length) : stop]

    def needing(self, frame: int) -> list[int]:
        near = range(max(0, self.number(frame) - 1), self.number(frame) + 2)
        return [number for number in near if self.core(number) and frame in self.span(number)]


@dataclass(frozen=True, eq=False)
class TrackedChunk:
    """It depends on no other chunk, so it can be made anywhere, kept, and numbered later."""

    number: int
    detections: dict[int, Detections]
    """The final ones of each frame of the core. Their track numbers hold within this chunk."""
    links: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))
    """The frame, id and track of every linked detection, in the context too."""


class ChunkTracker:
    """Takes frames in any order, but forgets those that are far from the latest."""

    def __init__(self, chunks: Chunks, limits: Constants, wanted: Iterable[int]) -> None:
        self._chunks, self._limits, self._unfinished = chunks, limits, set(wanted)
        self._observations: dict[int, Observation] = {}
        self._shifts: dict[int, Shift] = {}
        self._reach = 2 * (chunks.core_length + 2 * chunks.context_length) * chunks.frames.step

    def needs(self, frame: int) -> bool:
        return not self._unfinished.isdisjoint(self._chunks.needing(frame))

    def is_final(self, frame: int) -> bool:
        return self._chunks.number(frame) not in self._unfinished

    def add(self, observation: Observation) -> list[TrackedChunk]:
        """The chunks that this frame completes."""
        self._observations[observation.frame] = observation
        self._forget([f for f in self._observations if abs(f - observation.frame) > self._reach])
        return [
            self._finish(number)
            for number in self._chunks.needing(observation.frame)
            if number in self._unfinished
            and all(f in self._observations for f in reversed(self._chunks.span(number)))
        ]

    def _finish(self, number: int) -> TrackedChunk:
        span = self._chunks.span(number)
        observations = [self._observations[frame] for frame in span]
        for before, after in pairwise(observations):
            if after.frame not in self._shifts:
                self._shifts[after.frame] = camera_shift(before, after)
        tracking = Tracking(observations, [self._shifts[frame] for frame in span[1:]], self._limits)
        self._unfinished.remove(number)
        self._forget([frame for frame in span if not self.needs(frame)])

        links = [span.start + span.step * tracking.place_of, tracking.found.id, tracking.tracks]
        return TrackedChunk(
            number,
            {frame: tracking.detections(span.index(frame)) for frame in self._chunks.core(number)},
            np.column_stack(links)[tracking.tracks != NO_TRACK],
        )

    def _forget(self, frames: list[int]) -> None:
        for frame in frames:
            del self._observations[frame]
            self._shifts.pop(frame, None)
