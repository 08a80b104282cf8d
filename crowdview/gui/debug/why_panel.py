"""The cause behind the selected box, above the totals of all causes."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent

from crowdview.diagnose.causes import NOT_DETECTED, UNDER_THRESHOLD, support
from crowdview.diagnose.reading import figures, name
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.debug.panel import TracePanel, scrolling, small_button
from crowdview.gui.debug.selection import cause_of_selection
from crowdview.gui.debug.stepper import INSPECT, Stepper
from crowdview.gui.debug.tool import DebugTool
from crowdview.gui.debug.totals import Totals
from crowdview.gui.session import Session
from crowdview.gui.tasks import Throttle
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.methods.trace import NOBODY


class WhyPanel(TracePanel):
    def __init__(
        self, session: Session, controller: DebugController, stepper: Stepper, tool: DebugTool
    ) -> None:
        super().__init__(controller)
        self._stepper, self._tool = stepper, tool
        self.title, self.sentence = label(role="strong", wrap=True), label(wrap=True)
        self.figures = label(role="muted", wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._links = [
            small_button("Go to its step", self._go),
            small_button("Inspect", lambda: session.view.panel_wanted.emit(INSPECT)),
        ]
        self.totals = Totals(session)
        page = column(self.title, self.sentence, self.figures, STRETCH, spacing=3)
        page.setContentsMargins(8, 4, 8, 0)
        links = row(*self._links, STRETCH, self.totals.button)
        links.setContentsMargins(8, 3, 8, 4)
        layout = column(words := scrolling(page), links, self.totals, spacing=0)
        layout.setStretchFactor(words, 2)
        layout.setStretchFactor(self.totals, 3)
        self.content.setLayout(layout)
        session.changed.connect(Throttle(self, 100, self.refresh).ask)
        session.view.selected.connect(self.refresh)

    def fill(self) -> str:
        controller, scene = self.controller, self.controller.scene()
        cause, trace = cause_of_selection(controller), controller.trace
        hypothesis = cause.hypothesis if cause else 0
        for link in self._links:
            link.setVisible(bool(hypothesis))
        if cause is None:
            self._say("", "Click a missed person or a detection to see why.", "")
            return ""
        pick, place = scene.selected()[0]
        what = (scene.outcome(pick, place) or scene.name(pick, place)).capitalize()
        title = f"{what}: {cause.label.lower()}"
        if trace and hypothesis:
            verdict = trace.verdict(hypothesis).sentence
            details = [*figures(trace, hypothesis), support(trace, hypothesis)]
            if name(trace, hypothesis) in cause.sentence:
                self._say(title, f"{cause.sentence} {verdict}", "\n".join(details).strip())
            else:
                story = [f"It is {name(trace, hypothesis)}. {verdict}", *details]
                self._say(title, cause.sentence, "\n".join(story).strip())
        elif controller.run and not trace and cause.label == NOT_DETECTED:
            self._say(what, cause.sentence, controller.waiting_for)
        else:
            self._say(title, cause.sentence, "" if trace else controller.waiting_for)
        if cause.label == UNDER_THRESHOLD and not hypothesis:
            controller.want_maps()
        return ""

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._tool.errors_first = True
        self._stepper.choose(NOBODY)  # Back from wherever the steps led to the selected box.

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._tool.errors_first = False

    def _say(self, *texts: str) -> None:
        for widget, text in zip((self.title, self.sentence, self.figures), texts, strict=True):
            widget.setText(text)
            widget.setVisible(bool(text))

    def _go(self) -> None:
        if cause := cause_of_selection(self.controller):
            self._stepper.choose(cause.hypothesis)
            self._stepper.go_to_verdict()
