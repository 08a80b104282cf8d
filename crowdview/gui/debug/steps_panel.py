"""The Steps panel."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHideEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QShowEvent,
)
from PySide6.QtWidgets import QSlider, QWidget

from crowdview.core.arrays import Floats
from crowdview.gui import theme
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.stepper import INSPECT, Stepper
from crowdview.gui.debug.table import CandidateTable
from crowdview.gui.debug.widgets import LinkLabel, TracePanel, icon_button
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.methods.trace import Curve, Step

WIDTH = 70
"""In letters: enough for the widest table of a built-in method."""
_MARK_COLOUR = "#D55E00"


class StepPlot(QWidget):
    """Plots a figure over the steps that change it. A click or a drag goes to a step."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.curve: Curve | None = None
        self._step = 0
        self.setFixedHeight(7 * self.fontMetrics().height())
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Diamonds are exchanges. Click to go to a step")

    def display(self, curve: Curve | None, step: int) -> None:
        self.curve, self._step = curve, step
        self.setVisible(curve is not None)
        self.update()

    def points(self, curve: Curve) -> Floats:
        """Shape (values, 2): where each is drawn."""
        area, (low, high) = self._area(), _span(curve)
        xs = area.left() + area.width() * np.arange(1, len(curve.values) + 1) / len(curve.values)
        ys = area.bottom() - area.height() * (curve.values - low) / (high - low)
        return np.column_stack([xs, ys])

    def paintEvent(self, event: QPaintEvent) -> None:
        if (curve := self.curve) is None:
            return
        colours, area, line = theme.current(), self._area(), self.fontMetrics().height()
        points = [QPointF(*point) for point in self.points(curve).tolist()]
        now = self._step - curve.first_step
        with QPainter(self) as painter:
            painter.setPen(QColor(colours.line))
            painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
            painter.setPen(QColor(colours.muted))
            for value, y in zip(_span(curve), (area.bottom(), area.top()), strict=True):
                tick = QRectF(0, y - line / 2, area.left() - 5, line)
                painter.drawText(tick, Qt.AlignmentFlag.AlignRight, f"{value:z.1f}")
            caption = f"{curve.title}: {curve.values[now]:z.2f}, move {now + 1} of {len(points)}"
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            painter.drawText(area.adjusted(0, 0, 0, -3), corner, caption)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, stretch in ((colours.line, points), (colours.accent, points[: now + 1])):
                painter.setPen(QPen(QColor(colour), 2))
                painter.drawPolyline(stretch)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(_MARK_COLOUR))
            diamond = QPolygonF([QPointF(-4, 0), QPointF(0, -5), QPointF(4, 0), QPointF(0, 5)])
            for mark in curve.marks:
                painter.drawPolygon(diamond.translated(points[mark]))
            painter.setPen(QPen(QColor(colours.text), 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(points[now], 5, 5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if curve := self.curve:
            nearest = abs(self.points(curve)[:, 0] - event.position().x()).argmin()
            self.picked.emit(curve.first_step + int(nearest))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def _area(self) -> QRectF:
        left = self.fontMetrics().horizontalAdvance("000.0") + 8
        return QRectF(self.rect()).adjusted(left, 10, -16, -10)


def _span(curve: Curve) -> tuple[float, float]:
    low = float(curve.values.min(initial=0))
    return low, max(float(curve.values.max()), low + 0.1)


class StepsPanel(TracePanel):
    """Shows the step in view and its candidates, with the controls that walk the trace."""

    def __init__(self, session: Session, controller: DebugController, stepper: Stepper) -> None:
        super().__init__(controller)
        self._stepper = stepper
        self._listed: Step | None = None
        self.title, self.position = label(role="strong"), label(role="muted")
        self.sentence, self.reasons = LinkLabel(), LinkLabel()
        self.table, self.plot = CandidateTable(), StepPlot()
        for text in (self.sentence, self.reasons):
            text.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.reasons.setObjectName("details")
        self.reasons.setContentsMargins(8, 4, 8, 4)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._play = icon_button("play", "Play the steps", stepper.toggle_play)
        self._follow = icon_button("crosshairs-gps", "Follow the action", stepper.toggle_follow)
        self._follow.setCheckable(True)
        self._back = icon_button("arrow-u-left-top", "Back from the link", stepper.go_back)
        self._icons = {False: theme.icon("play"), True: theme.icon("pause")}
        controls = row(
            icon_button("page-first", "First step", partial(stepper.go, 0)),
            icon_button("chevron-left", "Previous step", partial(stepper.move, -1)),
            self._play,
            icon_button("chevron-right", "Next step", partial(stepper.move, 1)),
            icon_button("page-last", "Last step", partial(stepper.go, -1)),
            6,
            self.slider,
            6,
            self._back,
            self._follow,
            spacing=0,
        )
        words = column(controls, row(self.title, STRETCH, self.position), self.sentence, spacing=2)
        words.setContentsMargins(8, 0, 8, 2)
        layout = column(words, self.plot, self.table, self.reasons, spacing=0)
        layout.setStretchFactor(self.table, 1)
        self.content.setLayout(layout)

        self.slider.valueChanged.connect(stepper.go)
        self.plot.picked.connect(stepper.go)
        for links in (self.sentence, self.reasons, self.table):
            links.followed.connect(stepper.follow_link, Qt.ConnectionType.QueuedConnection)
        self.table.chosen.connect(stepper.choose)
        self.table.opened.connect(lambda: session.view.panel_wanted.emit(INSPECT))
        stepper.changed.connect(self.refresh)

    def fill(self) -> str:
        stepper, trace = self._stepper, self.controller.trace
        if not (trace and (view := stepper.view())):
            return self.controller.status_text
        if (step := view.step) is not self._listed:
            self._listed = step
            self.title.setText(step.title)
            self.position.setText(f"Step {stepper.index + 1} of {trace.step_count}")
            self.sentence.say(step.sentence, trace)
            self.plot.display(step.curve, view.index)
            self.table.display(trace, view.index, step.candidates, step.columns, step.remarks)
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(trace.step_count - 1)
                self.slider.setValue(stepper.index)
        self.table.mark(stepper.hypothesis)
        advice = "Click a row or a shape to see what acts on it." * (not view.focus)
        self.reasons.say("\n".join(view.reasons()) or advice, trace)
        self._back.setEnabled(stepper.can_go_back)
        self._play.setIcon(self._icons[stepper.playing])
        self._follow.setChecked(stepper.follows)
        return ""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._stepper.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._stepper.set_shown(False)
