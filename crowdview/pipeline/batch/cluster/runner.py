"""Split recordings between a cluster's workers, and put their chunks back in order."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from math import ceil

from crowdview.core.detections import FrameResult
from crowdview.core.progress import Report
from crowdview.footage import Footage
from crowdview.pipeline.batch.cluster.dispatch import Dispatch, Piece, describe
from crowdview.pipeline.batch.cluster.piece import Refusal, footage_order, pipeline_order
from crowdview.pipeline.batch.runner import Results
from crowdview.pipeline.cache.chunks import chunk_store, unpack_chunk
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.job import Job
from crowdview.tracking.chunks import TrackedChunk

_FEWEST_CHUNKS, _MOST_CHUNKS = 2, 30
"""In a piece. Each piece repeats the context at its ends, so longer ones waste less."""


class Cluster:
    """A `Runner` whose results are those of one machine."""

    def __init__(
        self, address: str, pipeline: FramePipeline, threads: int | None, reuse: bool
    ) -> None:
        self._pipeline, self._order = pipeline, pipeline_order(pipeline, threads or 1)
        self._dispatch = Dispatch(address)
        self._store = chunk_store() if reuse else None
        self._begun: deque[_Recording] = deque()

    def begin(self, footage: Footage, frames: range, still_to_come: int) -> Results:
        job = Job(footage, self._pipeline, frames, self._store)
        recording = _Recording(job, self._order | footage_order(footage, frames), self._dispatch)
        share = ceil(len(job.numbers) * (1 + still_to_come) / max(self._dispatch.threads, 1))
        recording.split(min(max(share, _FEWEST_CHUNKS), _MOST_CHUNKS))
        self._begun.append(recording)
        return partial(self._results, recording)

    def wants_more(self) -> bool:
        later = list(self._begun)[1:]
        return sum(len(recording.pieces) or 1 for recording in later) < self._dispatch.capacity

    def close(self) -> None:
        self._dispatch.close()
        if self._store:
            self._store.close()

    def _results(
        self, recording: "_Recording", stage: str, report: Report
    ) -> Generator[FrameResult]:
        # Earlier recordings that are still here have failed, and their pieces are not wanted.
        while (first := self._begun.popleft()) is not recording:
            first.drop()

        def tell(chunks_done: int) -> None:
            frames, chunks = len(recording.job.frames), len(recording.job.numbers)
            waiting = "" if self._dispatch.threads else ", waiting for workers"
            report(stage + waiting, frames * chunks_done // chunks, frames)

        try:
            yield from recording.job.results(recording.chunks(tell))
        finally:
            recording.drop()


class _Recording:
    def __init__(self, job: Job, order: dict[str, object], dispatch: Dispatch) -> None:
        self.job, self._order, self._dispatch = job, order, dispatch
        self.pieces: dict[int, Piece] = {}
        """By their first chunk."""
        self._refusals: Refusal = {}

    def split(self, longest: int) -> None:
        """Ask for the chunks that are not stored."""
        numbers = self.job.numbers
        while numbers:
            if numbers[0] in self.job.stored:
                numbers = numbers[1:]
                continue
            missing = self.job.missing_from(numbers[:longest])
            self._dispatch.pieces.append(self._piece(missing))
            numbers = numbers[len(missing) :]
        self._dispatch.tend()

    def chunks(self, tell: Callable[[int], None]) -> Iterator[TrackedChunk]:
        numbers, notes = self.job.numbers, set(self.job.footage.notes)

        def meanwhile() -> None:
            made = sum(len(piece.numbers) for piece in self.pieces.values() if piece.is_made)
            tell(len(self.job.numbers) - len(numbers) + made)

        while numbers:
            if numbers[0] not in self.pieces:
                if chunk := self.job.stored.get(numbers[0]):
                    yield chunk
                    numbers = numbers[1:]
                    meanwhile()
                    continue
                # The store has dropped it since.
                self._dispatch.pieces.appendleft(self._piece(numbers[:1]))
            packed, seen = self._dispatch.wait_for(self.pieces[numbers[0]], meanwhile)
            for number, data in zip(self.pieces.pop(numbers[0]).numbers, packed, strict=True):
                chunk = unpack_chunk(data, number)
                self.job.stored.put(chunk)
                yield chunk
            numbers = numbers[len(packed) :]
            for note in sorted(set(seen) - notes):
                logging.getLogger(__name__).warning(note)
            notes |= set(seen)
        if self._refusals:
            logging.getLogger(__name__).warning(
                f"Some workers took no part in {self.job.footage.path}. {describe(self._refusals)}"
            )

    def drop(self) -> None:
        self._dispatch.drop(list(self.pieces.values()))

    def _piece(self, numbers: range) -> Piece:
        self.pieces[numbers[0]] = Piece(self._order, numbers, self._refusals)
        return self.pieces[numbers[0]]
