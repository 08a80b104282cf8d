"""Track in fixed chunks, each with some seconds of context on both sides.

So look-ahead and memory are bounded, and a frame's boxes and scores are the same wherever
detection began. Only the numbers of the tracks pass from one chunk to the next.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.detections import Detections
from crowdview.core.table import NO_TRACK
from crowdview.methods.constants import Constants
from crowdview.tracking.observation import Observation, Shift, camera_shift
from crowdview.tracking.tracker import Tracking

_CORE_SECONDS, _CONTEXT_SECONDS = 6.0, 6.0
"""The context is longer than the longest gap, so that both its ends are in view."""
_MOST_RATE = 60


@dataclass(frozen=True)
class Chunks:
    """The division of a footage's frames into chunks. Lengths are in frames."""

    frames: range
    """The frames wanted and, where there is context, all others in step with them."""
    core_length: int
    context_length: int

    @classmethod
    def of(cls, frame_count: int, fps: float, wanted: range = range(1, 2)) -> "Chunks":
        """Divide a whole footage, in step with the `wanted` frames."""
        frames = range((wanted.start - 1) % wanted.step + 1, frame_count + 1, wanted.step)
        rate = min(fps / wanted.step, _MOST_RATE)
        return cls(frames, max(1, round(rate * _CORE_SECONDS)), int(rate * _CONTEXT_SECONDS))

    @classmethod
    def without_context(cls, wanted: range, fps: float) -> "Chunks":
        """Divide only the wanted frames, for a method that takes each frame alone."""
        return cls(wanted, cls.of(0, fps, wanted).core_length, 0)

    def covering(self, frames: range) -> range:
        """The numbers of the chunks that hold these frames."""
        return range(self.number(frames[0]), self.number(frames[-1]) + 1)

    def number(self, frame: int) -> int:
        """The number of the chunk whose core holds this frame."""
        return self.frames.index(frame) // self.core_length

    def core(self, number: int) -> range:
        """The frames whose results a chunk gives."""
        return self.frames[number * self.core_length : (number + 1) * self.core_length]

    def span(self, first: int, last: int | None = None) -> range:
        """The frames that the chunks from `first` to `last` need."""
        stop = ((first if last is None else last) + 1) * self.core_length + self.context_length
        return self.frames[max(0, first * self.core_length - self.context_length) : stop]

    def needing(self, frame: int) -> list[int]:
        """The numbers of the chunks that have this frame in their core or context."""
        near = range(max(0, self.number(frame) - 1), self.number(frame) + 2)
        return [number for number in near if self.core(number) and frame in self.span(number)]


@dataclass(frozen=True, eq=False)
class TrackedChunk:
    """One chunk's result. It depends on no other, so it can be made anywhere and numbered later."""

    number: int
    detections: dict[int, Detections]
    """The final ones of each frame of the core. Their track numbers hold within this chunk."""
    links: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))
    """The frame, id and track of every linked detection, in the context too."""


class ChunkTracker:
    """Collects frames in any order, and tracks each wanted chunk once it has all its frames.

    It forgets frames that are far from the latest.
    """

    def __init__(self, chunks: Chunks, limits: Constants, wanted: Iterable[int]) -> None:
        self._chunks, self._limits, self._unfinished = chunks, limits, set(wanted)
        self._observations: dict[int, Observation] = {}
        self._shifts: dict[int, Shift] = {}
        self._tidied_at = 0
        self._reach = 2 * (chunks.core_length + 2 * chunks.context_length) * chunks.frames.step

    def needs(self, frame: int) -> bool:
        return not self._unfinished.isdisjoint(self._chunks.needing(frame))

    def is_final(self, frame: int) -> bool:
        return self._chunks.number(frame) not in self._unfinished

    def add(self, observation: Observation) -> list[TrackedChunk]:
        """Add a frame, and return the chunks that it completes."""
        self._observations[observation.frame] = observation
        if abs(observation.frame - self._tidied_at) > self._chunks.core_length:
            self._tidied_at = observation.frame
            self._forget([f for f in self._observations if abs(f - self._tidied_at) > self._reach])
        return [
            self._finish(number)
            for number in self._chunks.needing(observation.frame)
            if number in self._unfinished
            and all(f in self._observations for f in reversed(self._chunks.span(number)))
        ]

    def _finish(self, number: int) -> TrackedChunk:
        span = self._chunks.span(number)
        observations = [self._observations[frame] for frame in span]
        scans = [observation for observation in observations if observation.is_scanned]
        for before, after in pairwise(scans):
            if after.frame not in self._shifts:
                self._shifts[after.frame] = camera_shift(before, after)
        shifts = [self._shifts[scan.frame] for scan in scans[1:]]
        tracking, core = Tracking(observations, shifts, self._limits), self._chunks.core(number)
        final = tracking.detections(range(span.index(core[0]), span.index(core[-1]) + 1))
        self._unfinished.remove(number)
        self._forget([frame for frame in span if not self.needs(frame)])

        links = [span.start + span.step * tracking.frame_index, tracking.found.id, tracking.tracks]
        return TrackedChunk(
            number,
            dict(zip(core, final, strict=True)),
            np.column_stack(links)[tracking.tracks != NO_TRACK],
        )

    def _forget(self, frames: list[int]) -> None:
        for frame in frames:
            del self._observations[frame]
            self._shifts.pop(frame, None)


class TrackNumbering:
    """Gives tracks numbers that last across chunks, which must be added in order."""

    def __init__(self, step: int = 1) -> None:
        self._step = step
        self._track_count = 0
        self._number_of: dict[tuple[int, int], int] = {}
        """The track number of each detection, by frame and id, in the chunk given last."""

    def add(self, chunk: TrackedChunk) -> dict[int, Detections]:
        """Return a chunk's detections by frame, with track numbers that hold for the whole run."""
        links = chunk.links.tolist()
        numbers = self._carried_over(links, seam=min(chunk.detections))
        numbered = {}
        for frame, found in chunk.detections.items():
            tracks = found.track.tolist()
            for track in tracks:
                if track not in numbers:
                    self._track_count += 1
                    numbers[track] = self._track_count
            numbered[frame] = replace(found, track=np.array([numbers[t] for t in tracks], np.int64))
        self._number_of = {(frame, id): numbers[t] for frame, id, t in links if t in numbers}
        return numbered

    def _carried_over(self, links: list[list[int]], seam: int) -> dict[int, int]:
        """A track takes the number that its detections near the seam had in the chunk before."""
        votes: defaultdict[tuple[int, int], float] = defaultdict(float)
        for frame, id, track in links:
            if (frame, id) in self._number_of:
                votes[track, self._number_of[frame, id]] += 1 / (self._step + abs(frame - seam))
        numbers = {NO_TRACK: NO_TRACK}
        for track, number in sorted(votes, key=votes.__getitem__, reverse=True):
            if track not in numbers and number not in numbers.values():
                numbers[track] = number
        return numbers
