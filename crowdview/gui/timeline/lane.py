"""The timeline's lanes: their base class, and the lanes of marks and of people."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from crowdview.core.arrays import Ints
from crowdview.core.labels import rows_per_frame
from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.gui.tasks import Backlog
from crowdview.pipeline.runs import Run

_HEIGHT, _REACH = 12, 5
UNKNOWN = -1
_LOWEST_BAR = 5
"""So that one person shows on the scale of a crowd."""


@dataclass(frozen=True)
class FrameAxis:
    """Maps the frames in view to x on the timeline. Each frame has a slot of equal width."""

    first: int
    last: int
    left: float
    width: float

    @property
    def frame_width(self) -> float:
        return self.width / (self.last - self.first + 1)

    def x(self, frame: float) -> float:
        """The left edge of the frame's slot."""
        return self.left + (frame - self.first) * self.frame_width

    def frame(self, x: float) -> int:
        return max(self.first, min(self.first + int((x - self.left) / self.frame_width), self.last))

    def columns(self, per_frame: NDArray[Any]) -> tuple[list[float], NDArray[Any]]:
        """Thin per-frame values to at most one a pixel. Returns n + 1 edges and n maxima."""
        values = per_frame[self.first - 1 : self.last]
        starts = np.unique(
            np.linspace(0, len(values), max(int(self.width), 1), endpoint=False).astype(int)
        )
        edges = self.left + np.append(starts, len(values)) * self.frame_width
        return edges.tolist(), np.maximum.reduceat(values, starts)


class Lane(QObject):
    """Base of the timeline's rows. Its picture is cached until it emits `changed`."""

    changed = Signal()
    title = ""
    height = 16
    """It may change too."""

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        raise NotImplementedError

    def describe(self, frame: int) -> str:
        """Return this lane's line for the preview at the pointer."""
        return ""

    def press(self, frame: int, position: QPointF) -> None:
        """Handle a click, which has sought `frame`. `position` is from the lane's top left."""


class MarkLane(Lane):
    """A lane of single frames with texts, hidden while empty. A click near one goes to it."""

    def __init__(
        self, session: Session, title: str, colour: str, marks: Callable[[], list[tuple[int, str]]]
    ) -> None:
        super().__init__(session)
        self.title, self._colour, self._marks = title, colour, marks
        self._playhead, self._reach = session.playhead, 0.0
        self.refresh()

    def refresh(self) -> None:
        self.height = _HEIGHT if self._marks() else 0
        self.changed.emit()

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        self._reach = _REACH / axis.frame_width
        for frame, _ in self._marks():
            mark = QRectF(axis.x(frame + 0.5) - 3, area.top() + 1, 6, area.height() - 2)
            painter.fillRect(mark, QColor(self._colour))

    def describe(self, frame: int) -> str:
        return "".join(text for _, text in self._nearest(frame))

    def press(self, frame: int, position: QPointF) -> None:
        for marked, _ in self._nearest(frame):
            self._playhead.seek(marked)

    def _nearest(self, frame: int) -> list[tuple[int, str]]:
        near = [mark for mark in self._marks() if abs(mark[0] - frame) <= self._reach]
        return sorted(near, key=lambda mark: abs(mark[0] - frame))[:1]


def paint_bars(painter: QPainter, area: QRectF, axis: FrameAxis, people: Ints, unit: float) -> None:
    """Paint people per frame as bars, `unit` pixels a person, hatched where UNKNOWN."""
    colours = theme.current()
    (edges, most), unknown = axis.columns(people), axis.columns(people == UNKNOWN)[1]
    bars, gaps = [], []
    for left, right, count, gap in zip(edges, edges[1:], most.tolist(), unknown, strict=False):
        slot = QRectF(round(left), area.top(), round(right) - round(left), area.height())
        if gap:
            gaps.append(slot)
        if count > 0:
            bars.append(slot.adjusted(0, area.height() - max(count * unit, _LOWEST_BAR), 0, 0))
    hatching = QBrush(faded(colours.muted, 0.45), Qt.BrushStyle.BDiagPattern)
    painter.setPen(Qt.PenStyle.NoPen)
    for brush, rectangles in ((hatching, gaps), (QBrush(faded(colours.accent, 0.7)), bars)):
        painter.setBrush(brush)
        painter.drawRects(rectangles)


class PeopleLane(Lane):
    """Bars for detections at the cut-off, a line for truth, and hatching where not analysed."""

    title = "People"
    height = 30

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.found: Ints = np.full(1, UNKNOWN)
        self.labelled: Ints = np.full(1, UNKNOWN)
        self._session = session
        self._found_backlog = Backlog(self, self._count_found, self._store)
        self._labelled_backlog = Backlog(self, self._count_labelled, self._store)
        session.playhead.indexed.connect(self._start)
        session.runs.shown_changed.connect(self._recount_found)
        session.runs.cutoff_changed.connect(self._recount_found)
        session.runs.filled.connect(self._run_filled)
        session.truth.replaced.connect(self._recount_labelled)
        session.truth.edited.connect(self._labelled_backlog.add)

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        colours = theme.current()
        unit = (area.height() - 3) / max(self.found.max(), self.labelled.max(), 1)
        paint_bars(painter, area, axis, self.found, unit)
        edges, labelled = axis.columns(self.labelled)
        ends = [
            QPointF(x, area.bottom() - 1 - count * unit)
            for left, right, count in zip(edges, edges[1:], labelled.tolist(), strict=False)
            if count != UNKNOWN
            for x in (left, right)
        ]
        painter.setPen(QPen(QColor(colours.text), 0))
        painter.drawLines(ends)

    def describe(self, frame: int) -> str:
        found, labelled = self.found[frame - 1], self.labelled[frame - 1]
        text = "Not analysed yet" if found == UNKNOWN else f"{found} found"
        return text if labelled == UNKNOWN else f"{text}, {labelled} labelled"

    def _start(self) -> None:
        self.found, self.labelled = np.full((2, self._session.playhead.frame_count), UNKNOWN)
        self._recount_found()
        self._recount_labelled()

    def _recount_found(self) -> None:
        self._found_backlog.add(self._session.playhead.all_frames())

    def _recount_labelled(self) -> None:
        self._labelled_backlog.add(self._session.playhead.all_frames())

    def _run_filled(self, run: Run, frames: Ints) -> None:
        if run is self._session.runs.shown:
            self._found_backlog.add(frames)

    def _count_found(self, frames: Ints) -> Callable[[], tuple[Ints, Ints, Ints]]:
        run, cutoff, target = self._session.runs.shown, self._session.runs.cutoff, self.found
        if run is None:
            return lambda: (target, frames, np.full(len(frames), UNKNOWN))
        return lambda: (
            target,
            frames,
            np.where(run.analysed(frames), run.counts(frames, cutoff), UNKNOWN),
        )

    def _count_labelled(self, frames: Ints) -> Callable[[], tuple[Ints, Ints, Ints]]:
        source, target = self._session.truth.source, self.labelled

        def count() -> tuple[Ints, Ints, Ints]:
            people, covered = people_on(source, frames)
            counts = rows_per_frame(people.frame[~people.ignore], frames)
            return target, frames, np.where(covered, counts, UNKNOWN)

        return count

    def _store(self, counted: tuple[Ints, Ints, Ints]) -> None:
        target, frames, counts = counted
        known = frames <= len(target)
        if (target[frames[known] - 1] != counts[known]).any():
            target[frames[known] - 1] = counts[known]
            self.changed.emit()
