"""What the commands do, as functions for scripts."""

from collections.abc import Callable
from typing import Any

from crowdview.core.frames import ALL_FRAMES, within_footage
from crowdview.core.labels import Labels
from crowdview.decide.trace import Trace
from crowdview.diagnose.account import as_data
from crowdview.evaluate import Evaluation, evaluate
from crowdview.footage import Footage
from crowdview.formats import Imported
from crowdview.jobs.detect.detection import Detection
from crowdview.jobs.detect.study import FrameStudy
from crowdview.jobs.runs import DetectedRun, Run
from crowdview.jobs.search.finder import Finder
from crowdview.jobs.settings import Settings


def detect(
    footage: Footage, settings: Settings | None = None, frames: range = ALL_FRAMES
) -> DetectedRun:
    """What `crowdview detect` writes. Frames count from 1."""
    finder = Finder(settings or Settings())
    run = DetectedRun(finder.settings, finder.model)
    with Detection(footage, finder) as detection:
        for result in detection.results(within_footage(frames, footage.frame_count)):
            run.put(result)
    run.finished = True
    return run


def evaluate_run(
    truth: Imported | Labels, run: Run, protocol: str = "paper", iou: float | None = None
) -> Evaluation:
    """Over the frames that are both labelled and analysed."""
    labels = truth.labels if isinstance(truth, Imported) else truth
    return evaluate(labels, run.labels(), protocol=protocol, iou=iou)


def explain(footage: Footage, frame: int, settings: Settings | None = None) -> dict[str, Any]:
    """What `crowdview explain --json` prints."""
    settings = settings or Settings()
    return explanation(frame, settings, trace_frame(footage, frame, settings))


def explanation(frame: int, settings: Settings, trace: Trace) -> dict[str, Any]:
    return {"frame": frame, "settings": settings.to_json(), **as_data(trace)}


def trace_frame(
    footage: Footage,
    frame: int,
    settings: Settings,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Trace:
    with Detection(footage, Finder(settings)) as detection:
        return FrameStudy(detection, frame, report=report).trace()
