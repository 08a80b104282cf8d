"""What the report's pages are built from: a snapshot to score, a base class and widgets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QHeaderView,
    QLayout,
    QPushButton,
    QStackedLayout,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from crowdview.core.arrays import Ints
from crowdview.core.errors import window_text
from crowdview.core.labels import Labels
from crowdview.core.parts import TYPE_KEYS
from crowdview.core.table import BoxTable
from crowdview.evaluate import Matches, match_labels
from crowdview.evaluate.breakdown import OF_PEOPLE
from crowdview.evaluate.comparison import RunComparison, compare
from crowdview.evaluate.notices import mismatch
from crowdview.evaluate.protocols import Protocol
from crowdview.evaluate.report import ReportSpec, Row
from crowdview.gui.scoring.curve_panel import advice
from crowdview.gui.session import Session
from crowdview.gui.session.truth import TruthSource
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.widgets import hint, row
from crowdview.pipeline.runs import DetectedRun, Run

_TYPE_ATTRIBUTES = np.array([{"detector": key} for key in TYPE_KEYS])
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True, eq=False)
class ScoreSnapshot:
    """The truth, run, protocol and cut-off at one moment, for a task to score."""

    source: TruthSource
    run: Run
    rules: Protocol
    cutoff: float
    frames: Ints

    @classmethod
    def of(cls, session: Session, run: Run | None) -> "ScoreSnapshot | None":
        if not (run and session.truth.source):
            return None
        cutoff, frames = session.runs.cutoff_of(run), session.playhead.all_frames()
        return cls(session.truth.source, run, session.score.rules, cutoff, frames)

    @cached_property
    def truth(self) -> Labels:
        return self.source.labels()

    @cached_property
    def detections(self) -> Labels:
        """The run's boxes, with the canvas's ids and any part type as the attribute `detector`."""
        frames = self.frames[self.run.analysed(self.frames)]
        if isinstance(self.run, DetectedRun) and len(frames):
            boxes = BoxTable.concatenate([_typed(self.run, frame) for frame in frames.tolist()])
        else:
            boxes = self.run.on_frames(frames)
        return Labels(replace(boxes, class_index=np.zeros_like(boxes.class_index)), covered=frames)

    @cached_property
    def matches(self) -> Matches:
        return match_labels(self.truth, self.detections, protocol=self.rules)

    def report(self, *, complete: bool = False) -> Row:
        """Build `crowdview eval`'s report with every breakdown.

        `complete` adds errors and curve.
        """
        typed = any("detector" in (given or ()) for given in self.detections.boxes.attributes[:1])
        by = [*OF_PEOPLE, *["detector"] * typed]
        spec = ReportSpec(self.rules, cutoff=self.cutoff, by=by, errors=complete, curve=complete)
        report, _ = spec.build(self.truth, self.detections)
        if doubt := self.doubt():
            report["notices"].insert(0, doubt)
        return {"run": self.run.name} | report

    def doubt(self) -> str | None:
        """Return a warning if the truth and the run do not seem to belong together."""
        return mismatch(self.truth, self.run.labels()) if self.run.finished else None

    def against(self, baseline: "ScoreSnapshot") -> RunComparison:
        """Compare with a baseline, each at its own cut-off, as on the canvas."""
        cutoffs = self.cutoff, baseline.cutoff
        return compare(self.matches, baseline.matches, self.truth.classes, cutoffs)


def _typed(run: Run, frame: int) -> BoxTable:
    while True:
        found, table = run.hypotheses(frame), run.on_frame(frame)
        if found is None:
            return table
        if len(found) == len(table):  # Otherwise a newer result arrived between the two.
            return replace(table, attributes=_TYPE_ATTRIBUTES[found.part_type])


class ReportPage(QWidget):
    """Base of the report's pages, which are computed in the background while in view."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.hint, self._body = hint("Scoring…"), QWidget()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.hint)
        self._stack.addWidget(self._body)
        self._task, self._throttle = Task(self), Throttle(self, 300, self._start)
        runs = session.runs
        for signal in (session.score.changed, runs.cutoff_changed):
            signal.connect(self.refresh)
        for signal in (session.score.rules_changed, runs.shown_changed):
            signal.connect(self._start_over)

    def prepare(self, snapshot: ScoreSnapshot) -> Callable[[], Any] | str:
        """Return the work for a task, or a message to show in its place."""
        raise NotImplementedError

    def present(self, result: Any) -> None:
        """Show the result of the work that `prepare` returned."""
        raise NotImplementedError

    def set_body(self, layout: QLayout) -> None:
        self._body.setLayout(layout)

    def refresh(self) -> None:
        self._throttle.ask()

    def showEvent(self, event: QShowEvent) -> None:
        self._start()

    def _start_over(self) -> None:
        """What is in view is for another run or protocol than the window now names."""
        self._task.cancel()
        self._body.setEnabled(False)
        self.refresh()

    def _start(self) -> None:
        if not self.isVisible():
            return
        if self._task.busy:
            # Cancelling would leave the page empty for as long as results keep arriving.
            self.refresh()
            return
        snapshot = ScoreSnapshot.of(self.session, self.session.runs.shown)
        work = advice(self.session) or (self.prepare(snapshot) if snapshot else "")
        if isinstance(work, str):
            self._say(work)
        else:
            self._task.submit(work, self._finish, self._say)

    def _say(self, text: Exception | str) -> None:
        self.hint.setText(window_text(text))
        self._stack.setCurrentWidget(self.hint)

    def _finish(self, result: Any) -> None:
        self._body.setEnabled(True)
        self.present(result)
        self._stack.setCurrentWidget(self._body)


class FigureTable(QTreeWidget):
    """A table of formatted figures, with names in its first column."""

    def __init__(self, columns: Mapping[str, str]) -> None:
        """`columns` has each one's key in a row, and its title. The first holds names."""
        super().__init__()
        self._keys = list(columns)
        self.setHeaderLabels(list(columns.values()))
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(6 * self.fontMetrics().height() - 20)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._align(self.headerItem())

    def fill(self, rows: Sequence[Row | str]) -> None:
        """Show these rows. A string in place of a row is a heading."""
        position = self.verticalScrollBar().value()
        self.clear()
        bold = self.font()
        bold.setBold(True)
        for line in rows:
            if isinstance(line, str):
                item = QTreeWidgetItem(self, [line])
                item.setFont(0, bold)
                item.setFirstColumnSpanned(True)
            else:
                self._align(QTreeWidgetItem(self, [figure_text(line.get(k)) for k in self._keys]))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(position)

    def _align(self, item: QTreeWidgetItem) -> None:
        for column in range(1, len(self._keys)):
            item.setTextAlignment(column, _RIGHT)


def figure_text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"


class CardButtons(QWidget):
    """A row of large buttons, of which one is chosen."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.group = QButtonGroup(self)
        self.buttons = [QPushButton() for _ in range(count)]
        for index, card in enumerate(self.buttons):
            card.setCheckable(True)
            card.setProperty("role", "card")
            card.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.group.addButton(card, index)
        self.buttons[0].setChecked(True)
        self.setLayout(row(*self.buttons, spacing=8))

    @property
    def chosen(self) -> int:
        return self.group.checkedId()
