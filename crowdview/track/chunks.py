"""Track in fixed chunks, each with some seconds of context on both sides.

So look-ahead and memory are bounded, and a frame's boxes and scores are the same wherever
detection began. Only the numbers of the tracks pass from one chunk to the next.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from crowdview.core.table import NO_TRACK
from crowdview.decide.constants import Constants
from crowdview.scan.hypotheses import Hypotheses
from crowdview.track.sighting import Shift, Sighting, camera_shift
from crowdview.track.tracker import Tracking

_CORE_SECONDS, _CONTEXT_SECONDS = 4.0, 3.0
_MOST_RATE = 60


@dataclass(frozen=True)
class Chunks:
    frames: range
    """Every frame of the footage that is in step with those wanted."""
    core_length: int
    context_length: int

    @classmethod
    def of(cls, frame_count: int, fps: float, wanted: range = range(1, 2)) -> "Chunks":
        frames = range((wanted.start - 1) % wanted.step + 1, frame_count + 1, wanted.step)
        rate = min(fps / wanted.step, _MOST_RATE)
        return cls(frames, max(1, round(rate * _CORE_SECONDS)), int(rate * _CONTEXT_SECONDS))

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


class ChunkTracker:
    """Takes frames in any order. Tracks keep their numbers across chunks that finish in order."""

    def __init__(self, chunks: Chunks, limits: Constants) -> None:
        self._chunks, self._limits = chunks, limits
        self._sightings: dict[int, Sighting] = {}
        self._shifts: dict[int, Shift] = {}
        self._finished: set[int] = set()
        self._track_count = 0
        self._number_of: dict[tuple[int, int], int] = {}
        """The track number of each detection, by frame and id, in the chunk finished last."""

    def add(self, sighting: Sighting) -> dict[int, Hypotheses]:
        """The final detections, by frame, of any chunks that this frame completes."""
        self._sightings[sighting.frame] = sighting
        final: dict[int, Hypotheses] = {}
        for number in self._chunks.needing(sighting.frame):
            span = self._chunks.span(number)
            if number not in self._finished and all(f in self._sightings for f in reversed(span)):
                final |= self._finish(number, span)
        return final

    def _finish(self, number: int, span: range) -> dict[int, Hypotheses]:
        sightings, core = [self._sightings[frame] for frame in span], self._chunks.core(number)
        for before, after in pairwise(sightings):
            if after.frame not in self._shifts:
                self._shifts[after.frame] = camera_shift(before, after)
        shifts = [self._shifts[frame] for frame in span[1:]]
        tracking = Tracking(sightings, shifts, self._limits)
        revised = {frame: tracking.detections(span.index(frame)) for frame in core}
        numbers = self._track_numbers(tracking, span, revised)

        self._finished.add(number)
        for frame in span:
            if self._finished.issuperset(self._chunks.needing(frame)):
                del self._sightings[frame]
                self._shifts.pop(frame, None)
        return {
            frame: replace(
                revised[frame], track=np.array([numbers[t] for t in revised[frame].track], np.int64)
            )
            for frame in core
        }

    def _track_numbers(
        self, tracking: Tracking, span: range, core: dict[int, Hypotheses]
    ) -> dict[int, int]:
        """A track takes the number that its detections near the seam had in the chunk before."""
        linked = tracking.tracks != NO_TRACK
        frames = (span.start + span.step * tracking.place_of[linked]).tolist()
        seen = list(
            zip(
                frames,
                tracking.found.id[linked].tolist(),
                tracking.tracks[linked].tolist(),
                strict=True,
            )
        )
        seam = min(core)
        votes: defaultdict[tuple[int, int], float] = defaultdict(float)
        for frame, id, track in seen:
            if (frame, id) in self._number_of:
                votes[track, self._number_of[frame, id]] += 1 / (span.step + abs(frame - seam))
        numbers = {NO_TRACK: NO_TRACK}
        for track, number in sorted(votes, key=votes.__getitem__, reverse=True):
            if track not in numbers and number not in numbers.values():
                numbers[track] = number
        for rows in core.values():
            for track in rows.track.tolist():
                if track not in numbers:
                    self._track_count += 1
                    numbers[track] = self._track_count
        self._number_of = {(frame, id): numbers[t] for frame, id, t in seen if t in numbers}
        return numbers
