"""Detect over a stretch of footage, and keep only what counting and pixelation need."""

from collections.abc import Callable

from crowdview.analytics.found import Found
from crowdview.footage import Footage
from crowdview.jobs.detection import Detection
from crowdview.jobs.finder import Finder
from crowdview.jobs.settings import Settings


def find_boxes(
    footage: Footage, frames: range, settings: Settings, report: Callable[[str, int, int], None]
) -> Found:
    finder, tables = Finder(settings), []
    finder.warm_up(lambda: report("Compiling the detector, on this first run only", 0, 1))
    with Detection(footage, finder) as detection:
        report(f"Finding people in {footage.name}", 0, len(frames))
        for done, result in enumerate(detection.results(frames), 1):
            tables.append(Found.of(result.table()))
            report(f"Finding people in {footage.name}", done, len(frames))
    return Found.concatenate(tables)
