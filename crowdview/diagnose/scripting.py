"""What the commands do, as functions for scripts."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.frames import ALL_FRAMES, chosen_frames, frame_number
from crowdview.core.labels import Labels
from crowdview.diagnose.traces import trace_to_json
from crowdview.evaluate import Evaluation, evaluate
from crowdview.evaluate.protocols import Protocol, choose_protocol
from crowdview.evaluate.report import ReportSpec
from crowdview.evaluate.sequences import on_footage
from crowdview.evaluate.tracking import default_cutoff
from crowdview.footage import Footage, open_footage
from crowdview.formats import Imported
from crowdview.methods.trace import Trace
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.runs import DetectedRun, Run
from crowdview.pipeline.settings import Settings
from crowdview.pipeline.study import FrameStudy


def detect(
    footage: Footage | Path | str,
    settings: Settings | None = None,
    frames: Iterable[int] | int | str | None = ALL_FRAMES,
) -> DetectedRun:
    """Detect people in footage, as `crowdview detect` does. Frames count from 1."""
    pipeline = FramePipeline(settings or Settings())
    run = DetectedRun(pipeline.settings, pipeline.detector)
    with _opened(footage) as source, DetectionRunner(source, pipeline) as detection:
        wanted = chosen_frames(ALL_FRAMES if frames is None else frames, source.frame_count)
        for result in detection.results_on(wanted):
            run.put(result)
    run.finished = True
    return run


def evaluate_run(
    truth: Imported | Labels,
    run: Run | Imported | Labels,
    protocol: str = "paper",
    iou: float | None = None,
    *,
    footage: Footage | Path | str | None = None,
) -> Evaluation:
    """Score detections against truth, over the frames that are both labelled and analysed.

    `footage` gives the frames' number and sizes, as `crowdview eval --footage` does.
    """
    rules = choose_protocol(protocol, None if iou is None else float(iou))
    return evaluate(_truth(truth, footage, rules), _labels(run), protocol=rules)


def evaluation_report(
    truth: Imported | Labels,
    run: Run | Imported | Labels,
    protocol: str = "paper",
    iou: float | None = None,
    *,
    footage: Footage | Path | str | None = None,
    cutoff: float | None = None,
) -> dict[str, Any]:
    """Return what `crowdview eval --json` prints, with track scores and the protocol's own."""
    rules, found = choose_protocol(protocol, None if iou is None else float(iou)), _labels(run)
    limit = None if cutoff is None else float(cutoff)
    spec = ReportSpec(rules, cutoff=limit, default_cutoff=default_cutoff(found.people()))
    report, _ = spec.build(_truth(truth, footage, rules), found)
    return report | {"notices": list(map(window_text, report["notices"]))}


def explain(
    footage: Footage | Path | str, frame: int, settings: Settings | None = None
) -> dict[str, Any]:
    """Return how one frame was decided, as `crowdview explain --json` prints it."""
    settings = settings or Settings()
    with _opened(footage) as source:
        frame = frame_number(frame, source.frame_count)
        return explanation(frame, settings, trace_frame(source, frame, settings))


def explanation(frame: int, settings: Settings, trace: Trace) -> dict[str, Any]:
    return {"frame": frame, "settings": settings.to_json(), **trace_to_json(trace)}


def trace_frame(
    footage: Footage,
    frame: int,
    settings: Settings,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Trace:
    """Decide one frame as a run would, and return its trace."""
    with DetectionRunner(footage, FramePipeline(settings)) as detection:
        return FrameStudy(detection, frame, report=report).trace()


def _opened(footage: Footage | Path | str) -> AbstractContextManager[Footage]:
    """Footage that the caller opened stays open."""
    return nullcontext(footage) if isinstance(footage, Footage) else open_footage(Path(footage))


def _truth(
    given: Imported | Labels, footage: Footage | Path | str | None, rules: Protocol
) -> Labels:
    if footage is None:
        return _labels(given)
    with _opened(footage) as source:
        return on_footage(_labels(given), source, sizes=rules.clips)


def _labels(given: Run | Imported | Labels) -> Labels:
    if isinstance(given, Run):
        return given.labels()
    if isinstance(given, Imported):
        return given.labels
    if isinstance(given, Labels):
        return given
    raise CrowdviewError(
        f"Cannot score a {type(given).__name__}. Give what detect or read_labels returns."
    )
