"""Where the user is in the trace: the step in view, and the hypothesis being looked at."""

from PySide6.QtCore import QObject, QTimer, Signal

from crowdview.diagnose.pins import Pin
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.selection import cause_of_selection
from crowdview.gui.session import Session
from crowdview.methods.trace import NOBODY, Step, Trace

WHY, STEPS, INSPECT = "Why", "Steps", "Inspect"
_PLAY_MILLISECONDS = 700
_SHARE_OF_VIEW = 0.45


class Stepper(QObject):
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
        """The one chosen in a table or a step, or else the one behind the selected box."""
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
        self._look()
        self._announce()

    def go(self, index: int, hypothesis: int = NOBODY) -> None:
        """Counted from the end if negative."""
        self._session.playhead.pause()
        self._session.view.panel_wanted.emit(STEPS)
        self.index = index
        self._load()
        self._chosen = hypothesis or (self.step.subject if self.step else NOBODY)
        self._look()
        self._announce()

    def move(self, steps: int) -> None:
        """The first press only brings the steps into view."""
        self._player.stop()
        self.go(max(0, self.index + steps * (self.shown and self.step is not None)))

    def go_to_verdict(self) -> None:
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

    def _look(self) -> None:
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
