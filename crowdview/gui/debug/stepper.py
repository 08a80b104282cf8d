"""Stepping through a frame's trace, and the Steps panel."""

from functools import partial

from PySide6.QtCore import QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSlider

from crowdview.diagnose.traces import Pin
from crowdview.gui import theme
from crowdview.gui.debug.controller import DebugController, cause_of_selection
from crowdview.gui.debug.widgets import CandidateTable, TracePanel, icon_button
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.methods.trace import NOBODY, Step, Trace

WHY, STEPS, INSPECT = "Why", "Steps", "Inspect"
_PLAY_MILLISECONDS = 700
_SHARE_OF_VIEW = 0.45


class Stepper(QObject):
    """The position in the trace: the step in view, and the hypothesis being looked at."""

    changed = Signal()

    def __init__(self, session: Session, controller: DebugController, parent: QObject) -> None:
        super().__init__(parent)
        self.index = 0
        self.step: Step | None = None
        self.shown = False
        """Whether the canvas shows the step, which it does while the Steps panel is in front."""
        self.follows = True
        self._session, self._controller = session, controller
        self._trace: Trace | None = None
        self._chosen = NOBODY
        self._player = QTimer(self, interval=_PLAY_MILLISECONDS)
        self._player.timeout.connect(self._play_on)
        controller.changed.connect(self._take_trace)
        session.view.selected.connect(lambda: self.choose(NOBODY))

    @property
    def playing(self) -> bool:
        return self._player.isActive()

    @property
    def hypothesis(self) -> int:
        """The id of the hypothesis chosen in a table or step, or else of the selected box's."""
        return self._chosen if self._chosen != NOBODY else self._behind_selection()

    @property
    def has_left_selection(self) -> bool:
        """Whether a step or a table has led to another hypothesis than the selected box's."""
        return self._chosen != NOBODY and self._chosen != self._behind_selection()

    def choose(self, hypothesis: int) -> None:
        self._chosen = hypothesis
        self._announce()

    def set_shown(self, shown: bool) -> None:
        self.shown = shown
        if not shown:
            self._player.stop()
        self._announce()

    def toggle_follow(self) -> None:
        self.follows = not self.follows
        self._session.camera.fit()
        self._move_camera()
        self._announce()

    def go(self, index: int, hypothesis: int = NOBODY) -> None:
        """Go to a step, counted from the end if negative, and choose a hypothesis in it."""
        self._session.playhead.pause()
        self._session.view.panel_wanted.emit(STEPS)
        self.index = index
        self._load()
        self._chosen = hypothesis or (self.step.subject if self.step else NOBODY)
        self._move_camera()
        self._announce()

    def move(self, steps: int) -> None:
        """Move by some steps. If the steps are not in view, only bring them into view."""
        self._player.stop()
        self.go(max(0, self.index + steps * (self.shown and self.step is not None)))

    def go_to_verdict(self) -> None:
        """Go to the step that accepted or rejected the chosen hypothesis."""
        if self._trace and (hypothesis := self.hypothesis):
            self.go(self._trace.verdict(hypothesis).step, hypothesis)

    def toggle_play(self) -> None:
        if self.playing:
            self._player.stop()
            self._announce()
        else:
            self._player.start()
            self.go(0 if self._at_end() else self.index)

    def _behind_selection(self) -> int:
        cause = cause_of_selection(self._controller)
        return cause.hypothesis if cause else NOBODY

    def _play_on(self) -> None:
        if self._at_end():
            self.toggle_play()
        elif self._trace:
            self.go(self.index + 1)

    def _at_end(self) -> bool:
        return bool(self._trace and self.index == self._trace.step_count - 1)

    def _take_trace(self) -> None:
        old, new = self._trace, self._controller.trace
        if new is old:
            return
        kept = []
        if old and new and NOBODY < self._chosen <= len(old.inputs.hypotheses):
            kept = Pin.of(old, self._chosen, True).ids_in(new)
        self._trace, self._chosen = new, kept[0] if kept else NOBODY
        if new is None:
            self.index = 0
        self._load()
        self._announce()

    def _load(self) -> None:
        self.step = None
        if trace := self._trace:
            last = trace.step_count - 1
            self.index = last if self.index < 0 else min(self.index, last)
            self.step = trace.step(self.index)

    def _move_camera(self) -> None:
        if not (self.follows and self._trace and self.step):
            return
        if centre := self._chosen or self.step.subject:
            box = self._trace.hypotheses.box[self._trace.hypotheses.rows_of(centre)]
            self._session.camera.close_in_on(box, _SHARE_OF_VIEW)
        else:
            self._session.camera.fit()

    def _announce(self) -> None:
        if not self._controller.closed:  # Panels are hidden after the project is gone.
            self.changed.emit()
            self._session.changed.emit()


class StepsPanel(TracePanel):
    """Shows the step in view and its candidates, with the controls that walk the trace."""

    def __init__(self, session: Session, controller: DebugController, stepper: Stepper) -> None:
        super().__init__(controller)
        self._stepper = stepper
        self._listed: Step | None = None
        self.title, self.position = label(role="strong"), label(role="muted")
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
        words = column(controls, row(self.title, STRETCH, self.position), self.sentence, spacing=2)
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
            return self.controller.status_text
        if step is not self._listed:
            self._listed = step
            self.title.setText(step.title)
            self.position.setText(f"Step {stepper.index + 1} of {trace.step_count}")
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
