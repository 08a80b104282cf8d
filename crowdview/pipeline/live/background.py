"""Detection in a worker process, so that it shares no GIL with the window."""

import multiprocessing
import os
import queue
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.pipeline.live.schedule import Schedule
from crowdview.pipeline.workers import serve_parent

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings


@dataclass(frozen=True)
class Order:
    footage: Path
    settings: "Settings"
    in_view: int = 1
    done: Sequence[int] = ()
    """Frames that have a result already, when resuming."""
    model_hash: str | None = None
    """That of the model which the run began with."""


@dataclass(frozen=True)
class Compiling:
    """The kernels are being compiled, as on a first run."""


@dataclass(frozen=True)
class Ended:
    """The last event. Without an error, every frame has its final result."""

    error: str | None = None


class BackgroundDetection:
    """Starts at once. The process ends when it is done, when cancelled, or with its parent."""

    def __init__(self, order: Order) -> None:
        # With a heap for each thread, glibc keeps 200 MB more of what the scans have freed.
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(
            target=_work, args=(theirs,), name="crowdview-detect", daemon=True
        )
        self._events: queue.SimpleQueue[FrameResult | Compiling | Ended] = queue.SimpleQueue()
        self._cancelled = threading.Event()
        self._in_view = order.in_view
        self._listener = threading.Thread(
            target=self._listen, args=(order, theirs), name="crowdview-listen", daemon=True
        )
        self._listener.start()

    def look_at(self, frame: int) -> None:
        """Have this frame, and those after it, detected next."""
        self._in_view = frame

    def events(self) -> "list[FrameResult | Compiling | Ended]":
        """What has arrived since the last call. It never waits."""
        return [self._events.get() for _ in range(self._events.qsize())]

    def cancel(self) -> None:
        self._cancelled.set()

    def wait(self) -> None:
        self._listener.join()

    def _listen(self, order: Order, theirs: Connection) -> None:
        ended = Ended("The detector stopped unexpectedly, perhaps for want of memory.")
        try:
            with theirs:
                self._process.start()
        except OSError as error:
            ended = Ended(f"Cannot start the detector: {error.strerror}.")
        else:
            with suppress(EOFError, OSError):
                ended = self._relay(order)
            self._process.kill()
            self._process.join()
        finally:
            self._connection.close()
            if not self._cancelled.is_set():
                self._events.put(ended)

    def _relay(self, order: Order) -> Ended:
        self._connection.send(order)
        told = order.in_view
        while not self._cancelled.is_set():
            if told != self._in_view:
                told = self._in_view
                self._connection.send(told)
            if self._connection.poll(0.02):
                event = self._connection.recv()
                if isinstance(event, Ended):
                    return event
                self._events.put(event)
        return Ended()


def _work(connection: Connection) -> None:
    serve_parent()
    ended = Ended()
    try:
        _detect(connection.recv(), connection)
    except (EOFError, ConnectionError):
        return
    except CrowdviewError as error:
        ended = Ended(str(error))
    except Exception:
        ended = Ended(f"The detector failed, which is a bug.\n\n{traceback.format_exc()}")
    connection.send(ended)
    # The parent may still write, so it is the one to hang up.
    threading.Event().wait()


def _detect(order: Order, connection: Connection) -> None:
    from crowdview.footage import open_footage
    from crowdview.pipeline.frame import FramePipeline
    from crowdview.pipeline.live.watching import detect_as_watched
    from crowdview.pipeline.runner import DetectionRunner

    pipeline = FramePipeline(order.settings)
    if order.model_hash not in (None, pipeline.detector.digest):
        raise CrowdviewError("The model file has changed since this run began. Start a new run.")
    pipeline.warm_up(lambda: connection.send(Compiling()))
    with open_footage(order.footage) as footage, DetectionRunner(footage, pipeline) as detection:
        schedule = Schedule(footage.frame_count, order.done, order.in_view)
        threading.Thread(target=_follow_view, args=(connection, schedule), daemon=True).start()
        detect_as_watched(detection, schedule, connection.send)


def _follow_view(connection: Connection, schedule: Schedule) -> None:
    with suppress(EOFError, OSError):
        while True:
            schedule.look_at(connection.recv())
