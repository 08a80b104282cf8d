"""Work on several threads, for kernels that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_USUAL_WORKERS = 8
"""Each worker holds a frame's features, and past this the GIL is the limit."""


def usual_workers() -> int:
    """The default number of threads: one for each usable core, up to a limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_USUAL_WORKERS)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """As `Executor.map`, but it draws items only a little ahead, so memory stays level."""
    workers = workers or usual_workers()
    pool = ThreadPoolExecutor(workers, thread_name_prefix="crowdview")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 3 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
