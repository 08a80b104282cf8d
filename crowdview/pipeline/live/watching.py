"""Detect for someone who is watching: what is in view comes first."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from crowdview.core.detections import FrameResult
from crowdview.pipeline.job import Job
from crowdview.pipeline.live.schedule import Schedule
from crowdview.pipeline.runner import DetectionRunner
from crowdview.tracking.chunks import ChunkTracker, TrackedChunk, TrackNumbering

_MOST_FRAMES_A_SECOND = 500
"""Stored chunks come faster than the window saves them, and would pile up in its memory."""

Send = Callable[[FrameResult], object]


def detect_as_watched(detection: DetectionRunner, schedule: Schedule, send: Send) -> None:
    """A method that tracks gives a frame provisional results before its final one."""
    fps = detection.footage.fps
    if not detection.pipeline.settings.method.tracks:
        for frames in (schedule.coarse(fps, final=True), schedule):
            for result in detection.each_alone(frames):
                send(result)
        return
    with ThreadPoolExecutor(1) as aside:
        # Finding the stored chunks may mean reading the whole footage.
        job = aside.submit(detection.job, range(1, detection.footage.frame_count + 1))
        if schedule.in_view not in schedule.done:
            # Learning the scene takes a dozen scans, so the frame in view gets a first guess.
            send(next(detection.guesses([schedule.in_view])))
        coarse = schedule.coarse(fps, final=False)
        unknown = (f for f in coarse if not (job.done() and job.result().is_stored(f)))
        for result in detection.guesses(unknown):
            send(result)
    _Tracked(detection, job.result(), schedule, send).run()


class _Tracked:
    def __init__(
        self, detection: DetectionRunner, job: Job, schedule: Schedule, send: Send
    ) -> None:
        self._detection, self._job, self._schedule, self._send = detection, job, schedule, send
        self._numbering = TrackNumbering()
        self._sent: list[int] = []
        self._unseen = {number for number in job.numbers if number in job.stored}
        """Stored chunks that the schedule has yet to reach."""
        limits = detection.pipeline.settings.constants
        self._tracker = ChunkTracker(job.chunks, limits, set(job.numbers) - self._unseen)

    def run(self) -> None:
        job, tracker = self._job, self._tracker
        for observation in self._detection.observations(self._needed()):
            if not (
                tracker.is_final(observation.frame) or observation.frame in self._schedule.done
            ):
                self._send(FrameResult(observation.frame, observation.detections))
            for chunk in tracker.add(observation):
                job.stored.put(chunk)
                self._show(chunk)
        if self._sent != list(job.numbers):
            # Tracks break wherever detection began anew. Only a chunk at such a place is missing.
            for result in job.results(map(_paced, self._detection.tracked(job, job.numbers))):
                self._send(result)

    def _needed(self) -> Iterator[int]:
        """The frames that unfinished chunks need. Stored chunks are shown on the way."""
        chunks = self._job.chunks
        # A frame that has a result may have only a provisional one.
        for frame in self._schedule.again():
            if (number := chunks.number(frame)) in self._unseen:
                self._unseen.remove(number)
                is_shown = self._schedule.done.issuperset(chunks.core(number))
                if not is_shown and (chunk := self._job.stored.get(number)):
                    self._show(_paced(chunk))
            if self._tracker.needs(frame):
                yield frame

    def _show(self, chunk: TrackedChunk) -> None:
        self._sent.append(chunk.number)
        for final in self._numbering.add(chunk).items():
            self._send(FrameResult(*final))


def _paced(chunk: TrackedChunk) -> TrackedChunk:
    time.sleep(len(chunk.detections) / _MOST_FRAMES_A_SECOND)
    return chunk
