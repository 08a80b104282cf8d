"""Review's list of events."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractListModel, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QListView,
    QMenu,
    QPushButton,
    QWidget,
)

from crowdview.analytics.events import Event
from crowdview.core.arrays import Boxes
from crowdview.draw.pictures import to_qimage
from crowdview.gui import theme
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.panels import Index, RunChooser, plain_list
from crowdview.gui.review.questions import RuleDialog
from crowdview.gui.thumbnails import Thumbnails, view_around
from crowdview.gui.widgets import (
    STRETCH,
    column,
    hint,
    label,
    open_dialog,
    panel_button,
    row,
    unmnemonic,
)

_THUMBNAIL, _SHARE_FILLED = (80, 56), 0.77


class EventList(QAbstractListModel):
    """The list model of events, with thumbnails that are decoded on demand."""

    def __init__(self, review: ReviewModel, view: QListView) -> None:
        super().__init__(view)
        self.events: list[Event] = []
        self._review = review
        self._thumbnails = Thumbnails(self, review.session, _THUMBNAIL, 30)
        self._thumbnails.arrived.connect(view.viewport().update)
        self._blank = QPixmap(*_THUMBNAIL)
        self._blank.fill(QColor(theme.STAGE))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.events)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        event = self.events[index.row()]
        reviewed = event in self._review.tally.reviewed
        if role == Qt.ItemDataRole.DisplayRole:
            heading = self._review.time_text(event.first) + "   ✓ reviewed" * reviewed
            return f"{heading}\n{event.rule.text}\n{event.detail}"
        if role == Qt.ItemDataRole.DecorationRole:
            image = self._thumbnails.get(event.best_frame, self._view(event.box.round()))
            pixmap = self._blank if image is None else QPixmap.fromImage(to_qimage(image))
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)
            return icon
        if role == Qt.ItemDataRole.ForegroundRole and reviewed:
            return QColor(theme.current().muted)
        return None

    def _view(self, box: Boxes) -> Boxes:
        """Kept within the picture."""
        footage, view = self._review.session.footage, view_around(box, _THUMBNAIL, _SHARE_FILLED)
        whole = np.array([footage.width, footage.height])
        sides = view[2:] * min(1, (whole / view[2:]).min())
        return np.r_[(view[:2] + (view[2:] - sides) / 2).clip(0, whole - sides), sides]


class EventsPanel(QWidget):
    """Lists the events with thumbnails, and has the menu of the rules that make them."""

    def __init__(self, review: ReviewModel) -> None:
        super().__init__()
        self._review = review
        self.status, self._empty, self.list = label(role="strong"), hint(), plain_list(QListView())
        self._model = EventList(review, self.list)
        self.list.setModel(self._model)
        self.list.setIconSize(QSize(*_THUMBNAIL))
        self.list.setUniformItemSizes(True)
        self.list.pressed.connect(lambda index: review.go_to(self._model.events[index.row()]))
        rules, self._menu = QPushButton("Rules"), QMenu(self)
        rules.setMenu(self._menu)
        self._menu.aboutToShow.connect(self._list_rules)
        self._next = panel_button("", review.mark_and_go_on, "primary")
        rules.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top, foot = row(self.status, STRETCH, rules, margin=8), row(self._next, margin=8)
        layout = column(
            RunChooser(review.session.runs), top, self.list, self._empty, foot, spacing=0
        )
        layout.setStretchFactor(self._empty, 1)
        self.setLayout(layout)
        review.tally.changed.connect(self._refresh)
        review.session.playhead.clock_changed.connect(self._refresh)
        review.picked.connect(self._reveal)
        self._refresh()

    def _refresh(self) -> None:
        tally, scrolled = self._review.tally, self.list.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.events = events = tally.events
        self._model.endResetModel()
        self.list.doItemsLayout()
        self._show_current()
        self.list.verticalScrollBar().setValue(scrolled)
        done = bool(tally.counts and tally.counts.analysed.all())
        self.status.setText(
            f"{len(tally.reviewed)} of {len(events)} reviewed" + " so far" * (not done)
        )
        self._empty.setText(
            f"Nothing matches the rules. {tally.counts.searched.caveat}".strip()
            if done and tally.counts
            else "Events appear here as the footage is analysed."
        )
        self._empty.setVisible(not events)
        self.list.setVisible(bool(events))
        self._next.setEnabled(bool(events))

    def _show_current(self) -> None:
        current, events = self._review.current, self._model.events
        self._next.setText("Reviewed, go to the next (R)" if current else "Start reviewing (R)")
        if current and current in events:
            self.list.setCurrentIndex(self._model.index(events.index(current)))

    def _reveal(self) -> None:
        self._show_current()
        self.list.scrollTo(self.list.currentIndex())

    def _list_rules(self) -> None:
        rules, menu = self._review.rules, self._menu
        menu.clear()
        menu.addAction("Add a rule…", lambda: open_dialog(RuleDialog(self._review, self)))
        menu.addSeparator()
        for key, rule in rules.by_key().items():
            menu.addAction(f"Remove: {unmnemonic(rule.text)}", partial(rules.remove, key))
        if not rules.values:
            menu.addAction("Without rules, anyone in view is listed").setEnabled(False)
