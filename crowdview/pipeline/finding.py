"""Detect over a stretch of footage, with progress."""

from bisect import bisect_right
from collections.abc import Iterator

from crowdview.analytics.found import Found
from crowdview.core.progress import Report
from crowdview.footage import Footage
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.results import FrameResult
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings


def reported_results(
    detection: DetectionRunner, frames: range, stage: str, report: Report
) -> Iterator[FrameResult]:
    detection.pipeline.warm_up(
        lambda: report("Compiling the detector, on this first run only", 0, 1)
    )
    report(stage, 0, len(frames))
    return detection.results(
        frames, lambda frame: report(stage, bisect_right(frames, frame), len(frames))
    )


def find_boxes(footage: Footage, frames: range, settings: Settings, report: Report) -> Found:
    """Keeps only what counting and pixelation need."""
    with DetectionRunner(footage, FramePipeline(settings)) as detection:
        results = reported_results(detection, frames, f"Finding people in {footage.name}", report)
        return Found.concatenate([Found.of(result.table()) for result in results])
