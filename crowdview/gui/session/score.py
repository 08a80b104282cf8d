"""The live score of every run."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.core.arrays import Ints
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate import Evaluation, LiveScore, Matches
from crowdview.evaluate.matching import match
from crowdview.evaluate.protocols import choose_protocol
from crowdview.gui.session.playhead import Playhead
from crowdview.gui.session.runs import Runs
from crowdview.gui.session.truth import Truth, people_on
from crowdview.gui.tasks import Backlog, retire
from crowdview.jobs.runs import Run


class Score(QObject):
    """Only the frames that change are matched again, in the background."""

    changed = Signal()
    """Some run's evaluation has changed."""
    rules_changed = Signal()
    """The protocol or IoU has changed, or has become ready for `matches`."""

    def __init__(self, parent: QObject, playhead: Playhead, truth: Truth, runs: Runs) -> None:
        super().__init__(parent)
        self.rules = choose_protocol("paper")
        self._playhead, self._truth, self._runs = playhead, truth, runs
        self._classes: Sequence[str] = ()
        self._backlogs: dict[Run, Backlog] = {}
        self._evaluations: dict[Run, Evaluation] = {}
        self._kernels_loaded = False
        playhead.indexed.connect(self._start_over)
        truth.replaced.connect(self._start_over)
        truth.edited.connect(self._rescore_all_runs)
        runs.listed.connect(self._follow_runs)
        runs.filled.connect(self._rescore)

    def set_rules(self, protocol: str, iou: float | None = None) -> None:
        self.rules = choose_protocol(protocol, iou)
        self._kernels_loaded = False
        self._start_over()
        self.rules_changed.emit()

    def evaluation(self, run: Run | None) -> Evaluation | None:
        """None without truth, and for a moment after a fresh start."""
        return self._evaluations.get(run) if run else None

    def matches(self, frame: int, truth: BoxTable, detections: BoxTable) -> Matches | None:
        """One frame, matched at once, so that the marks on the canvas never lag an edit."""
        if not self._kernels_loaded:
            return None
        return match(truth, detections, np.array([frame]), self.rules, self._classes)

    def _start_over(self) -> None:
        self._forget(list(self._backlogs))
        self._follow_runs()

    def _forget(self, runs: list[Run]) -> None:
        for run in runs:
            retire(self._backlogs.pop(run))
            self._evaluations.pop(run, None)

    def _follow_runs(self) -> None:
        self._forget([run for run in self._backlogs if run not in self._runs.all])
        new = [run for run in self._runs.all if run not in self._backlogs]
        if new and self._truth.source:
            labels = self._truth.source.labels(np.zeros(0, np.int64))
            self._classes = labels.classes
            for run in new:
                self._backlogs[run] = self._backlog(run, labels)
                self._backlogs[run].add(self._playhead.all_frames())
        self.changed.emit()

    def _rescore_all_runs(self, frames: Ints) -> None:
        for run in self._backlogs:
            self._rescore(run, frames)

    def _rescore(self, run: Run, frames: Ints) -> None:
        if run in self._backlogs:
            self._backlogs[run].add(frames[frames <= self._playhead.frame_count])

    def _backlog(self, run: Run, labels: Labels) -> Backlog:
        live = LiveScore.for_truth(labels, self.rules)

        def prepare(frames: Ints) -> Callable[[], Evaluation]:
            source = self._truth.source

            def work() -> Evaluation:
                people, labelled = people_on(source, frames)
                scored = labelled & run.analysed(frames)
                if not scored.all():
                    live.drop_frames(frames[~scored])
                live.set_frames(frames[scored], people, run.on_frames(frames[scored]))
                _ = live.evaluation().ap  # Worked out here, and cached for the interface thread.
                return live.evaluation()

            return work

        def publish(evaluation: Evaluation) -> None:
            self._evaluations[run] = evaluation
            if not self._kernels_loaded:
                self._kernels_loaded = True
                self.rules_changed.emit()
            self.changed.emit()

        return Backlog(self, prepare, publish)
