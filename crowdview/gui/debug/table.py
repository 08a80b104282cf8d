"""The table of hypotheses."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QTreeView

from crowdview.core.arrays import Floats, Ints
from crowdview.core.parts import NO_PARTS_TYPE, TYPE_KEYS
from crowdview.diagnose.step_view import UNDECIDED, standing
from crowdview.draw.regions import draw_type_sample
from crowdview.gui import theme
from crowdview.gui.widgets import tooltip
from crowdview.methods.trace import NOBODY, Trace

_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_INDENT = "  "
_ANSWERED = {
    _Role.DisplayRole,
    _Role.DecorationRole,
    _Role.FontRole,
    _Role.ToolTipRole,
    _Role.ForegroundRole,
    _Role.TextAlignmentRole,
}


class _Model(QAbstractTableModel):
    """The hypothesis, its figures, its outcome as of `step`, and who caused that."""

    trace: Trace

    def __init__(self, parent: QTreeView) -> None:
        super().__init__(parent)
        self.ids: Ints = np.zeros(0, np.int64)
        self.columns: dict[str, Floats] = {}
        self.remarks: Mapping[int, str] = {}
        self.step = 0

    @property
    def titles(self) -> list[str]:
        return ["Hypothesis", *map(_heading, self.columns), "Outcome", "By"]

    def rowCount(self, parent: _Index | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.ids)

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.columns) + 3

    def headerData(self, section: int, _: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.TextAlignmentRole:
            return _RIGHT if 0 < section <= len(self.columns) else _LEFT
        return self._spaced(self.titles[section], section) if role == _Role.DisplayRole else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        id, position = int(self.ids[index.row()]), index.column()
        is_link = position == len(self.columns) + 2
        if role == _Role.DisplayRole:
            return self._spaced(self.text(index.row(), position), position)
        if role == _Role.TextAlignmentRole:
            return self.headerData(position, Qt.Orientation.Horizontal, role)
        if role == _Role.DecorationRole:
            return _type_icon(self._type(id)) if position == 0 else None
        if role == _Role.FontRole:
            return _font(bold=id in self.remarks and position == 0, underlined=is_link)
        if role == _Role.ForegroundRole:
            is_faint = self.text(index.row(), position) == UNDECIDED
            colours = theme.current()
            plain = colours.muted if is_faint else colours.text
            return QColor(colours.accent if is_link else plain)
        verdict = self.trace.verdict(id)
        later = f"Later, in step {verdict.step + 1}: " * (verdict.step > self.step)
        return tooltip(later + verdict.sentence)

    def text(self, row: int, position: int) -> str:
        id = int(self.ids[row])
        if position == 0:
            kind = self._type(id)
            return f"#{id} {TYPE_KEYS[kind].partition('-')[0] * (kind != NO_PARTS_TYPE)}"
        if position <= len(self.columns):
            value = list(self.columns.values())[position - 1][row]
            return "" if np.isnan(value) else f"{value:z.2f}"
        if position == len(self.columns) + 1:
            return standing(self.trace, id, self.step, self.remarks.get(id))
        return f"#{by}" if (by := self.cause(row)) else ""

    def cause(self, row: int) -> int:
        verdict = self.trace.verdict(int(self.ids[row]))
        return verdict.by if verdict.step <= self.step else NOBODY

    def outcome_kinds(self) -> Ints:
        """For each row, a number that is the same for the same outcome, and -1 if undecided."""
        rows = self.trace.hypotheses.rows_of(self.ids)
        return np.where(self.trace.step_index[rows] > self.step, -1, self.trace.outcome_index[rows])

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if not len(self.ids) or not 0 <= column < self.columnCount():
            return
        if column == self.columnCount() - 1:
            key = np.array([self.cause(row) or np.nan for row in range(len(self.ids))])
        else:
            key = [self.ids, *self.columns.values(), self.outcome_kinds()][column].astype(float)
        rows = np.argsort(key if order == Qt.SortOrder.AscendingOrder else -key, kind="stable")
        self.beginResetModel()
        self.ids, self.columns = self.ids[rows], {t: c[rows] for t, c in self.columns.items()}
        self.endResetModel()

    def _spaced(self, text: str, position: int) -> str:
        """The outcome keeps its distance from the figure before it."""
        return _INDENT + text if position == len(self.columns) + 1 else text

    def _type(self, id: int) -> int:
        found = self.trace.hypotheses_at(self.step)
        return int(found.part_type[found.rows_of(id)])


def _heading(title: str) -> str:
    """On two lines if it has several words, to keep the column narrow."""
    return "\n".join((title[0].upper() + title[1:]).rsplit(" ", 1))


@cache
def _font(*, bold: bool, underlined: bool = False) -> QFont:
    font = QFont()
    font.setBold(bold)
    font.setUnderline(underlined)
    return font


@cache
def _type_icon(kind: int) -> QIcon:
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        draw_type_sample(painter, np.array([6.0, 0, 20, 32]), kind)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


class CandidateTable(QTreeView):
    """A sortable table of hypotheses. No column is cut short: it scrolls sideways instead."""

    chosen = Signal(int)
    """The id in the row that was clicked."""
    followed = Signal(int)
    """The id in the link that was clicked."""
    opened = Signal()

    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, sortingEnabled=True)
        self.rows = _Model(self)
        self._marking, self._marked = False, 0
        self.setModel(self.rows)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setStyleSheet(
            "QHeaderView { font-size: 8pt } QHeaderView::section { padding: 3px }"
            "QTreeView::item { padding: 1px 0 }"
        )
        self.header().setSortIndicatorShown(False)
        self.header().sortIndicatorChanged.connect(lambda: self.mark(self._marked))
        self.selectionModel().currentRowChanged.connect(self._pass_on)
        self.clicked.connect(self._follow)
        self.doubleClicked.connect(self.opened)

    def display(
        self,
        trace: Trace,
        step: int,
        ids: Ints,
        columns: Mapping[str, Floats],
        remarks: Mapping[int, str],
    ) -> None:
        """List these hypotheses as they stand in a step, with one value each in every column.

        The sort order is kept while the columns stay the same. Otherwise the last one sorts.
        """
        rows, header = self.rows, self.header()
        same_kind = list(columns) == list(rows.columns)
        rows.beginResetModel()
        rows.trace, rows.step, rows.ids = trace, step, ids
        rows.columns, rows.remarks = dict(columns), remarks
        rows.endResetModel()
        if not same_kind:
            header.setSortIndicator(len(columns), Qt.SortOrder.DescendingOrder)
        rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self._fit_columns()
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

    def _fit_columns(self) -> None:
        """From a few rows that stand for all, as a stage may list many thousands."""
        rows, header, wide = self.rows, self.header(), self.fontMetrics().horizontalAdvance
        remarked = np.flatnonzero(np.isin(rows.ids, list(rows.remarks)))
        samples = [*np.unique(rows.outcome_kinds(), return_index=True)[1], *remarked]
        outcomes = [rows.text(row, len(rows.columns) + 1) for row in samples]
        highest = f"#{len(rows.trace.hypotheses)}"
        needed = [
            QFontMetrics(_font(bold=True)).horizontalAdvance(f"{highest} upper") + 22,
            *(wide(f"-{np.nanmax(abs(c), initial=0):.2f}") for c in rows.columns.values()),
            max(map(wide, [UNDECIDED, *outcomes])) + wide(_INDENT) + 2,
            wide(highest),
        ]
        header.ensurePolished()
        for position, (title, width) in enumerate(zip(rows.titles, needed, strict=True)):
            self.setColumnHidden(position, title == "By" and not any(map(rows.cause, samples)))
            heading = header.fontMetrics().size(0, title).width()
            header.resizeSection(position, max(width, heading) + 8)

    def _follow(self, index: QModelIndex) -> None:
        if index.column() == self.rows.columnCount() - 1 and (by := self.rows.cause(index.row())):
            self.followed.emit(by)

    def _pass_on(self, current: QModelIndex) -> None:
        if current.isValid() and not self._marking:
            self.chosen.emit(int(self.rows.ids[current.row()]))
