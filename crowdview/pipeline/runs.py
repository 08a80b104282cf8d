"""Runs: one method's detections on one footage, or detections from a file."""

import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.detections import Detections, FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import LabelLookup, Labels, covers, rows_per_frame
from crowdview.core.parts import PartType
from crowdview.core.scores import ScoreRange
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.detectors.base import Detector
from crowdview.evaluate.matching import SCORE_IF_NONE
from crowdview.evaluate.tracking import has_tracks, usual_cutoff
from crowdview.pipeline.recipe import Recipe, recipe_key, recipe_of
from crowdview.project import Project, StoredRun
from crowdview.project.blocks import joined
from crowdview.project.runs import RunList

if TYPE_CHECKING:
    from crowdview.pipeline.settings import Settings

_FRAMES_FOR_RANGE = 200


class Run(ABC):
    """Detections on one footage. Any thread may read them. `frames` are always sorted."""

    name: str
    scores: ScoreRange
    finished = True
    """False while results may still arrive."""
    stored: StoredRun | None = None
    of_other_footage = False
    """True if the project was moved to different footage after this run was made."""

    @abstractmethod
    def analysed(self, frames: Ints) -> Flags:
        """Which of these frames have a result, even an empty one."""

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

    def hypotheses(self, frame: int) -> Detections | None:
        """Row for row with `on_frame`, where the run knows detector types and parts."""
        return None

    def save(self, runs: RunList) -> None:
        """Write what the project does not have yet. One thread at a time may call it."""
        self.stored = self.stored or runs.add_imported(self.name, self.labels())


class ImportedRun(Run):
    """Detections from a label file, held in memory."""

    def __init__(self, name: str, labels: Labels) -> None:
        self.name = name
        self._labels = labels
        score = np.nan_to_num(labels.boxes.score, nan=SCORE_IF_NONE)
        self._lookup = LabelLookup(replace(labels, boxes=replace(labels.boxes, score=score)))
        self.scores = score_range(score)
        people = labels.people()
        if has_tracks(people) and (people.track != NO_TRACK).all():
            # A tracker's own file has had its cut-off already, and `eval` scores it whole.
            self.scores = replace(self.scores, cutoff=self.scores.low)

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: imported, {len(self._labels.boxes):,} boxes>"

    def repeats(self, other: Run) -> bool:
        """Whether it has the same boxes, under any name, as when a project is opened again."""
        if not isinstance(other, ImportedRun) or other.of_other_footage:
            return False
        mine, theirs = self._labels, other._labels
        return mine.person_classes == theirs.person_classes and all(
            np.array_equal(getattr(mine.boxes, name), getattr(theirs.boxes, name), equal_nan=True)
            for name in ("frame", "box", "score", "track", "class_index")
        )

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


class FrameByFrameRun(Run):
    """Fills as results arrive, in any order. A later result for a frame replaces an earlier one.

    A result stays in memory until `save`. After that only its scores do, and the rest is read
    from the project when it is wanted.
    """

    def __init__(self, name: str, scores: ScoreRange, recipe: Recipe) -> None:
        self.name, self.scores, self.recipe = name, scores, recipe
        self.finished = False
        self._lock = threading.Lock()
        self._unsaved: dict[int, FrameResult] = {}
        self._score_bytes: dict[int, bytes | None] = {}
        """For every analysed frame. None until the frame has been read."""
        self._last_read: FrameResult | None = None

    def __repr__(self) -> str:
        frames, state = self.frames(), "" if self.finished else ", unfinished"
        span = f" from {frames[0]} to {frames[-1]}" if len(frames) else ""
        return f"<Run {self.name!r}: {len(frames):,} analysed frames{span}{state}>"

    def continue_from(self, stored: StoredRun) -> Self:
        """Take over the name and results of a stored run, and return self."""
        self.name, self.stored, self.finished = stored.name, stored, stored.finished
        self._score_bytes = dict.fromkeys(stored.analysed().tolist())
        return self

    @property
    def analysed_count(self) -> int:
        return len(self._score_bytes)

    def put(self, result: FrameResult) -> None:
        with self._lock:
            self._unsaved[result.frame], self._last_read = result, None
            self._score_bytes[result.frame] = result.detections.score.astype(float).tobytes()

    def save(self, runs: RunList) -> None:
        stored = self.stored = self.stored or runs.start(self.name, self.recipe)
        finished = self.finished  # Read first, so that the mark never goes ahead of a result.
        for frame, result in self._unsaved.copy().items():
            stored.put(frame, result.detections)
            with self._lock:
                if self._unsaved[frame] is result:
                    del self._unsaved[frame]
        if finished and not stored.finished:
            stored.finish()

    def frames(self) -> Ints:
        """The sorted frames that have a result."""
        return np.sort(np.array(list(self._score_bytes), np.int64))

    def analysed(self, frames: Ints) -> Flags:
        return np.fromiter(map(self._score_bytes.__contains__, frames.tolist()), bool, len(frames))

    def on_frame(self, frame: int) -> BoxTable:
        result = self._result(frame)
        return BoxTable.build() if result is None else result.table()

    def on_frames(self, frames: Ints) -> BoxTable:
        unsaved = self._unsaved.copy()
        is_fresh = np.isin(frames, list(unsaved))
        tables = [unsaved[frame].table() for frame in frames[is_fresh].tolist()]
        if stored := self.stored:
            tables.append(stored.labels(frames[~is_fresh]).boxes)
        return joined(tables).in_frame_order()

    def counts(self, frames: Ints, cutoff: float) -> Ints:
        known, wanted = self._score_bytes, frames.tolist()
        if unread := [frame for frame in wanted if known.get(frame, b"") is None]:
            found = self.on_frames(np.array(unread))
            parts = np.split(found.score, np.searchsorted(found.frame, unread[1:]))
            with self._lock:
                for frame, part in zip(unread, parts, strict=True):
                    if known[frame] is None:
                        known[frame] = part.tobytes()
        each = [known.get(frame) or b"" for frame in wanted]
        scores = np.frombuffer(b"".join(each))
        sizes = np.fromiter(map(len, each), np.int64, len(each)) // scores.itemsize
        return rows_per_frame(np.repeat(frames, sizes)[scores >= cutoff], frames)

    def labels(self) -> Labels:
        frames = self.frames()
        boxes = self.on_frames(frames)
        return Labels(replace(boxes, id=np.arange(1, len(boxes) + 1)), covered=frames)

    def _result(self, frame: int) -> FrameResult | None:
        with self._lock:
            result = self._unsaved.get(frame) or self._last_read
            if result and result.frame == frame:
                return result
            version = self._score_bytes.get(frame)
        stored = self.stored
        if stored is None or (columns := stored.columns(frame)) is None:
            return None
        result = FrameResult(frame, Detections.build(**columns))
        with self._lock:
            if frame not in self._unsaved and self._score_bytes.get(frame) is version:
                self._last_read = result
        return result


class DetectedRun(FrameByFrameRun):
    """A run made by the present model and code, so that it can be resumed and explained."""

    def __init__(
        self, settings: "Settings", detector: Detector, footage_fingerprint: str = ""
    ) -> None:
        recipe = recipe_of(settings, footage_fingerprint, detector.digest)
        super().__init__(settings.method.name, settings.method.scores, recipe)
        self.settings, self.detector = settings, detector

    @classmethod
    def prepare(cls, settings: "Settings", footage_fingerprint: str = "") -> "DetectedRun":
        """An empty run. It loads and checks the model, so call it off the interface thread."""
        from crowdview.pipeline.frame import FramePipeline

        return cls(settings, FramePipeline(settings).detector, footage_fingerprint)

    @property
    def part_types(self) -> tuple[PartType, ...]:
        """Those that both its detector and its method use."""
        unused = self.settings.method.unused_types
        return tuple(each for each in self.detector.part_types if each not in unused)

    def is_made_as(self, recipe: Recipe) -> bool:
        """Whether that recipe gives the same results as this run's."""
        return recipe_key(self.recipe) == recipe_key(recipe)

    def hypotheses(self, frame: int) -> Detections | None:
        result = self._result(frame)
        return None if result is None else result.detections


def restore_run(stored: StoredRun, project: Project) -> Run:
    """Load a run from a project.

    One whose model, footage or code has changed since keeps its boxes, and nothing more.
    """
    run = _restored(stored, project)
    run.of_other_footage = stored.is_of_other_footage(project.fingerprint)
    if run.of_other_footage:
        run.name += " (other footage)"
    elif not isinstance(run, DetectedRun | ImportedRun):
        run.name += " (earlier)"
    return run


def _restored(stored: StoredRun, project: Project) -> Run:
    if stored.recipe is None:
        imported = ImportedRun(stored.name, stored.labels())
        imported.stored = stored
        return imported
    from crowdview.pipeline.settings import Settings

    with suppress(CrowdviewError, LookupError, ValueError, TypeError):
        settings = Settings.from_json(stored.recipe["settings"])
        run = DetectedRun.prepare(settings, project.fingerprint)
        if run.is_made_as(stored.recipe):
            return run.continue_from(stored)
    frames = stored.analysed()
    sample = stored.labels(frames[:: len(frames) // _FRAMES_FOR_RANGE + 1]).boxes.score
    earlier = FrameByFrameRun(stored.name, score_range(sample), stored.recipe)
    return earlier.continue_from(stored)


def score_range(scores: Floats) -> ScoreRange:
    """The span of these scores, or 0 to 1 for probabilities, with their usual cut-off."""
    low, high = (float(scores.min()), float(scores.max())) if len(scores) else (0.0, 1.0)
    if low >= 0 and high <= 1:
        low, high = 0.0, 1.0
    return ScoreRange(low, high if high > low else low + 1, usual_cutoff(scores))
