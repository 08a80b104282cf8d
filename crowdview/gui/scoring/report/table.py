"""A table of figures."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from crowdview.evaluate.report import Row

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class FigureTable(QTreeWidget):
    def __init__(self, columns: Mapping[str, str]) -> None:
        """`columns` has each one's key in a row, and its title. The first holds names."""
        super().__init__()
        self._keys = list(columns)
        self.setHeaderLabels(list(columns.values()))
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(6 * self.fontMetrics().height() - 20)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._align(self.headerItem())

    def fill(self, rows: Sequence[Row | str]) -> None:
        """Text in place of a row is a heading."""
        place = self.verticalScrollBar().value()
        self.clear()
        bold = self.font()
        bold.setBold(True)
        for row in rows:
            if isinstance(row, str):
                item = QTreeWidgetItem(self, [row])
                item.setFont(0, bold)
                item.setFirstColumnSpanned(True)
            else:
                self._align(QTreeWidgetItem(self, [figure_text(row.get(k)) for k in self._keys]))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(place)

    def _align(self, item: QTreeWidgetItem) -> None:
        for column in range(1, len(self._keys)):
            item.setTextAlignment(column, _RIGHT)


def figure_text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"
