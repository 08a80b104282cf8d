"""Keep a bounded number of pieces on the cluster, and away from workers that refuse them."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice
from typing import cast
from uuid import uuid4

from distributed import Future, KilledWorker

from crowdview.core.errors import CrowdviewError
from crowdview.pipeline.batch.cluster.connection import connect
from crowdview.pipeline.batch.cluster.piece import Made, Order, Refusal, portable_task
from crowdview.pipeline.batch.runner import RunnerLost

PATIENCE_SECONDS = 60
"""How long to wait for a worker to start, or to come back."""
_POLL_SECONDS, _CENSUS_SECONDS = 0.05, 1.0
_PIECES_PER_THREAD = 2


@dataclass(eq=False)
class Piece:
    order: Order
    numbers: range
    refusals: Refusal
    """Shared by the pieces of one recording."""
    future: "Future[Made | Refusal] | None" = None
    place: int = field(default_factory=count().__next__)

    @property
    def is_made(self) -> bool:
        return bool(self.future and self.future.status == "finished" and self.future.type is list)


class Dispatch:
    """Dask itself repeats the work of a worker that dies. Results wait on the workers."""

    def __init__(self, address: str) -> None:
        self._address, self._task = address, portable_task()
        self._client = connect(address)
        self.pieces: deque[Piece] = deque()
        self._workers: dict[str, int] = {}
        self._counted = self._last_loss = -float("inf")
        self._census()
        if not self._workers:
            self._last_loss = time.monotonic()

    @property
    def threads(self) -> int:
        return sum(self._workers.values())

    @property
    def capacity(self) -> int:
        return _PIECES_PER_THREAD * max(self.threads, 1)

    def tend(self) -> None:
        """Send out the next pieces, and those that were refused."""
        self._census()
        for piece in islice(self.pieces, self.capacity):
            future = piece.future
            if future and future.status == "finished" and not piece.is_made:
                piece.refusals |= cast(Refusal, future.result())
                piece.future = None
            if piece.future is None and (able := self._able(piece)):
                piece.future = self._client.submit(
                    self._task,
                    piece.order,
                    piece.numbers,
                    key=f"crowdview-{uuid4().hex}",
                    priority=-piece.place,
                    # Only a wish, or the piece would be stranded if they all went away.
                    workers=able if piece.refusals else None,
                    allow_other_workers=bool(piece.refusals),
                )

    def wait_for(self, piece: Piece, meanwhile: Callable[[], object]) -> Made:
        while True:
            self.tend()
            meanwhile()
            if piece.future and piece.future.status in ("finished", "error", "cancelled"):
                if made := self._fetch(piece.future):
                    self.pieces.remove(piece)
                    return made
            elif not self._able(piece) and time.monotonic() - self._last_loss > PATIENCE_SECONDS:
                raise self._stranded(piece)
            time.sleep(_POLL_SECONDS)

    def drop(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            piece.future = None  # Dask cancels the work that nobody holds a future for.
            with suppress(ValueError):
                self.pieces.remove(piece)

    def close(self) -> None:
        self._client.close()

    def _fetch(self, future: "Future[Made | Refusal]") -> Made | None:
        """None if the piece must go round again."""
        try:
            made = future.result(timeout=_CENSUS_SECONDS)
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

    def _able(self, piece: Piece) -> list[str]:
        return [worker for worker in self._workers if worker not in piece.refusals]

    def _census(self) -> None:
        if time.monotonic() - self._counted < _CENSUS_SECONDS:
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

    def _lost(self) -> RunnerLost:
        return RunnerLost(f"The connection to the scheduler at {self._address} was lost.")

    def _stranded(self, piece: Piece) -> CrowdviewError:
        if not self._workers:
            return RunnerLost(
                f"The scheduler at {self._address} has had no workers for {PATIENCE_SECONDS} "
                f"seconds. Start some with 'dask worker {self._address}'."
            )
        return CrowdviewError(
            f"No worker can detect in {piece.order['path']}. Each needs the same crowdview, and "
            f"the same footage at the same path. {describe(piece.refusals)}"
        )


def describe(refusals: Refusal) -> str:
    """Each reason once, as a hundred workers may give the same one."""
    workers: dict[str, list[str]] = {}
    for worker, reason in sorted(refusals.items()):
        workers.setdefault(reason, []).append(worker)
    return " ".join(
        f"Worker {first}{f' and {len(others)} more' * bool(others)}: {reason}"
        for reason, (first, *others) in workers.items()
    )
