"""The lane of people found over time."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from crowdview.core.arrays import Ints
from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.gui.tasks import Backlog
from crowdview.gui.timeline.lane import Axis, Lane
from crowdview.pipeline.lookup import rows_per_frame
from crowdview.pipeline.runs import Run

UNKNOWN = -1
_LOWEST_BAR = 5
"""So that one person shows on the scale of a crowd."""


def paint_bars(painter: QPainter, area: QRectF, axis: Axis, people: Ints, unit: float) -> None:
    """A column is hatched if any of its frames is UNKNOWN, so that it never looks empty."""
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

    def paint(self, painter: QPainter, area: QRectF, axis: Axis) -> None:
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
