"""Runs: one method's detections on one footage, or detections from a file."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.decide.method import ScoreRange
from crowdview.evaluate.matching import SCORE_IF_NONE
from crowdview.jobs.lookup import LabelLookup, covers, rows_per_frame
from crowdview.scan.hypotheses import Hypotheses
from crowdview.scan.model import Model

if TYPE_CHECKING:
    from crowdview.jobs.results import FrameResult
    from crowdview.jobs.settings import Settings


class Run(ABC):
    """Any thread may read a run. `frames` are always sorted."""

    name: str
    scores: ScoreRange
    finished = True
    """False while results may still arrive."""

    @abstractmethod
    def analysed(self, frames: Ints) -> Flags: ...

    @abstractmethod
    def on_frame(self, frame: int) -> BoxTable:
        """The people found there. Each has a score."""

    @abstractmethod
    def on_frames(self, frames: Ints) -> BoxTable: ...

    @abstractmethod
    def labels(self) -> Labels:
        """Everything, for export and for whole-footage scoring."""

    @abstractmethod
    def counts(self, frames: Ints, cutoff: float) -> Ints:
        """Per frame: the detections that score `cutoff` or more."""

    def hypotheses(self, frame: int) -> Hypotheses | None:
        """Row for row with `on_frame`, where the run knows detector types and parts."""
        return None


class ImportedRun(Run):
    def __init__(self, name: str, labels: Labels) -> None:
        self.name = name
        self._labels = labels
        score = np.nan_to_num(labels.boxes.score, nan=SCORE_IF_NONE)
        self._lookup = LabelLookup(replace(labels, boxes=replace(labels.boxes, score=score)))
        self.scores = score_range(score)

    def analysed(self, frames: Ints) -> Flags:
        return covers(self._labels, frames)

    def on_frame(self, frame: int) -> BoxTable:
        return self.on_frames(np.array([frame]))

    def on_frames(self, frames: Ints) -> BoxTable:
        return self._lookup.labels(frames).people()

    def labels(self) -> Labels:
        return self._labels

    def counts(self, frames: Ints, cutoff: float) -> Ints:
        found = self.on_frames(frames)
        return rows_per_frame(found.frame[found.score >= cutoff], frames)


class DetectedRun(Run):
    """Fills as results arrive, in any order. A later result for a frame replaces an earlier one."""

    def __init__(self, settings: "Settings", model: Model) -> None:
        self.name = settings.method_name
        self.scores = settings.method.scores
        self.settings = settings
        self.model = model
        self.finished = False
        self._results: dict[int, FrameResult] = {}

    @classmethod
    def prepare(cls, settings: "Settings") -> "DetectedRun":
        """An empty run. It loads and checks the model, so call it off the interface thread."""
        from crowdview.jobs.finder import Finder

        return cls(settings, Finder(settings).model)

    @property
    def analysed_count(self) -> int:
        return len(self._results)

    def put(self, result: "FrameResult") -> None:
        self._results[result.frame] = result

    def frames(self) -> Ints:
        return np.sort(np.array(list(self._results), np.int64))

    def analysed(self, frames: Ints) -> Flags:
        return np.array([frame in self._results for frame in frames.tolist()], bool)

    def on_frame(self, frame: int) -> BoxTable:
        result = self._results.get(frame)
        return BoxTable.build() if result is None else result.table()

    def on_frames(self, frames: Ints) -> BoxTable:
        tables = [self.on_frame(frame) for frame in frames[self.analysed(frames)].tolist()]
        return BoxTable.concatenate(tables) if tables else BoxTable.build()

    def counts(self, frames: Ints, cutoff: float) -> Ints:
        found = map(self.hypotheses, frames.tolist())
        return np.array([0 if f is None else np.count_nonzero(f.score >= cutoff) for f in found])

    def hypotheses(self, frame: int) -> Hypotheses | None:
        result = self._results.get(frame)
        return None if result is None else result.detections

    def labels(self) -> Labels:
        frames = self.frames()
        boxes = self.on_frames(frames)
        return Labels(replace(boxes, id=np.arange(1, len(boxes) + 1)), covered=frames)


def score_range(scores: Floats) -> ScoreRange:
    """Probabilities are cut at a half and margins at 0, unless that would hide every box."""
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (0.0, 1.0)
    if low >= 0 and high <= 1:
        return ScoreRange(0.0, 1.0, 0.5 if high >= 0.5 else 0.0)
    return ScoreRange(low, high if high > low else low + 1, 0.0 if low < 0 < high else low)
