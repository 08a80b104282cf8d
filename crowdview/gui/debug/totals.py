"""Every error of the run, counted by cause. Each cause opens its cases."""

import time
from collections.abc import Generator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from crowdview.core.errors import CrowdviewError
from crowdview.diagnose.totals import Case, cases_by_frame
from crowdview.draw.scene import Pick
from crowdview.evaluate.matching import match
from crowdview.gui.debug.panel import small_button
from crowdview.gui.session import Session
from crowdview.gui.session.truth import people_on
from crowdview.gui.tasks import Task

_COUNT, _HIDE = "Count all causes", "Close totals"
_BATCH_SECONDS = 0.4
_Cases = Generator[list[Case], None, None]


class Totals(QTreeWidget):
    """Hidden until asked for, and again when the truth, the run or the cut-off changes."""

    def __init__(self, session: Session) -> None:
        super().__init__(columnCount=2)
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.cases: dict[str, list[Case]] = {}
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
            yield from cases_by_frame(path, run, matches, cutoff)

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

    def _add(self, batch: tuple[list[list[Case]], bool]) -> None:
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


def _next_batch(counting: _Cases) -> tuple[list[list[Case]], bool]:
    """Some frames' cases, and whether they are the last."""
    frames, end = [], time.monotonic() + _BATCH_SECONDS
    for cases in counting:
        frames.append(cases)
        if time.monotonic() > end:
            return frames, False
    return frames, True
