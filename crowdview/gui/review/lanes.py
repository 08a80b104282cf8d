"""Review's lanes: people with the clip to export, and events."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from crowdview.analytics.events import Event
from crowdview.draw.places import CHOSEN_COLOUR
from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.timeline.lane import UNKNOWN, FrameAxis, Lane, paint_bars

_LEAST_WIDTH = 4


class PresenceLane(Lane):
    """Shows how many people are in view on each frame, and the clip to export."""

    title = "People"
    height = 34

    def __init__(self, review: ReviewModel) -> None:
        super().__init__(review)
        self._review = review
        review.tally.changed.connect(self.changed)
        review.clip_changed.connect(self.changed)

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        people, counts = np.full(axis.last, UNKNOWN), self._review.tally.counts
        if counts:
            people = np.where(counts.analysed, counts.picture.present, UNKNOWN)
        paint_bars(painter, area, axis, people, (area.height() - 3) / max(people.max(), 1))
        if clip := self._review.clip:
            span = _span(area, axis, clip[0], clip[-1])
            painter.setPen(QColor(CHOSEN_COLOUR))
            painter.setBrush(faded(CHOSEN_COLOUR, 0.3))
            painter.drawRect(span.adjusted(0, 0, 0, -1))

    def describe(self, frame: int) -> str:
        counts = self._review.tally.counts
        if not (counts and counts.analysed[frame - 1]):
            return "Not analysed yet"
        present = int(counts.picture.present[frame - 1])
        return {0: "Nobody", 1: "1 person"}.get(present, f"{present} people")


class EventLane(Lane):
    """Shows the events. Reviewed ones are low and grey."""

    title = "Events"
    height = 12

    def __init__(self, review: ReviewModel) -> None:
        super().__init__(review)
        self._review, self._reach = review, 0.0
        review.tally.changed.connect(self.changed)

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        tally, self._reach = self._review.tally, _LEAST_WIDTH / axis.frame_width
        for event in tally.reviewed:
            span = _span(area, axis, event.first, event.last).adjusted(0, 8, 0, -1)
            painter.fillRect(span, QColor(theme.current().muted))
        for event in tally.events:
            if event not in tally.reviewed:
                span = _span(area, axis, event.first, event.last).adjusted(0, 1, 0, -1)
                painter.fillRect(span, faded(CHOSEN_COLOUR, 0.75))

    def describe(self, frame: int) -> str:
        event = self._at(frame)
        return event.rule.text if event else ""

    def press(self, frame: int, position: QPointF) -> None:
        if event := self._at(frame):
            self._review.go_to(event)

    def _at(self, frame: int) -> Event | None:
        latest_first = reversed(self._review.tally.events)
        return next(
            (e for e in latest_first if e.first - self._reach <= frame <= e.last + self._reach),
            None,
        )


def _span(area: QRectF, axis: FrameAxis, first: int, last: int) -> QRectF:
    left = axis.x(first)
    return QRectF(left, area.top(), max(axis.x(last + 1) - left, _LEAST_WIDTH), area.height())
