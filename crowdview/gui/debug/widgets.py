"""What the Debug panels share: their base class, small buttons and the table of hypotheses."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import (
    QFrame,
    QLayout,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QToolButton,
    QTreeView,
    QWidget,
)

from crowdview.core.arrays import Floats, Ints
from crowdview.core.parts import TYPE_KEYS
from crowdview.diagnose.traces import hypothesis_name
from crowdview.draw.colours import TYPE_COLOURS
from crowdview.gui import theme
from crowdview.gui.debug.controller import DebugController
from crowdview.gui.widgets import button, column, hint, swatch, tooltip
from crowdview.methods.trace import Trace

_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex
_ANSWERED = {_Role.DisplayRole, _Role.DecorationRole, _Role.FontRole, _Role.ToolTipRole}
_swatch = cache(swatch)


class TracePanel(QWidget):
    """Base of the panels that need a trace kept ready while in view. Subclasses write `fill`."""

    def __init__(self, controller: DebugController) -> None:
        super().__init__()
        self.controller = controller
        self.content, self.hint = QWidget(), hint()
        self.progress = QProgressBar(maximum=0, textVisible=False)
        policy = self.progress.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.progress.setSizePolicy(policy)
        self.body = layout = column(self.progress, self.hint, self.content, spacing=0)
        layout.setStretchFactor(self.hint, 1)
        layout.setStretchFactor(self.content, 1)
        self.setLayout(layout)
        controller.changed.connect(self.refresh)

    def fill(self) -> str:
        """Bring `content` up to date, or give the words to show in its place."""
        raise NotImplementedError

    def refresh(self) -> None:
        if self.isVisible():
            instead = self.fill()
            self.hint.setText(instead)
            self.hint.setVisible(bool(instead))
            self.content.setVisible(not instead)
            self.progress.setVisible(self.controller.busy)

    def showEvent(self, event: QShowEvent) -> None:
        self.controller.watch(self, True)
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.controller.watch(self, False)


def scrolling(layout: QLayout) -> QScrollArea:
    """Wrap a layout in a frameless area that scrolls vertically."""
    inner, area = QWidget(), QScrollArea(widgetResizable=True)
    inner.setLayout(layout)
    area.setWidget(inner)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    inner.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area


def small_button(text: str, run: Callable[[], object]) -> QPushButton:
    widget = button(text, run)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setStyleSheet("padding: 3px 8px")
    return widget


def icon_button(icon: str, text: str, run: Callable[[], object]) -> QToolButton:
    widget = QToolButton()
    widget.setText(text)
    widget.setIcon(theme.icon(icon))
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    widget.setToolTip(tooltip(text))
    widget.clicked.connect(lambda: run())
    return widget


class _Model(QAbstractTableModel):
    """The first column names the hypothesis, and the last has a remark or its outcome."""

    trace: Trace

    def __init__(self, parent: QTreeView) -> None:
        super().__init__(parent)
        self.ids: Ints = np.zeros(0, np.int64)
        self.columns: dict[str, Floats] = {}
        self.remarks: Mapping[int, str] = {}
        self.highest_id = 0

    @property
    def titles(self) -> list[str]:
        return ["Hypothesis", *map(_heading, self.columns), "Outcome"]

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.ids)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.columns) + 2

    def headerData(self, section: int, _: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return self.titles[section] if role in (_Role.DisplayRole, _Role.ToolTipRole) else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        id, position = int(self.ids[index.row()]), index.column()
        is_figure = 0 < position <= len(self.columns)
        if role == _Role.DisplayRole:
            if is_figure:
                value = list(self.columns.values())[position - 1][index.row()]
                return "" if np.isnan(value) else f"{value:z.2f}"
            if position == 0:
                return f"{id} {TYPE_KEYS[self._type(id)].partition('-')[0]}"
            return self.remarks.get(id) or self.trace.verdict(id).outcome.label.lower()
        if role == _Role.DecorationRole:
            return _swatch(TYPE_COLOURS[self._type(id)]) if position == 0 else None
        if role == _Role.FontRole:
            return _bold() if id in self.remarks else None
        return tooltip(f"{hypothesis_name(self.trace, id)}\n{self.trace.verdict(id).sentence}")

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if not len(self.ids) or not 0 <= column < self.columnCount():
            return
        outcomes = self.trace.outcome_index[self.trace.hypotheses.rows_of(self.ids)]
        key = [self.ids, *self.columns.values(), outcomes][column].astype(float)
        rows = np.argsort(key if order == Qt.SortOrder.AscendingOrder else -key, kind="stable")
        self.beginResetModel()
        self.ids, self.columns = self.ids[rows], {t: c[rows] for t, c in self.columns.items()}
        self.endResetModel()

    def _type(self, id: int) -> int:
        return int(self.trace.hypotheses.part_type[self.trace.hypotheses.rows_of(id)])


def _heading(title: str) -> str:
    """On two lines if it has several words, to keep the column narrow."""
    return "\n".join((title[0].upper() + title[1:]).rsplit(" ", 1))


@cache
def _bold() -> QFont:
    font = QFont()
    font.setBold(True)
    return font


class CandidateTable(QTreeView):
    """A sortable table of hypotheses. `chosen` gives the id of the one clicked."""

    chosen = Signal(int)
    opened = Signal()

    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, sortingEnabled=True)
        self.rows = _Model(self)
        self._marking, self._marked = False, 0
        self.setModel(self.rows)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setStyleSheet(
            "QHeaderView { font-size: 8pt } QHeaderView::section { padding: 3px 1px 3px 3px }"
            "QTreeView::item { padding: 1px 0 }"
        )
        self.header().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.header().setSortIndicatorShown(False)
        self.header().sortIndicatorChanged.connect(lambda: self.mark(self._marked))
        self.selectionModel().currentRowChanged.connect(self._pass_on)
        self.doubleClicked.connect(self.opened)

    def display(
        self, trace: Trace, ids: Ints, columns: Mapping[str, Floats], remarks: Mapping[int, str]
    ) -> None:
        """List these hypotheses, with one value each in every column.

        The sort order is kept while the columns stay the same. Otherwise the last one sorts.
        """
        rows, header = self.rows, self.header()
        same_kind = list(columns) == list(rows.columns)
        rows.beginResetModel()
        rows.trace, rows.ids, rows.columns, rows.remarks = trace, ids, dict(columns), remarks
        rows.highest_id = len(trace.hypotheses)
        rows.endResetModel()
        if not same_kind:
            header.setSortIndicator(len(columns), Qt.SortOrder.DescendingOrder)
            self._share_width()
        rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.scrollToTop()

    def mark(self, hypothesis: int) -> None:
        """Highlight a hypothesis's row without emitting `chosen`."""
        self._marking, self._marked = True, hypothesis
        positions = np.flatnonzero(self.rows.ids == hypothesis)
        if not len(positions):
            self.selectionModel().clear()
        elif self.currentIndex().row() != positions[0]:
            self.setCurrentIndex(self.rows.index(int(positions[0]), 0))
        self._marking = False

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._share_width()

    def _share_width(self) -> None:
        """Long headings are cut short before any figure is pushed out of view."""
        header, wide = self.header(), QFontMetrics(_bold()).horizontalAdvance
        first, least = wide(f"{self.rows.highest_id} neural") + 24, wide("-0.00") + 7
        titles = self.rows.titles[1:-1]
        extra = [max(header.fontMetrics().size(0, t).width() + 12 - least, 0) for t in titles]
        spare = self.viewport().width() - first - least * len(titles)
        share = min(max(spare, 0) / max(sum(extra), 1), 1)
        widths = [first, *(least + int(share * more) for more in extra), wide("second choice") + 50]
        for position, width in enumerate(widths):
            header.resizeSection(position, width)

    def _pass_on(self, current: QModelIndex) -> None:
        if current.isValid() and not self._marking:
            self.chosen.emit(int(self.rows.ids[current.row()]))
