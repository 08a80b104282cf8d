"""The live score of every run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.arrays import Ints
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate import Evaluation, LiveScore, Matches
from crowdview.evaluate.live import FrameCounts
from crowdview.evaluate.matching import match
from crowdview.evaluate.protocols import choose_protocol
from crowdview.footage import Footage
from crowdview.gui.session.playhead import Playhead
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.truth import ShownTruth, TruthSource, people_on
from crowdview.gui.tasks import Backlog, retire
from crowdview.pipeline.runs import Run
from crowdview.project.truth import Truth

_NO_FRAMES = np.zeros(0, np.int64)


class _Entry(NamedTuple):
    run: Run
    original: bool
    """Whether it is scored against the truth as imported, rather than as it stands."""


class Score(QObject):
    """Scores every run against the truth in the background, matching only frames that change."""

    changed = Signal()
    """Some run's evaluation has changed."""
    rules_changed = Signal()
    """The protocol or IoU has changed, or has become ready for `matches`."""

    def __init__(
        self, parent: QObject, footage: Footage, playhead: Playhead, truth: ShownTruth, runs: Runs
    ) -> None:
        super().__init__(parent)
        self.rules = choose_protocol("paper")
        self.by_miss_rate = False
        """Whether curves show miss rate rather than precision and recall."""
        self._footage = footage
        self._playhead, self._truth, self._runs = playhead, truth, runs
        self._classes: Sequence[str] = ()
        self._backlogs: dict[_Entry, Backlog] = {}
        self._counts: dict[_Entry, FrameCounts] = {}
        self._kernels_loaded = False
        playhead.indexed.connect(self._start_over)
        truth.replaced.connect(self._start_over)
        truth.edited.connect(self._follow_edit)
        runs.listed.connect(self._follow_runs)
        runs.renamed.connect(self.changed)
        runs.filled.connect(self._follow_results)

    def set_rules(self, protocol: str, iou: float | None = None) -> None:
        rules = choose_protocol(protocol, iou)
        if rules.by_miss_rate != self.rules.by_miss_rate:
            self.by_miss_rate = rules.by_miss_rate
        self.rules = replace(rules, size_of=lambda frame: self._footage.frame_info(frame).size)
        self._kernels_loaded = False
        self._start_over()
        self.rules_changed.emit()

    def show_miss_rate(self, wanted: bool) -> None:
        self.by_miss_rate = wanted
        self.changed.emit()

    def evaluation(self, run: Run | None, *, original: bool = False) -> Evaluation | None:
        """Return a run's evaluation: None without truth, and for a moment after a fresh start.

        With `original`, it is against the truth as imported, and None until that is edited.
        """
        counts = self._counts.get(_Entry(run, original)) if run else None
        return counts.evaluation if counts else None

    def frame_counts(self, run: Run | None) -> FrameCounts | None:
        return self._counts.get(_Entry(run, False)) if run else None

    @property
    def adopted_count(self) -> int:
        source = self._truth.source
        return source.adopted_count if isinstance(source, Truth) else 0

    def matches(self, frame: int, truth: BoxTable, detections: BoxTable) -> Matches | None:
        """Match one frame at once, so that the marks on the canvas never lag an edit.

        Returns None until the background scoring has loaded the matcher.
        """
        if not self._kernels_loaded:
            return None
        return match(truth, detections, np.array([frame]), self.rules, self._classes)

    def _start_over(self) -> None:
        self._forget(list(self._backlogs))
        self._follow_runs()

    def _forget(self, entries: list[_Entry]) -> None:
        for entry in entries:
            retire(self._backlogs.pop(entry))
            self._counts.pop(entry, None)

    def _original(self) -> TruthSource | None:
        """The truth as it was imported, once there is an edited one to tell it from."""
        source = self._truth.source
        original = source.imported if isinstance(source, Truth) else None
        return original if original and not original.is_blank else None

    def _follow_runs(self) -> None:
        kinds = (False, True) if self._original() else (False,)
        wanted = [_Entry(run, original) for original in kinds for run in self._runs.all]
        self._forget([entry for entry in self._backlogs if entry not in wanted])
        for entry in wanted:
            if entry not in self._backlogs and (source := self._source(entry)):
                labels = source.labels(_NO_FRAMES)
                if not entry.original:
                    self._classes = labels.classes
                self._backlogs[entry] = self._backlog(entry, labels)
                self._backlogs[entry].add(self._playhead.all_frames())
        self.changed.emit()

    def _source(self, entry: _Entry) -> TruthSource | None:
        return self._original() if entry.original else self._truth.source

    def _follow_edit(self, frames: Ints) -> None:
        for run in self._runs.all:
            self._rescore(_Entry(run, False), frames)
        if bool(self._original()) != any(entry.original for entry in self._backlogs):
            self._follow_runs()

    def _follow_results(self, run: Run, frames: Ints) -> None:
        for original in (False, True):
            self._rescore(_Entry(run, original), frames)

    def _rescore(self, entry: _Entry, frames: Ints) -> None:
        if entry in self._backlogs:
            self._backlogs[entry].add(frames[frames <= self._playhead.frame_count])

    def _backlog(self, entry: _Entry, labels: Labels) -> Backlog:
        live, run = LiveScore.for_truth(labels, self.rules), entry.run

        def prepare(frames: Ints) -> Callable[[], FrameCounts]:
            source = self._source(entry)

            def work() -> FrameCounts:
                people, labelled = people_on(source, frames)
                scored = labelled & run.analysed(frames)
                if not scored.all():
                    live.drop_frames(frames[~scored])
                live.set_frames(frames[scored], people, run.on_frames(frames[scored]))
                _ = live.evaluation().ap  # Worked out here, and cached for the interface thread.
                return live.frame_counts()

            return work

        def publish(counts: FrameCounts) -> None:
            self._counts[entry] = counts
            if not self._kernels_loaded:
                self._kernels_loaded = True
                self.rules_changed.emit()
            self.changed.emit()

        return Backlog(self, prepare, publish)
