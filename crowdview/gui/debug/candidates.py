"""A sortable table of hypotheses and their figures. It stays quick with thousands of rows."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QTreeView

from crowdview.core.arrays import Floats, Ints
from crowdview.core.parts import TYPE_KEYS
from crowdview.diagnose.reading import name
from crowdview.draw.colours import TYPE_COLOURS
from crowdview.gui.widgets import swatch, tooltip
from crowdview.methods.trace import Trace

_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex
_ANSWERED = {_Role.DisplayRole, _Role.DecorationRole, _Role.FontRole, _Role.ToolTipRole}
_swatch = cache(swatch)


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
        id, place = int(self.ids[index.row()]), index.column()
        is_figure = 0 < place <= len(self.columns)
        if role == _Role.DisplayRole:
            if is_figure:
                value = list(self.columns.values())[place - 1][index.row()]
                return "" if np.isnan(value) else f"{value:z.2f}"
            if place == 0:
                return f"{id} {TYPE_KEYS[self._type(id)].partition('-')[0]}"
            return self.remarks.get(id) or self.trace.verdict(id).outcome.label.lower()
        if role == _Role.DecorationRole:
            return _swatch(TYPE_COLOURS[self._type(id)]) if place == 0 else None
        if role == _Role.FontRole:
            return _bold() if id in self.remarks else None
        return tooltip(f"{name(self.trace, id)}\n{self.trace.verdict(id).sentence}")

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
        """A new kind of table starts sorted by its last figure. The same kind keeps its order."""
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
        self._marking, self._marked = True, hypothesis
        places = np.flatnonzero(self.rows.ids == hypothesis)
        if not len(places):
            self.selectionModel().clear()
        elif self.currentIndex().row() != places[0]:
            self.setCurrentIndex(self.rows.index(int(places[0]), 0))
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
        for place, width in enumerate(widths):
            header.resizeSection(place, width)

    def _pass_on(self, current: QModelIndex) -> None:
        if current.isValid() and not self._marking:
            self.chosen.emit(int(self.rows.ids[current.row()]))
