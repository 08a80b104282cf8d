"""Join the tracks of one chunk to those of the chunk before."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from crowdview.core.detections import Detections
from crowdview.core.table import NO_TRACK
from crowdview.tracking.chunks import TrackedChunk


class Numbering:
    """Tracks keep their numbers across chunks that are given in order."""

    def __init__(self, step: int = 1) -> None:
        self._step = step
        self._track_count = 0
        self._number_of: dict[tuple[int, int], int] = {}
        """The track number of each detection, by frame and id, in the chunk given last."""

    def add(self, chunk: TrackedChunk) -> dict[int, Detections]:
        """Its detections by frame, with track numbers that hold for the whole run."""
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
