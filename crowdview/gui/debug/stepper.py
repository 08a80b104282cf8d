"""Stepping through a frame's trace."""

from PySide6.QtCore import QObject, QTimer, Signal

from crowdview.diagnose.step_view import StepView
from crowdview.diagnose.traces import Pin
from crowdview.gui.debug.controller import DebugController, cause_of_selection
from crowdview.gui.session import Session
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
        self._view: tuple[object, StepView] | None = None
        self._came_from: list[tuple[int, int]] = []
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

    @property
    def can_go_back(self) -> bool:
        return bool(self._came_from)

    def view(self) -> StepView | None:
        """The step in view, with what is marked and what the legend hides."""
        if not (self._trace and self.step):
            return None
        filters = self._session.view.hidden_types, self._session.view.hidden_groups
        state = self.index, self.hypothesis, filters
        if self._view is None or self._view[0] != state:
            self._view = state, StepView(self._trace, self.index, self.step, state[1], *filters)
        return self._view[1]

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
        self._chosen = hypothesis or (self.step.subject or self.step.moved if self.step else NOBODY)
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

    def follow_link(self, hypothesis: int) -> None:
        """Go to the step that decided a hypothesis, and remember the way back."""
        if self._trace and hypothesis in self._trace.hypotheses.id:
            if self.shown:
                self._came_from.append((self.index, self._chosen))
            self.go(self._trace.verdict(hypothesis).step, hypothesis)

    def go_back(self) -> None:
        if self._came_from:
            self.go(*self._came_from.pop())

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
        self._came_from, self._view = [], None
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
            self._session.camera.look_at(box, _SHARE_OF_VIEW)  # With room for labels each side.
        else:
            self._session.camera.fit()

    def _announce(self) -> None:
        if not self._controller.closed:  # Panels are hidden after the project is gone.
            self.changed.emit()
            self._session.changed.emit()
