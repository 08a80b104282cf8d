"""The dialogs of keys, of messages, and about the program."""

import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QKeySequenceEdit,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from crowdview.gui.actions import (
    Action,
    ActionTable,
    KeyBindings,
    choose_keys,
    chosen_keys,
    keys_text,
)
from crowdview.gui.shell.crashes import log_path
from crowdview.gui.widgets import button, column, label, open_dialog, row

_MOUSE = (
    ("Select a box; again for the one beneath", "Click"),
    ("Pan", "Drag, or middle drag"),
    ("Zoom the footage or the timeline", "Wheel"),
    ("Scroll the timeline", "Shift+Wheel"),
    ("Annotate: move a box, or resize it by an edge or a corner", "Drag"),
    ("Annotate: add a box to the selection, or drop it", "Shift+Click"),
    ("Annotate: select the boxes in an area", "Shift+Drag"),
)


@dataclass(frozen=True)
class _Row:
    action: Action
    workspace: str | None
    """None for an action that all workspaces have."""
    item: QTreeWidgetItem


class KeysDialog(QDialog):
    """Lists every action. Click one and press a key to give it that key."""

    def __init__(
        self, groups: Mapping[str, Sequence[Action]], workspaces: Collection[str], parent: QWidget
    ) -> None:
        """The groups named in `workspaces` are never in front together."""
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.resize(600, 640)
        self._rows: list[_Row] = []
        self._tables = list(parent.findChildren(ActionTable))
        self.search = QLineEdit(placeholderText="Find an action or a key", clearButtonEnabled=True)
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.key = QKeySequenceEdit(maximumSequenceLength=1)
        self.key.setEnabled(False)
        self.key.setAccessibleName("New key")
        self.message = label("To change a key, click its row and press the new one.", "muted")
        for title, actions in groups.items():
            self._add_actions(title, actions, title if title in workspaces else None)
        self._heading("Mouse").addChildren([QTreeWidgetItem(list(line)) for line in _MOUSE])
        self.tree.expandAll()
        controls = row(
            self.key,
            button("No key", lambda: self._give(())),
            button("Usual key", lambda: self._give(None)),
            button("Reset all", lambda: self._store({})),
        )
        self.setLayout(column(self.search, self.tree, self.message, controls, margin=8))
        self._show_keys()
        self.search.textChanged.connect(self._filter)
        self.tree.itemClicked.connect(self._listen)
        self.tree.itemActivated.connect(self._listen)
        self.key.editingFinished.connect(self._take_key)

    def _heading(self, title: str) -> QTreeWidgetItem:
        heading, font = QTreeWidgetItem(self.tree, [title]), self.font()
        font.setBold(True)
        heading.setData(0, Qt.ItemDataRole.FontRole, font)
        return heading

    def _add_actions(self, title: str, actions: Sequence[Action], workspace: str | None) -> None:
        if listed := [action for action in actions if action.keys or "/" not in action.menu]:
            heading = self._heading(title)
            for action in listed:
                self._rows.append(_Row(action, workspace, QTreeWidgetItem(heading, [action.text])))

    def _current(self) -> _Row | None:
        return next((line for line in self._rows if line.item is self.tree.currentItem()), None)

    def _listen(self) -> None:
        self.key.clear()
        self.key.setEnabled(self._current() is not None)
        self.key.setFocus()

    def _take_key(self) -> None:
        if key := self.key.keySequence().toString():
            self.key.clear()
            self.tree.setFocus()
            self._give((key,))

    def _give(self, keys: tuple[str, ...] | None) -> None:
        """None gives the usual ones. Any action that could be in front with this one loses them."""
        if (current := self._current()) is None:
            return
        chosen, name, losers = dict(chosen_keys()), current.action.name, []
        chosen[name] = current.action.keys if keys is None else keys
        taken = set(current.action.keys_among(chosen))
        for other in self._rows:
            apart = current.workspace and other.workspace and current.workspace != other.workspace
            own = other.action.keys_among(chosen)
            usual_pair = keys is None and other.action.name not in chosen
            if other.action.name != name and not apart and not usual_pair and taken & set(own):
                chosen[other.action.name] = tuple(key for key in own if key not in taken)
                losers.append(f"'{other.action.text}'")
        if keys is None:
            del chosen[name]
        self._store(chosen)
        self.message.setText(f"The key was taken from {', '.join(losers)}." if losers else "Saved.")

    def _store(self, chosen: KeyBindings) -> None:
        choose_keys(chosen)
        self._show_keys()
        for table in self._tables:
            table.bind_keys()

    def _show_keys(self) -> None:
        chosen = chosen_keys()
        for line in self._rows:
            line.item.setText(1, keys_text(line.action.keys_among(chosen)))

    def _filter(self, words: str) -> None:
        items = self.tree.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
        found = [i for i in items if words.casefold() in f"{i.text(0)} {i.text(1)}".casefold()]
        shown = [*found, *(item.parent() for item in found)]
        for item in items:
            item.setHidden(item not in shown and item.parent() not in found)


class NotesDialog(QDialog):
    """Lists every message of the session."""

    def __init__(self, notes: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Messages")
        self.resize(620, 320)
        text = QPlainTextEdit(readOnly=True, placeholderText="Nothing to report.")
        text.setPlainText("\n\n".join(notes))
        self.setLayout(column(text, margin=8))


def show_about(parent: QWidget) -> None:
    paragraphs = [
        f"crowdview {version('crowdview')}",
        f"Its code is under the MIT licence. It uses Qt {qVersion()}, under the LGPL, version 3.",
        f"Unexpected errors are logged in {log_path()}.",
    ]
    if getattr(sys, "frozen", False):
        notices = Path(sys.executable).with_name("NOTICES.txt")
        paragraphs.insert(2, f"This bundle also holds code under the GPL. See {notices}.")
    text = "\n\n".join(paragraphs)
    box = QMessageBox(QMessageBox.Icon.NoIcon, "About crowdview", text, parent=parent)
    box.setIconPixmap(parent.windowIcon().pixmap(64, 64))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.addButton(QMessageBox.StandardButton.Ok)
    open_dialog(box)
