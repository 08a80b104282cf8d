"""Where detection runs: on this machine, or on a cluster."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Report
from crowdview.footage import Footage
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner, reported_results

Results = Callable[[str, Report], Generator[FrameResult]]
"""Given the name of the stage and where to report it, yields each frame's result in order."""


class RunnerLost(CrowdviewError):
    """No other recording would fare better."""


class Runner(Protocol):
    def begin(self, footage: Footage, frames: range, still_to_come: int) -> Results:
        """Take the results of recordings in the order that they were begun."""

    def wants_more(self) -> bool:
        """Whether to begin another recording before taking the results of the first."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class ThisMachine:
    pipeline: FramePipeline
    workers: int | None
    reuse: bool

    def begin(self, footage: Footage, frames: range, still_to_come: int) -> Results:
        return partial(self._results, footage, frames)

    def wants_more(self) -> bool:
        return False

    def close(self) -> None:
        """Nothing outlives a recording."""

    def _results(
        self, footage: Footage, frames: range, stage: str, report: Report
    ) -> Generator[FrameResult]:
        with DetectionRunner(footage, self.pipeline, self.workers, self.reuse) as detection:
            yield from reported_results(detection, frames, stage, report)
