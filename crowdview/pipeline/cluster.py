"""The Dask client: it shares chunks between workers, and puts their results back in order."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count, islice
from math import ceil
from typing import cast
from uuid import uuid4

from distributed import Client, Future, KilledWorker, Security
from distributed.comm import core

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Report
from crowdview.footage import Footage
from crowdview.pipeline.batch import BackendLost, Results
from crowdview.pipeline.cluster_worker import (
    Refusals,
    TaskResult,
    TaskSpec,
    footage_spec,
    pipeline_spec,
    portable_task,
)
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.resume import chunk_store, unpack_chunk
from crowdview.pipeline.runner import DetectionJob
from crowdview.tracking.chunks import TrackedChunk

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 60
"""How long to wait for a worker to start, or to come back."""
_POLL_SECONDS, _WORKER_POLL_SECONDS = 0.05, 1.0
_TASKS_PER_THREAD = 2
_FEWEST_CHUNKS, _MOST_CHUNKS = 2, 30
"""In a task. Each task repeats the context at its ends, so longer ones waste less."""


def _connect(address: str) -> Client:
    """Certificates come from Dask's own configuration."""
    try:
        # A client that fails on a bad address is left half open, and holds up the program's exit.
        asyncio.run(_knock(address))
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise CrowdviewError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check that 'dask scheduler' "
            "is running there, and give the address that it prints, such as tcp://HOST:8786."
        ) from error


async def _knock(address: str) -> None:
    security = Security().get_connection_args("client")
    await (await core.connect(address, CONNECT_SECONDS, **security)).close()


@dataclass(eq=False)
class ClusterTask:
    """Some consecutive chunks of one recording, for one worker to make."""

    spec: TaskSpec
    numbers: range
    refusals: Refusals
    """Shared by the tasks of one recording."""
    future: "Future[TaskResult | Refusals] | None" = None
    place: int = field(default_factory=count().__next__)

    @property
    def is_done(self) -> bool:
        return bool(self.future and self.future.status == "finished" and self.future.type is list)


class Dispatcher:
    """Keeps a bounded number of tasks on the cluster, and away from workers that refuse them.

    Dask itself repeats the work of a worker that dies. Results wait on the workers.
    """

    def __init__(self, address: str) -> None:
        self._address, self._function = address, portable_task()
        self._client = _connect(address)
        self.tasks: deque[ClusterTask] = deque()
        self._workers: dict[str, int] = {}
        self._counted = self._last_loss = -float("inf")
        self._poll_workers()
        if not self._workers:
            self._last_loss = time.monotonic()

    @property
    def threads(self) -> int:
        return sum(self._workers.values())

    @property
    def capacity(self) -> int:
        return _TASKS_PER_THREAD * max(self.threads, 1)

    def submit_pending(self) -> None:
        """Send out the next tasks, and those that were refused."""
        self._poll_workers()
        for task in islice(self.tasks, self.capacity):
            future = task.future
            if future and future.status == "finished" and not task.is_done:
                task.refusals |= cast(Refusals, future.result())
                task.future = None
            if task.future is None and (able := self._eligible_workers(task)):
                task.future = self._client.submit(
                    self._function,
                    task.spec,
                    task.numbers,
                    key=f"crowdview-{uuid4().hex}",
                    priority=-task.place,
                    # Only a wish, or the task would be stranded if they all went away.
                    workers=able if task.refusals else None,
                    allow_other_workers=bool(task.refusals),
                )

    def wait_for(self, task: ClusterTask, meanwhile: Callable[[], object]) -> TaskResult:
        """Block until the task is done, calling `meanwhile` as it polls, and return its result."""
        while True:
            self.submit_pending()
            meanwhile()
            if task.future and task.future.status in ("finished", "error", "cancelled"):
                if made := self._fetch(task.future):
                    self.tasks.remove(task)
                    return made
            elif (
                not self._eligible_workers(task)
                and time.monotonic() - self._last_loss > PATIENCE_SECONDS
            ):
                raise self._stranded(task)
            time.sleep(_POLL_SECONDS)

    def drop(self, tasks: list[ClusterTask]) -> None:
        for task in tasks:
            task.future = None  # Dask cancels the work that nobody holds a future for.
            with suppress(ValueError):
                self.tasks.remove(task)

    def close(self) -> None:
        self._client.close()

    def _fetch(self, future: "Future[TaskResult | Refusals]") -> TaskResult | None:
        """None if the task must go round again."""
        try:
            made = future.result(timeout=_WORKER_POLL_SECONDS)
        except TimeoutError:
            return None
        except KilledWorker as error:
            raise CrowdviewError(
                "Several workers died on the same piece, perhaps for want of memory. "
                "Raise their --memory-limit, or --min-height."
            ) from error
        except Exception as error:
            if future.status == "error":
                raise
            raise self._lost() from error
        return made if isinstance(made, list) else None

    def _eligible_workers(self, task: ClusterTask) -> list[str]:
        return [worker for worker in self._workers if worker not in task.refusals]

    def _poll_workers(self) -> None:
        if time.monotonic() - self._counted < _WORKER_POLL_SECONDS:
            return
        if self._client.status != "running":
            raise self._lost()
        try:
            workers = self._client.nthreads()
        except OSError as error:
            raise self._lost() from error
        self._counted = time.monotonic()
        if self._workers.keys() - workers.keys():
            self._last_loss = self._counted
        self._workers = workers

    def _lost(self) -> BackendLost:
        return BackendLost(f"The connection to the scheduler at {self._address} was lost.")

    def _stranded(self, task: ClusterTask) -> CrowdviewError:
        if not self._workers:
            return BackendLost(
                f"The scheduler at {self._address} has had no workers for {PATIENCE_SECONDS} "
                f"seconds. Start some with 'dask worker {self._address}'."
            )
        return CrowdviewError(
            f"No worker can detect in {task.spec['path']}. Each needs the same crowdview, and "
            f"the same footage at the same path. {_describe(task.refusals)}"
        )


def _describe(refusals: Refusals) -> str:
    """Each reason once, as a hundred workers may give the same one."""
    workers: dict[str, list[str]] = {}
    for worker, reason in sorted(refusals.items()):
        workers.setdefault(reason, []).append(worker)
    return " ".join(
        f"Worker {first}{f' and {len(others)} more' * bool(others)}: {reason}"
        for reason, (first, *others) in workers.items()
    )


class ClusterBackend:
    """Detects on a Dask cluster, with the same results as on one machine."""

    def __init__(
        self, address: str, pipeline: FramePipeline, threads: int | None, reuse: bool
    ) -> None:
        self._pipeline, self._spec = pipeline, pipeline_spec(pipeline, threads or 1)
        self._dispatcher = Dispatcher(address)
        self._store = chunk_store() if reuse else None
        self._begun: deque[_Recording] = deque()

    def begin(self, footage: Footage, frames: range, still_to_come: int) -> Results:
        job = DetectionJob(footage, self._pipeline, frames, self._store)
        recording = _Recording(job, self._spec | footage_spec(footage, frames), self._dispatcher)
        share = ceil(len(job.numbers) * (1 + still_to_come) / max(self._dispatcher.threads, 1))
        recording.split(min(max(share, _FEWEST_CHUNKS), _MOST_CHUNKS))
        self._begun.append(recording)
        return partial(self._results, recording)

    def wants_more(self) -> bool:
        later = list(self._begun)[1:]
        return sum(len(recording.tasks) or 1 for recording in later) < self._dispatcher.capacity

    def close(self) -> None:
        self._dispatcher.close()
        if self._store:
            self._store.close()

    def _results(
        self, recording: "_Recording", stage: str, report: Report
    ) -> Generator[FrameResult]:
        # Earlier recordings that are still here have failed, and their tasks are not wanted.
        while (first := self._begun.popleft()) is not recording:
            first.drop()

        def tell(chunks_done: int) -> None:
            frames, chunks = len(recording.job.frames), len(recording.job.numbers)
            waiting = "" if self._dispatcher.threads else ", waiting for workers"
            report(stage + waiting, frames * chunks_done // chunks, frames)

        try:
            yield from recording.job.results(recording.chunks(tell))
        finally:
            recording.drop()


class _Recording:
    def __init__(self, job: DetectionJob, spec: dict[str, object], dispatcher: Dispatcher) -> None:
        self.job, self._spec, self._dispatcher = job, spec, dispatcher
        self.tasks: dict[int, ClusterTask] = {}
        """By their first chunk."""
        self._refusals: Refusals = {}

    def split(self, longest: int) -> None:
        """Ask for the chunks that are not stored."""
        numbers = self.job.numbers
        while numbers:
            if numbers[0] in self.job.stored:
                numbers = numbers[1:]
                continue
            missing = self.job.missing_from(numbers[:longest])
            self._dispatcher.tasks.append(self._new_task(missing))
            numbers = numbers[len(missing) :]
        self._dispatcher.submit_pending()

    def chunks(self, tell: Callable[[int], None]) -> Iterator[TrackedChunk]:
        numbers, notes = self.job.numbers, set(self.job.footage.notes)

        def meanwhile() -> None:
            made = sum(len(task.numbers) for task in self.tasks.values() if task.is_done)
            tell(len(self.job.numbers) - len(numbers) + made)

        while numbers:
            if numbers[0] not in self.tasks:
                if chunk := self.job.stored.get(numbers[0]):
                    yield chunk
                    numbers = numbers[1:]
                    meanwhile()
                    continue
                # The store has dropped it since.
                self._dispatcher.tasks.appendleft(self._new_task(numbers[:1]))
            packed, seen = self._dispatcher.wait_for(self.tasks[numbers[0]], meanwhile)
            for number, data in zip(self.tasks.pop(numbers[0]).numbers, packed, strict=True):
                chunk = unpack_chunk(data, number)
                self.job.stored.put(chunk)
                yield chunk
            numbers = numbers[len(packed) :]
            for note in sorted(set(seen) - notes):
                logging.getLogger(__name__).warning(note)
            notes |= set(seen)
        if self._refusals:
            logging.getLogger(__name__).warning(
                f"Some workers took no part in {self.job.footage.path}. {_describe(self._refusals)}"
            )

    def drop(self) -> None:
        self._dispatcher.drop(list(self.tasks.values()))

    def _new_task(self, numbers: range) -> ClusterTask:
        self.tasks[numbers[0]] = ClusterTask(self._spec, numbers, self._refusals)
        return self.tasks[numbers[0]]
