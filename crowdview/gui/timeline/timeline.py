"""The timeline: a ruler of frames or times, above lanes."""

import math
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from crowdview.gui import theme
from crowdview.gui.session.playhead import Playhead
from crowdview.gui.tasks import Throttle
from crowdview.gui.timeline.lane import FrameAxis, Lane

_FRAME_STEPS = [base * 10**power for power in range(9) for base in (1, 2, 5)]
_SECOND_STEPS = [base * unit for unit in (1, 60) for base in (1, 2, 5, 10, 15, 30)]
_FRAME_ROOM, _TIME_ROOM = 60, 80
_RULER, _TITLES, _GAP, _RIGHT_MARGIN = 16, 58, 2, 8
_FEWEST_FRAMES = 20
_SPOILS_PICTURE = (
    QEvent.Type.Resize,
    QEvent.Type.PaletteChange,
    QEvent.Type.DevicePixelRatioChange,
)


def frame_ticks(axis: FrameAxis) -> list[tuple[int, str]]:
    """Return the ruler's marks at round frame numbers, as frames and texts."""
    step = next(step for step in _FRAME_STEPS if step * axis.frame_width >= _FRAME_ROOM)
    return [(f, str(f)) for f in range(-(-axis.first // step) * step, axis.last + 1, step)]


def clock_ticks(axis: FrameAxis, playhead: Playhead) -> list[tuple[int, str]]:
    """Return the ruler's marks at round times, less any that would overlap after a pause."""
    clock, times = playhead.clock, playhead.times
    first, last = times[axis.first - 1], times[axis.last - 1]
    least = (last - first) * _TIME_ROOM / axis.width
    step = next((step for step in _SECOND_STEPS if step >= least), 3600 * math.ceil(least / 3600))
    past_hour = clock.start.minute * 60 + clock.start.second if clock.start else 0
    ticks: list[tuple[int, str]] = []
    for number in range(math.ceil((first + past_hour) / step), int((last + past_hour) / step) + 1):
        frame = playhead.frame_at(number * step - past_hour)
        if not ticks or axis.x(frame) - axis.x(ticks[-1][0]) >= _FRAME_ROOM:
            ticks.append((frame, clock.text(times[frame - 1])))
    return ticks


class Timeline(QWidget):
    """A ruler and lanes. A drag scrubs, the wheel zooms, and Shift with the wheel scrolls."""

    pointed_at = Signal(int)
    """The frame under the pointer, or 0 once it has left or is dragging."""

    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self._lanes: Sequence[Lane] = ()
        self._shows_clock = False
        self._first, self._span = 1, 1
        self._picture: QPixmap | None = None
        self._redraw = Throttle(self, 100, self._drop_picture)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(200)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName("Timeline")
        playhead.indexed.connect(lambda: self._show_span(1, playhead.frame_count))
        playhead.clock_changed.connect(self._drop_picture)
        playhead.moved.connect(self._keep_up)
        playhead.sought.connect(self._keep_up)

    def set_lanes(self, lanes: Sequence[Lane], *, shows_clock: bool = False) -> None:
        """Show these lanes, under a ruler of frame numbers or of times."""
        for lane in self._lanes:
            lane.changed.disconnect(self._redraw.ask)
        self._lanes, self._shows_clock = lanes, shows_clock
        for lane in lanes:
            lane.changed.connect(self._redraw.ask)
        self._drop_picture()

    def axis(self) -> FrameAxis:
        width = self.width() - _TITLES - _RIGHT_MARGIN
        return FrameAxis(self._first, self._first + self._span - 1, _TITLES, width)

    def describe(self, frame: int) -> str:
        time = self._playhead.clock.text(self._playhead.times[frame - 1])
        lines = [f"{time} · frame {frame}", *(lane.describe(frame) for lane in self._lanes)]
        return "\n".join(filter(None, lines))

    def paintEvent(self, event: QPaintEvent) -> None:
        self._picture = self._picture or self._draw_picture()
        axis, frame = self.axis(), self._playhead.wanted
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if axis.first <= frame <= axis.last:
                x, colour = axis.x(frame + 0.5), QColor(theme.current().text)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.fillRect(QRectF(x - 1, 10, 2, self.height()), colour)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colour)
                painter.drawPolygon([QPointF(x - 6, 7), QPointF(x + 6, 7), QPointF(x, 16)])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        for lane, area in self._areas():
            if area.contains(event.position()):
                lane.press(self._playhead.wanted, event.position() - area.topLeft())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        frame = self.axis().frame(event.position().x())
        if dragging := event.buttons() & Qt.MouseButton.LeftButton:
            self._playhead.seek(frame)
        self.pointed_at.emit(0 if dragging else frame)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed_at.emit(0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn, axis = event.angleDelta(), self.axis()
        if turn.x() or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            move = round((turn.x() or turn.y()) / 120 * self._span / 8)
            self._show_span(self._first - move, self._span)
        else:
            span = max(round(self._span * 0.7 ** (turn.y() / 120)), _FEWEST_FRAMES)
            frame = axis.frame(event.position().x())
            self._show_span(frame - round((frame - self._first) * span / self._span), span)

    def event(self, event: QEvent) -> bool:
        if event.type() in _SPOILS_PICTURE:
            self._picture = None
        return super().event(event)

    def _show_span(self, first: int, span: int) -> None:
        count = self._playhead.frame_count
        self._span = min(span, count)
        self._first = max(1, min(first, count - self._span + 1))
        self._drop_picture()

    def _keep_up(self) -> None:
        if not 0 <= self._playhead.wanted - self._first < self._span:
            self._show_span(self._playhead.wanted - self._span // 2, self._span)
        self.update()

    def _drop_picture(self) -> None:
        self._picture = None
        self.setFixedHeight(_RULER + sum(lane.height + _GAP for lane, _ in self._areas()))
        self.update()

    def _areas(self) -> Iterator[tuple[Lane, QRectF]]:
        axis, top = self.axis(), _RULER
        for lane in self._lanes:
            if lane.height:
                yield lane, QRectF(axis.left, top, axis.width, lane.height)
                top += lane.height + _GAP

    def _draw_picture(self) -> QPixmap:
        colours, axis, ratio = theme.current(), self.axis(), self.devicePixelRatioF()
        picture = QPixmap(self.size() * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(QColor(colours.window))
        with QPainter(picture) as painter:
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * 0.85)
            painter.setFont(font)
            painter.setPen(QPen(QColor(colours.muted), 0))
            ticks = clock_ticks(axis, self._playhead) if self._shows_clock else frame_ticks(axis)
            for frame, text in ticks:
                x = axis.x(frame + 0.5)
                painter.drawLine(QPointF(x, _RULER - 3), QPointF(x, _RULER))
                if x + painter.fontMetrics().horizontalAdvance(text) / 2 < self.width():
                    rect = QRectF(x - 40, 0, 80, _RULER - 3)
                    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
            for lane, area in self._areas():
                title = QRectF(0, area.top(), _TITLES - 6, area.height())
                align = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                painter.drawText(title, align, lane.title)
                painter.fillRect(area, QColor(colours.panel))
                painter.save()
                painter.setClipRect(area)
                lane.paint(painter, area, axis)
                painter.restore()
        return picture
