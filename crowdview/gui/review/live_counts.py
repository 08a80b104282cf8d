"""The counts and events of the run shown, kept up to date in the background."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.analytics.corrections import Corrections
from crowdview.analytics.counts import Counts
from crowdview.analytics.events import Event, find_events, match_marks
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import People, find_people
from crowdview.core.arrays import Flags, Ints
from crowdview.core.table import NO_TRACK
from crowdview.gui.review.flags import Flags as FlagRecords
from crowdview.gui.review.records import PlaceRecords, RecordCache, RuleRecords
from crowdview.gui.session import Session
from crowdview.gui.tasks import Backlog, Task, Throttle
from crowdview.pipeline.counting import analysed_in, boxes_of, searched_in
from crowdview.pipeline.runs import FrameByFrameRun, ImportedRun, Run

_BLOCK = 1000
"""Frames whose boxes are kept together, so that new results copy few others."""
_LEAST_PAUSE, _BOXES_A_MILLISECOND = 700, 200
"""In milliseconds between recounts. The pause grows with the boxes, so detection keeps the CPU."""
_Gathered = tuple[Run, Ints, Flags, ScoredBoxes]


class LiveCounts(QObject):
    """Keeps the shown run's counts and events up to date, while Review is in front."""

    changed = Signal()

    def __init__(
        self,
        session: Session,
        places: PlaceRecords,
        rules: RuleRecords,
        marks: RecordCache,
        corrections: RecordCache,
    ) -> None:
        super().__init__(session)
        self.counts: Counts | None = None
        self.events: list[Event] = []
        self.reviewed: dict[Event, int] = {}
        """With the keys of their marks."""
        self._session, self._places, self._rules, self._marks = session, places, rules, marks
        self._corrections, self._flags = corrections, FlagRecords.of(session)
        self._awake = self._stale = False
        self._blocks: dict[int, ScoredBoxes] = {}
        self._floor = -np.inf
        """Weaker boxes with no track are not kept: they count for nothing, and are many."""
        self._analysed: Flags = np.zeros(1, bool)
        self._people: People | None = None
        """Before corrections and excluded areas, so that changing those judges no track again."""
        self._backlog, self._task = Backlog(self, self._gather, self._store), Task(self)
        self._soon = Throttle(self, _LEAST_PAUSE, self._recount_when_free)
        session.playhead.indexed.connect(self._start_over)
        session.runs.shown_changed.connect(self._start_over)
        session.runs.filled.connect(self._run_filled)
        session.runs.cutoff_changed.connect(self._judge_again)
        for signal in (places.changed, rules.changed, corrections.changed, self._flags.changed):
            signal.connect(self._recount)
        marks.changed.connect(self._match)
        self.changed.connect(session.changed)

    def set_awake(self, awake: bool) -> None:
        if awake != self._awake:
            self._awake = awake
            self._start_over()

    def _start_over(self) -> None:
        playhead = self._session.playhead
        self._task.cancel()
        self._blocks, self._analysed = {}, np.zeros(playhead.frame_count, bool)
        self.counts, self.events, self.reviewed, self._people = None, [], {}, None
        self.changed.emit()
        if run := self._session.runs.shown:
            self._floor = self._session.runs.cutoff if isinstance(run, FrameByFrameRun) else -np.inf
            self._run_filled(run, playhead.all_frames())

    def _run_filled(self, run: Run, frames: Ints) -> None:
        if self._awake and self._session.playhead.is_indexed and run is self._session.runs.shown:
            self._backlog.add(frames[frames <= len(self._analysed)])

    def _gather(self, frames: Ints) -> Callable[[], _Gathered | None]:
        run = self._session.runs.shown
        return lambda: (
            (run, frames, analysed_in(run, frames), boxes_of(run, frames)) if run else None
        )

    def _store(self, gathered: _Gathered | None) -> None:
        if gathered is None or gathered[0] is not self._session.runs.shown:
            return
        _, frames, analysed, found = gathered
        found = found.take((found.track != NO_TRACK) | (found.score >= self._floor))
        self._analysed[frames - 1] = analysed
        for number in np.unique(frames // _BLOCK).tolist():
            old = self._blocks.get(number) or ScoredBoxes.none()
            parts = [
                old.take(~np.isin(old.frame, frames)),
                found.take(found.frame // _BLOCK == number),
            ]
            self._blocks[number] = ScoredBoxes.concatenate(parts)
        self._stale, self._people = True, None
        self._soon.ask()

    def _judge_again(self) -> None:
        self._people = None
        self._start_over() if self._session.runs.cutoff < self._floor else self._recount()

    def _recount_when_free(self) -> None:
        if self._stale and not self._task.busy:
            self._recount()

    def _recount(self) -> None:
        if not (self._awake and self._blocks):
            return
        self._stale = False
        blocks, analysed = list(self._blocks.values()), self._analysed.copy()
        places, rules = self._places.all(), self._rules.in_force()
        times, cutoff = self._session.playhead.times, self._session.runs.cutoff
        records = self._corrections.values, self._flags.values
        known, is_detected = self._people, self._floor > -np.inf
        is_file = isinstance(self._session.runs.shown, ImportedRun)
        searched = searched_in(self._session.runs.shown, self._session.footage)
        self._soon.setInterval(_LEAST_PAUSE + sum(map(len, blocks)) // _BOXES_A_MILLISECOND)

        def work() -> tuple[People, Counts, list[Event]]:
            people = known or find_people(
                ScoredBoxes.concatenate(blocks), times, cutoff, is_detected=is_detected
            )
            counts = Counts.of(people, places, analysed, searched, Corrections.of_records(*records))
            # Events reach over frames that are still to be analysed, and a file has none of those.
            settled = replace(counts, analysed=np.ones_like(analysed)) if is_file else counts
            return people, counts, find_events(settled, rules)

        self._task.submit(work, self._publish, self._session.notes.fail)

    def _publish(self, result: tuple[People, Counts, list[Event]]) -> None:
        people, self.counts, self.events = result
        self._people = None if self._stale else people
        self._match()
        if self._stale:
            self._soon.ask()

    def _match(self) -> None:
        self.reviewed = match_marks(self.events, self._marks.values, self._session.playhead.times)
        self.changed.emit()
