"""The step in view: its verdict, its candidates, and the controls that walk the trace."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSlider

from crowdview.gui import theme
from crowdview.gui.debug.candidates import CandidateTable
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.panel import TracePanel, icon_button
from crowdview.gui.debug.stepper import INSPECT, Stepper
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.methods.trace import Step


class StepsPanel(TracePanel):
    def __init__(self, session: Session, controller: DebugController, stepper: Stepper) -> None:
        super().__init__(controller)
        self._stepper = stepper
        self._listed: Step | None = None
        self.title, self.place = label(role="strong"), label(role="muted")
        self.sentence, self.table = label(wrap=True), CandidateTable()
        self.sentence.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.sentence.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._play = icon_button("play", "Play the steps", stepper.toggle_play)
        self._follow = icon_button("crosshairs-gps", "Follow the action", stepper.toggle_follow)
        self._follow.setCheckable(True)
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
            self._follow,
            spacing=0,
        )
        words = column(controls, row(self.title, STRETCH, self.place), self.sentence, spacing=2)
        words.setContentsMargins(8, 0, 8, 2)
        layout = column(words, self.table, spacing=0)
        layout.setStretchFactor(self.table, 1)
        self.content.setLayout(layout)

        self.slider.valueChanged.connect(stepper.go)
        self.table.chosen.connect(stepper.choose)
        self.table.opened.connect(lambda: session.view.panel_wanted.emit(INSPECT))
        stepper.changed.connect(self.refresh)

    def fill(self) -> str:
        stepper, trace = self._stepper, self.controller.trace
        if not (trace and (step := stepper.step)):
            return self.controller.waiting_for
        if step is not self._listed:
            self._listed = step
            self.title.setText(step.title)
            self.place.setText(f"Step {stepper.index + 1} of {trace.step_count}")
            self.sentence.setText(step.sentence)
            self.table.display(trace, step.candidates, step.columns, step.remarks)
            with QSignalBlocker(self.slider):
                self.slider.setMaximum(trace.step_count - 1)
                self.slider.setValue(stepper.index)
        self.table.mark(stepper.hypothesis)
        self._play.setIcon(self._icons[stepper.playing])
        self._follow.setChecked(stepper.follows)
        return ""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._stepper.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._stepper.set_shown(False)
