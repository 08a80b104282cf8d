"""Figures 5 and 7, and the times: every method on the same frames of one sequence."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from crowdview.core.arrays import Image
from crowdview.core.detections import FrameResult
from crowdview.core.labels import Labels
from crowdview.core.parallel import ordered_map
from crowdview.core.table import BoxTable
from crowdview.detectors.dpm.detector import DpmDetector
from crowdview.detectors.dpm.model import DpmModel
from crowdview.evaluate import Evaluation, evaluate
from crowdview.footage import Footage
from crowdview.methods.scene import SceneContext
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.settings import Settings


@dataclass(frozen=True)
class Trial:
    evaluation: Evaluation
    scan_seconds: float
    """The median processor time for a frame, on one thread."""
    decide_seconds: float


def lean_pipeline(settings: Settings, model: DpmModel) -> FramePipeline:
    """A pipeline that scores only the part types that its method uses, for a fair timing."""
    bias = None
    if unused := list(settings.method.unused_types):
        bias = model.components[0].type_bias[0].copy()
        bias[unused] = np.nan
    pipeline = FramePipeline(settings, DpmDetector(model, bias))
    pipeline.warm_up(lambda: None)
    return pipeline


def run_trials(
    pipelines: Sequence[FramePipeline],
    footage: Footage,
    frames: range,
    truth: Labels,
    workers: int | None = None,
    advance: Callable[[], object] = lambda: None,
) -> list[Trial]:
    """Score and time each pipeline. They take turns on each frame, so load slows them alike."""
    tables, seconds = [], []
    images = ((frame, footage.read(frame)) for frame in frames)
    for turns in ordered_map(partial(_take_turns, pipelines), images, workers):
        tables.append([table for table, _, _ in turns])
        seconds.append([times for _, *times in turns])
        advance()
    runs = [
        Labels(BoxTable.concatenate(found), covered=np.array(frames))
        for found in zip(*tables, strict=True)
    ]
    medians = np.median(np.array(seconds), axis=0).tolist()
    return [Trial(evaluate(truth, run), *times) for run, times in zip(runs, medians, strict=True)]


def _take_turns(
    pipelines: Sequence[FramePipeline], work: tuple[int, Image]
) -> list[tuple[BoxTable, float, float]]:
    frame, image = work
    turns = []
    for pipeline in pipelines:
        start = time.thread_time()
        responses = pipeline.scan(image, SceneContext())
        scanned = time.thread_time()
        found = pipeline.decide(image, responses, SceneContext()).detections
        decided = time.thread_time()
        turns.append((FrameResult(frame, found).table(), scanned - start, decided - scanned))
    return turns
