"""The order of detection for the window: the frame in view comes first."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from crowdview.core.detections import FrameResult
from crowdview.pipeline.runner import DetectionJob, DetectionRunner
from crowdview.pipeline.scene_learner import MOST_STRIDE
from crowdview.tracking.chunks import ChunkTracker, TrackedChunk, TrackNumbering

CHUNK = 16
_LONG_SECONDS, _COARSE_SECONDS = 300, 3
_MOST_FRAMES_A_SECOND = 500
"""Stored chunks come faster than the window saves them, and would pile up in its memory."""
Send = Callable[[FrameResult], object]


class FrameSchedule:
    """Gives each frame once, in fixed chunks, from the frame in view to the end and round again.

    `look_at` may be called from another thread.
    """

    def __init__(self, frame_count: int, done: Iterable[int], in_view: int) -> None:
        self.done, self.in_view = frozenset(done), in_view
        self._waiting = np.ones(frame_count, bool)
        self._waiting[[frame - 1 for frame in self.done]] = False
        self._jumps = [in_view]

    def look_at(self, frame: int) -> None:
        """Jump to this frame next."""
        self.in_view = frame
        self._jumps.append(frame)

    def again(self) -> Iterator[int]:
        """Start over, and yield every frame, even those that are done."""
        self._waiting[:] = True
        return iter(self)

    def coarse(self, fps: float, *, final: bool) -> Iterator[int]:
        """For long footage, a first pass that fills the timeline: a frame every few seconds.

        It covers the whole length thinly before it fills in, and takes in the frame in view on
        the way. Unless their results are `final`, these frames come again in the full pass.
        """
        stride = round(_COARSE_SECONDS * fps)
        if stride < 2 or len(self._waiting) < _LONG_SECONDS * fps:
            return
        wanted = self._waiting if final else self._waiting.copy()
        for spacing in (16 * stride, 4 * stride, stride):
            for place in range(0, len(wanted), spacing):
                for frame in (self.in_view, place + 1):
                    if wanted[frame - 1]:
                        wanted[frame - 1] = False
                        yield frame

    def __iter__(self) -> Iterator[int]:
        place = 0
        while self._waiting.any():
            if count := len(self._jumps):
                place = self._jumps[count - 1] - 1
                del self._jumps[:count]
            place = self._next(place)
            self._waiting[place] = False
            yield place + 1

    def _next(self, place: int) -> int:
        start = place - place % CHUNK
        for first, stop in ((place, start + CHUNK), (start, None), (0, None)):
            waiting = self._waiting[first:stop]
            if waiting.any():
                return first + int(waiting.argmax())
        raise AssertionError("no frame is waiting")


def detect_view_first(detection: DetectionRunner, schedule: FrameSchedule, send: Send) -> None:
    """Detect in every frame, in the schedule's order, and `send` each result.

    A method that tracks gives a frame provisional results before its final one.
    """
    fps = detection.footage.fps
    if not detection.pipeline.settings.method.tracks:
        for frames in (schedule.coarse(fps, final=True), schedule):
            for result in detection.untracked_results(frames):
                send(result)
        return
    with ThreadPoolExecutor(1) as aside:
        # Finding the stored chunks may mean reading the whole footage.
        job = aside.submit(detection.job, range(1, detection.footage.frame_count + 1))
        if schedule.in_view not in schedule.done:
            # Learning the scene takes a dozen scans, so the frame in view gets a first guess.
            send(next(detection.provisional_results([schedule.in_view])))
        coarse = schedule.coarse(fps, final=False)
        unknown = (f for f in coarse if not (job.done() and job.result().is_stored(f)))
        for result in detection.provisional_results(unknown):
            send(result)
    _Tracked(detection, job.result(), schedule, send).run()


class _Tracked:
    def __init__(
        self, detection: DetectionRunner, job: DetectionJob, schedule: FrameSchedule, send: Send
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
        latest = None
        for observation in self._detection.observations(self._needed()):
            frame = observation.frame
            latest = observation if observation.is_scanned else latest
            # Until its chunk is tracked, a skipped frame shows the scan just before it.
            is_near = latest and 0 <= frame - latest.frame < MOST_STRIDE
            if latest and is_near and not (tracker.is_final(frame) or frame in self._schedule.done):
                self._send(FrameResult(frame, latest.detections))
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
