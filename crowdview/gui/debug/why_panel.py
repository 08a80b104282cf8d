"""The Why panel: the cause behind the selected box, and the run's errors by cause."""

import time
from collections.abc import Generator

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from crowdview.core.errors import CrowdviewError
from crowdview.diagnose.causes import (
    NOT_DETECTED,
    UNDER_THRESHOLD,
    DiagnosedError,
    describe_parts,
    diagnose_run,
)
from crowdview.diagnose.traces import deciding_values, hypothesis_name
from crowdview.draw.scene import Pick
from crowdview.evaluate.matching import match
from crowdview.gui.debug.canvas import DebugTool
from crowdview.gui.debug.controller import DebugController, cause_of_selection
from crowdview.gui.debug.stepper import INSPECT, Stepper
from crowdview.gui.debug.widgets import LinkLabel, TracePanel, scrolling, small_button
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.gui.tasks import Task, Throttle
from crowdview.gui.widgets import STRETCH, column, label, row
from crowdview.methods.trace import NOBODY

_COUNT, _HIDE = "Count all causes", "Close totals"
_BATCH_SECONDS = 0.4
_Cases = Generator[list[DiagnosedError], None, None]


class CauseTotals(QTreeWidget):
    """Counts the run's errors by cause, and lists the cases of each.

    Hidden until asked for, and again when the truth, the run or the cut-off changes.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(columnCount=2)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.cases: dict[str, list[DiagnosedError]] = {}
        self.button = small_button(_COUNT, self._toggle)
        self._session, self._task = session, Task(self)
        self._counting: _Cases | None = None
        self._frames_done = 0
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setStyleSheet("QTreeView::item { padding: 0 }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().resizeSection(1, 60)
        self.itemExpanded.connect(self._list_cases)
        self.itemClicked.connect(lambda item: item.setExpanded(True))
        self.currentItemChanged.connect(self._open)
        for outdated in (
            session.truth.replaced,
            session.truth.edited,
            session.runs.shown_changed,
            session.runs.cutoff_changed,
            session.score.rules_changed,
            session.closing,
        ):
            outdated.connect(self._forget)
        self._forget()

    def _toggle(self) -> None:
        session = self._session
        run, source, rules = session.runs.shown, session.truth.source, session.score.rules
        if not (run and source) or self.isVisible():
            self._forget()
            return
        path, every, cutoff = (
            session.footage.path,
            session.playhead.all_frames(),
            session.runs.cutoff,
        )

        def cases() -> _Cases:
            people, labelled = people_on(source, every)
            frames, classes = (
                every[labelled & run.analysed(every)],
                source.labels(every[:0]).classes,
            )
            matches = match(people, run.on_frames(frames), frames, rules, classes)
            yield from diagnose_run(path, run, matches, cutoff)

        self._counting = cases()
        self.button.setText(_HIDE)
        self.show()
        self._add(([], False))

    def _forget(self) -> None:
        if self._counting:
            self._task.submit(self._counting.close)
        self._counting, self.cases, self._frames_done = None, {}, 0
        self.clear()
        self.hide()
        self.button.setText(_COUNT)
        self.button.setEnabled(bool(self._session.runs.shown and self._session.truth.source))

    def _add(self, batch: tuple[list[list[DiagnosedError]], bool]) -> None:
        frames, finished = batch
        self._frames_done += len(frames)
        for case in (case for cases in frames for case in cases):
            kind = "Missed" if case.missed else "False alarm"
            self.cases.setdefault(f"{kind}: {case.cause.lower()}", []).append(case)
        for title, cases in self.cases.items():
            item = next(iter(self.findItems(title, Qt.MatchFlag.MatchExactly)), None)
            item = item or QTreeWidgetItem(self, [title])
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
            item.setData(1, Qt.ItemDataRole.DisplayRole, len(cases))
            if item.isExpanded():
                self._list_cases(item)
        self.sortItems(1, Qt.SortOrder.DescendingOrder)
        state = "" if finished else ", counting…"
        self.setHeaderLabels([f"Causes on {self._frames_done:,} frames{state}", "Cases"])
        if not finished and (counting := self._counting):
            self._task.submit(lambda: _next_batch(counting), self._add, self._fail)

    def _fail(self, error: CrowdviewError) -> None:
        self._forget()
        self._session.notes.fail(error)

    def _list_cases(self, item: QTreeWidgetItem) -> None:
        for case in self.cases.get(item.text(0), [])[item.childCount() :]:
            QTreeWidgetItem(item, [f"Frame {case.frame}, {case.box[3]:.0f} px tall"])

    def _open(self, item: QTreeWidgetItem | None) -> None:
        if item and (cause := item.parent()):
            case = self.cases[cause.text(0)][cause.indexOfChild(item)]
            self._session.playhead.seek(case.frame)
            self._session.view.select([Pick("truth" if case.missed else "detection", case.id)])
            self._session.camera.close_in_on(case.box, 0.35)


def _next_batch(counting: _Cases) -> tuple[list[list[DiagnosedError]], bool]:
    """Some frames' cases, and whether they are the last."""
    frames, end = [], time.monotonic() + _BATCH_SECONDS
    for cases in counting:
        frames.append(cases)
        if time.monotonic() > end:
            return frames, False
    return frames, True


class WhyPanel(TracePanel):
    """Explains the selected box, above the totals of all causes."""

    def __init__(
        self, session: Session, controller: DebugController, stepper: Stepper, tool: DebugTool
    ) -> None:
        super().__init__(controller)
        self._stepper, self._tool = stepper, tool
        self.title = label(role="strong", wrap=True)
        self.sentence, self.figures = LinkLabel(), LinkLabel("muted")
        for text in (self.sentence, self.figures):
            text.followed.connect(stepper.follow_link, Qt.ConnectionType.QueuedConnection)
        self._links = [
            small_button("Go to its step", self._go),
            small_button("Inspect", lambda: session.view.panel_wanted.emit(INSPECT)),
        ]
        self.totals = CauseTotals(session)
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
        pick, index = scene.selected()[0]
        what = (scene.outcome(pick, index) or scene.name(pick, index)).capitalize()
        title = f"{what}: {cause.label.lower()}"
        if trace and hypothesis:
            verdict = trace.verdict(hypothesis).sentence
            details = [*deciding_values(trace, hypothesis), describe_parts(trace, hypothesis)]
            if hypothesis_name(trace, hypothesis) in cause.sentence:
                self._say(title, f"{cause.sentence} {verdict}", "\n".join(details).strip())
            else:
                story = [f"It is {hypothesis_name(trace, hypothesis)}. {verdict}", *details]
                self._say(title, cause.sentence, "\n".join(story).strip())
        elif controller.run and not trace and cause.label == NOT_DETECTED:
            self._say(what, cause.sentence, controller.status_text)
        else:
            self._say(title, cause.sentence, "" if trace else controller.status_text)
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

    def _say(self, title: str, sentence: str, figures: str) -> None:
        self.title.setText(title)
        self.sentence.say(sentence, self.controller.trace)
        self.figures.say(figures, self.controller.trace)
        for widget in (self.title, self.sentence, self.figures):
            widget.setVisible(bool(widget.text()))

    def _go(self) -> None:
        if cause := cause_of_selection(self.controller):
            self._stepper.choose(cause.hypothesis)
            self._stepper.go_to_verdict()
