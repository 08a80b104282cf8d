"""Figures 5 and 7, and the times: every method on the same frames of one sequence."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from crowdview.core.arrays import Image
from crowdview.core.labels import Labels
from crowdview.core.parallel import ordered_map
from crowdview.core.table import BoxTable
from crowdview.decide.scene import Context
from crowdview.evaluate import Evaluation, evaluate
from crowdview.footage import Footage
from crowdview.jobs.results import FrameResult
from crowdview.jobs.search.finder import Finder
from crowdview.jobs.search.parts import PartSearch
from crowdview.jobs.settings import Settings
from crowdview.scan.model import Model
from crowdview.scan.scanner import Scanner


@dataclass(frozen=True)
class Trial:
    evaluation: Evaluation
    scan_seconds: float
    """The median processor time for a frame, on one thread."""
    decide_seconds: float


def lean_finder(settings: Settings, model: Model) -> Finder:
    """One that scores only the detectors that its method uses, so that its time is its own."""
    finder = Finder(settings, model)
    used = np.isfinite(finder.floors)
    if not used.all():
        bias = model.components[0].detector_bias[0]
        finder.search = PartSearch(settings, Scanner(model, np.where(used, bias, np.nan)))
    finder.warm_up(lambda: None)
    return finder


def run_trials(
    finders: Sequence[Finder],
    footage: Footage,
    frames: range,
    truth: Labels,
    workers: int | None = None,
    advance: Callable[[], object] = lambda: None,
) -> list[Trial]:
    """The finders take turns on each frame, so a busy machine slows them alike."""
    tables, seconds = [], []
    images = ((frame, footage.read(frame)) for frame in frames)
    for turns in ordered_map(partial(_take_turns, finders), images, workers):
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
    finders: Sequence[Finder], work: tuple[int, Image]
) -> list[tuple[BoxTable, float, float]]:
    frame, image = work
    turns = []
    for finder in finders:
        start = time.thread_time()
        responses = finder.scan(image, Context(), finder.floors, None)
        scanned = time.thread_time()
        found = finder.decide(image, responses, Context()).detections
        decided = time.thread_time()
        turns.append((FrameResult(frame, found).table(), scanned - start, decided - scanned))
    return turns
