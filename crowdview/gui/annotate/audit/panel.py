"""The list of entries. The audit runs only while it is in view."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHeaderView,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from crowdview.audit.finding import FindingKind
from crowdview.core.table import NO_TRACK
from crowdview.formats.values import counted
from crowdview.gui.annotate.audit.entries import MOST_LISTED, QueueEntry
from crowdview.gui.annotate.audit.queue import AuditQueue
from crowdview.gui.widgets import STRETCH, column, hint, label, row

_WIDTHS = {"Finding": 0, "Track": 48, "Frames": 90, "Evidence": 70}
_KINDS = [None, *FindingKind]


class QueuePanel(QWidget):
    """Lists the queue's entries. The audit runs only while this is in view."""

    def __init__(self, queue: AuditQueue) -> None:
        super().__init__()
        self._queue = queue
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setHeaderLabels(list(_WIDTHS))
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setStretchLastSection(False)
        for index, width in enumerate(_WIDTHS.values()):
            self.list.setColumnWidth(index, width)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.hint, self.status = hint(), label(role="muted")
        self.switch = QToolButton()
        self.switch.setProperty("role", "link")
        self.switch.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.kinds = QComboBox(maxVisibleItems=len(_KINDS))
        self.kinds.addItems([kind.label if kind else "All kinds" for kind in _KINDS])
        self.kinds.setAccessibleName("Kind of finding")
        self.kinds.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = row(self.kinds, STRETCH, self.switch, margin=4)
        layout = column(top, self.list, self.hint, row(self.status, margin=4), spacing=0)
        layout.setStretchFactor(self.hint, 1)
        self.setLayout(layout)
        self._rows: list[list[str]] = []

        self.list.pressed.connect(lambda index: queue.go_to(queue.entries[index.row()]))
        self.switch.clicked.connect(lambda: queue.show_dismissed(not queue.shows_dismissed))
        self.kinds.activated.connect(lambda index: queue.show_kind(_KINDS[index]))
        queue.listed.connect(self._fill)
        queue.changed.connect(self._mark)

    def showEvent(self, event: QShowEvent) -> None:
        self._queue.auditor.watch(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._queue.auditor.watch(False)

    def _fill(self) -> None:
        queue = self._queue
        if (rows := [_cells(entry) for entry in queue.entries]) != self._rows:
            self._rows, scrolled = rows, self.list.verticalScrollBar().value()
            self.list.clear()
            self.list.addTopLevelItems([QTreeWidgetItem(cells) for cells in rows])
            self.list.doItemsLayout()
            self.list.verticalScrollBar().setValue(scrolled)
        self.kinds.setCurrentIndex(_KINDS.index(queue.kind))
        self.list.setVisible(bool(rows))
        self.hint.setVisible(not rows)
        self.hint.setText(self._advice())
        dismissed = len(queue.dismissals.values)
        self.switch.setText(
            "Back to the queue" if queue.shows_dismissed else f"{dismissed} dismissed"
        )
        self.switch.setVisible(queue.shows_dismissed or dismissed > 0)

    def _mark(self) -> None:
        entries, current = self._queue.entries, self._queue.current
        index = entries.index(current) if current in entries else -1
        self.list.setCurrentIndex(self.list.model().index(index, 0))
        self.status.setText(self._status() if entries else "")

    def _status(self) -> str:
        queue, count = self._queue, len(self._queue.entries)
        if queue.shows_dismissed:
            return f"{count} dismissed"
        likely = sum(entry.is_likely for entry in queue.entries)
        hints = counted(count - likely, "hint") + " or more" * (count >= MOST_LISTED)
        both = f"{likely or 'None'} likely" + f", {hints}" * (
            likely < count or count >= MOST_LISTED
        )
        if not queue.active_entry:
            return f"{both}: press F7"
        if queue.auditor.busy:
            return f"{both}, checking…"
        return f"{both}, from {counted(len(queue.session.runs.all), 'run')}"

    def _advice(self) -> str:
        session, auditor = self._queue.session, self._queue.auditor
        if not session.truth.source:
            return (
                "There is no truth to audit. Import some with Ctrl+I, or press N to draw a person."
            )
        if not session.runs.all:
            return (
                "The audit sets the truth against detections. "
                "Choose Detect…, or import detections with Ctrl+Shift+I."
            )
        if auditor.busy:
            return "Looking for errors…"
        if auditor.problem:
            return auditor.problem
        if not auditor.audited:
            return "Nothing has been audited yet: no labelled frame has been analysed."
        if self._queue.kind:
            return "There are no findings of this kind. Choose All kinds to see the others."
        if auditor.audited < (total := session.playhead.frame_count):
            return (
                f"Nothing looks wrong on the {auditor.audited:,} of {total:,} frames "
                "that are labelled and have been analysed."
            )
        return (
            "Nothing more looks wrong. Export the truth with Ctrl+E, "
            "or add another detector's run for a second opinion."
        )


def _cells(entry: QueueEntry) -> list[str]:
    finding = entry.finding
    first, last = finding.frames[[0, -1]].tolist()
    frames = str(first) if first == last else f"{first}-{last}"
    return [
        entry.title,
        "" if finding.track == NO_TRACK else str(finding.track),
        "All" if finding.is_of_whole_file else frames,
        ("Likely" if entry.is_likely else "Hint") if finding.fix else "",
    ]
