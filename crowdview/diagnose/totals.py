"""The cause of every error of a run."""

from collections.abc import Callable, Generator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.diagnose.causes import NOT_DETECTED, Evidence, why_false, why_missed
from crowdview.evaluate import Matches
from crowdview.footage import open_footage
from crowdview.pipeline.runs import DetectedRun, Run


@dataclass(frozen=True, eq=False)
class Case:
    frame: int
    missed: bool
    """A missed person, or else a false alarm."""
    id: int
    """In the truth, or among the detections."""
    box: Boxes
    cause: str


def cases_by_frame(
    footage_path: Path, run: Run, matches: Matches, cutoff: float
) -> Generator[list[Case], None, None]:
    """For each scored frame in turn. A frame is decided again only where its boxes do not tell."""
    with ExitStack() as stack:
        traced = _tracer(footage_path, run, stack) if isinstance(run, DetectedRun) else None
        for frame in matches.frames.tolist():
            evidence = Evidence(matches.on_frame(frame), cutoff)
            misses = _misses(frame, evidence)
            if traced and any(case.cause == NOT_DETECTED for case in misses):
                misses = _misses(frame, traced(frame, evidence))
            yield misses + _false_alarms(frame, evidence, run)


def _tracer(path: Path, run: DetectedRun, stack: ExitStack) -> Callable[[int, Evidence], Evidence]:
    """From stored scans and without tracking, whose result is in the run's own boxes."""
    from crowdview.methods.scene import thumbnail
    from crowdview.pipeline.frame import FramePipeline
    from crowdview.pipeline.runner import DetectionRunner

    footage, pipeline = (
        stack.enter_context(open_footage(path)),
        FramePipeline(run.settings, run.detector),
    )
    detection = stack.enter_context(DetectionRunner(footage, pipeline, workers=1))

    def traced(frame: int, evidence: Evidence) -> Evidence:
        image, context = footage.read(frame), None
        if run.settings.method.tracks:
            context = pipeline.context(detection.scene(frame), image, thumbnail(image))
        trace = pipeline.trace(image, context, detection.store)
        return replace(evidence, trace=trace, heights=run.settings.heights)

    return traced


def _misses(frame: int, evidence: Evidence) -> list[Case]:
    truth = evidence.matches.truth
    return [
        Case(frame, True, int(truth.id[row]), truth.box[row], why_missed(evidence, row).label)
        for row in np.flatnonzero(evidence.matches.missed(evidence.cutoff)).tolist()
    ]


def _false_alarms(frame: int, evidence: Evidence, run: Run) -> list[Case]:
    found, known = evidence.matches.detections, run.hypotheses(frame)
    filled = set() if known is None else set(run.on_frame(frame).id[known.filled])
    return [
        Case(
            frame,
            False,
            int(found.id[row]),
            found.box[row],
            why_false(evidence, row, found.id[row] in filled).label,
        )
        for row in np.flatnonzero(evidence.matches.false_alarms(evidence.cutoff)).tolist()
    ]
