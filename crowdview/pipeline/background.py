"""Detection in a subprocess, so that it shares no GIL with the window."""

import os
import threading
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError, message_of
from crowdview.core.progress import Cancelled, cancellable
from crowdview.pipeline.recipe import Recipe, recipe_key, recipe_of
from crowdview.pipeline.workers import receive_from_parent, run_in_subprocess, send_to_parent

if TYPE_CHECKING:
    from crowdview.pipeline.scheduling import FrameSchedule
    from crowdview.pipeline.settings import Settings


@dataclass(frozen=True)
class DetectionRequest:
    """What to detect in, and the frame to begin with."""

    footage: Path
    settings: "Settings"
    in_view: int = 1
    done: Sequence[int] = ()
    """Frames that have a result already, when resuming."""
    recipe: Recipe | None = None
    """That of the run. The subprocess loads the model and code anew, so they may differ."""


@dataclass(frozen=True)
class Compiling:
    """The kernels are being compiled, as on a first run."""


@dataclass(frozen=True)
class Ended:
    """The last event. Without an error, every frame has its final result."""

    error: str | None = None


class BackgroundDetection:
    """Detects in a whole footage in a subprocess, and queues the results.

    It starts at once. The process ends when it is done, when cancelled, or with its parent.
    """

    def __init__(self, request: DetectionRequest) -> None:
        # With a heap for each thread, glibc keeps 200 MB more of what the scans have freed.
        os.environ.setdefault("MALLOC_ARENA_MAX", "1")
        self._events: SimpleQueue[FrameResult | Compiling | Ended] = SimpleQueue()
        self._views: SimpleQueue[int] = SimpleQueue()
        self._is_cancelled, self._in_view = False, request.in_view
        self._listener = threading.Thread(
            target=self._listen, args=(request,), name="crowdview-listen", daemon=True
        )
        self._listener.start()

    def look_at(self, frame: int) -> None:
        """Have this frame, and those after it, detected next."""
        if frame != self._in_view:
            self._in_view = frame
            self._views.put(frame)

    def events(self) -> "list[FrameResult | Compiling | Ended]":
        """What has arrived since the last call. It never waits."""
        return [self._events.get() for _ in range(self._events.qsize())]

    def cancel(self) -> None:
        self._is_cancelled = True

    def wait(self) -> None:
        self._listener.join()

    def _check(self) -> None:
        if self._is_cancelled:
            raise Cancelled

    def _listen(self, request: DetectionRequest) -> None:
        work, ended = partial(_detect, request), Ended()
        try:
            with cancellable(self._check):
                run_in_subprocess(
                    work, name="The detector", receive=self._events.put, outbox=self._views
                )
        except CrowdviewError as error:
            ended = Ended(message_of(error))
        except Exception:
            ended = Ended(f"The detector failed, which is a bug.\n\n{traceback.format_exc()}")
        if not self._is_cancelled:
            self._events.put(ended)


def _detect(request: DetectionRequest) -> None:
    from crowdview.footage import open_footage
    from crowdview.pipeline.frame import FramePipeline
    from crowdview.pipeline.runner import DetectionRunner
    from crowdview.pipeline.scheduling import FrameSchedule, detect_view_first

    pipeline = FramePipeline(request.settings)
    if request.recipe:
        present = recipe_of(request.settings, request.recipe["footage"], pipeline.detector.digest)
        if recipe_key(present) != recipe_key(request.recipe):
            if present["code"] != request.recipe["code"]:
                raise CrowdviewError("crowdview has changed since it was started. Start it again.")
            is_method = present.get("method code") != request.recipe.get("method code")
            what = "method's code" if is_method else "model file"
            what = "file of boxes" if request.settings.candidates and not is_method else what
            raise CrowdviewError(f"The {what} has changed since this run began. Start a new run.")
    with open_footage(request.footage) as footage, DetectionRunner(footage, pipeline) as detection:
        if request.in_view not in request.done:
            found = pipeline.first_guess(footage.read(request.in_view))
            if found is not None:
                send_to_parent(FrameResult(request.in_view, found))
        pipeline.warm_up(lambda: send_to_parent(Compiling()))
        schedule = FrameSchedule(footage.frame_count, request.done, request.in_view)
        threading.Thread(target=_follow_view, args=(schedule,), daemon=True).start()
        detect_view_first(detection, schedule, send_to_parent)


def _follow_view(schedule: "FrameSchedule") -> None:
    while True:
        schedule.look_at(receive_from_parent())
