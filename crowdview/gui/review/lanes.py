"""Review's lanes: people with the clip to export, events, and subjects."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from crowdview.analytics.events import Event
from crowdview.draw.places import CHOSEN_COLOUR
from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.timeline.lane import UNKNOWN, FrameAxis, Lane, paint_bars

_LEAST_WIDTH = 4
_SUBJECT_HEIGHT, _MOST_SUBJECT_ROWS = 15, 5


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


class SubjectLane(Lane):
    """Shows each subject's appearances on a row of its own. Past five, subjects share rows."""

    title = "Subjects"

    def __init__(self, review: ReviewModel) -> None:
        super().__init__(review)
        self._review, self._subjects, self._reach = review, review.subjects, 0.0
        review.subjects.resolved.connect(self._refresh)
        self._refresh()

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        subjects, self._reach = self._subjects, _LEAST_WIDTH / axis.frame_width
        for place, keys in enumerate(self._rows()):
            strip = QRectF(area.left(), area.top() + place * _SUBJECT_HEIGHT + 1, area.width(), 0)
            strip.setHeight(_SUBJECT_HEIGHT - 2)
            for key in keys:
                for span in subjects.spans(key):
                    painter.fillRect(_span(strip, axis, *span), faded(subjects.colour(key), 0.8))
            names = ", ".join(subjects.by_key[key].name for key in keys)
            names = painter.fontMetrics().elidedText(names, Qt.TextElideMode.ElideRight, 200)
            strip.setWidth(painter.fontMetrics().horizontalAdvance(names) + 8)
            painter.fillRect(strip, faded(theme.current().panel, 0.6))
            painter.setPen(QColor(theme.current().text))
            painter.drawText(strip.adjusted(0, -2, 0, 2), Qt.AlignmentFlag.AlignCenter, names)

    def describe(self, frame: int) -> str:
        there = (key for key in self._subjects.members if self._span_at(key, frame))
        return ", ".join(self._subjects.by_key[key].name for key in there)

    def press(self, frame: int, position: QPointF) -> None:
        """A click beside an appearance, which may be a pixel wide, goes into it."""
        rows, place = self._rows(), int(position.y()) // _SUBJECT_HEIGHT
        for key in rows[place] if place < len(rows) else ():
            if span := self._span_at(key, frame):
                self._review.session.playhead.seek(max(span[0], min(frame, span[1])))

    def _rows(self) -> list[list[int]]:
        keys = list(self._subjects.members)
        return [keys[row::_MOST_SUBJECT_ROWS] for row in range(min(len(keys), _MOST_SUBJECT_ROWS))]

    def _span_at(self, key: int, frame: int) -> tuple[int, int] | None:
        spans, reach = self._subjects.spans(key), self._reach
        return next((span for span in spans if span[0] - reach <= frame <= span[1] + reach), None)

    def _refresh(self) -> None:
        self.height = _SUBJECT_HEIGHT * len(self._rows())
        self.changed.emit()


def _span(area: QRectF, axis: FrameAxis, first: int, last: int) -> QRectF:
    left = axis.x(first)
    return QRectF(left, area.top(), max(axis.x(last + 1) - left, _LEAST_WIDTH), area.height())
