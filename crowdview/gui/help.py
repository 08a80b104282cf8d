"""The list of keys, and the list of notes."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QPlainTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from crowdview.gui.actions import Action
from crowdview.gui.widgets import column

_MOUSE = (
    ("Select a box; again for the one beneath", "Click"),
    ("Pan", "Drag, or middle drag"),
    ("Zoom the footage or the timeline", "Wheel"),
    ("Scroll the timeline", "Shift+Wheel"),
)


class KeysDialog(QDialog):
    def __init__(self, groups: Mapping[str, Sequence[Action]], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.resize(520, 600)
        self.tree = QTreeWidget()
        self.tree.setColumnCount(2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for title, actions in groups.items():
            self._add(title, [(a.text, a.keys_text) for a in actions if a.keys])
        self._add("Mouse", _MOUSE)
        self.tree.expandAll()
        self.setLayout(column(self.tree))

    def _add(self, title: str, rows: Sequence[tuple[str, str]]) -> None:
        if rows:
            heading, font = QTreeWidgetItem(self.tree, [title]), self.font()
            font.setBold(True)
            heading.setData(0, Qt.ItemDataRole.FontRole, font)
            heading.addChildren([QTreeWidgetItem(list(row)) for row in rows])


class NotesDialog(QDialog):
    def __init__(self, notes: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Notes")
        self.resize(620, 320)
        text = QPlainTextEdit(readOnly=True, placeholderText="Nothing to report.")
        text.setPlainText("\n\n".join(notes))
        self.setLayout(column(text, margin=8))
