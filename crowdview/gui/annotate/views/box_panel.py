"""The fields of the selected boxes."""

import json
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QInputDialog,
    QScrollArea,
    QSpinBox,
    QWidget,
)

from crowdview.core.table import BoxTable, Origin
from crowdview.formats.values import MAX_PIXELS
from crowdview.gui.annotate.editor import Editor, Scope
from crowdview.gui.annotate.edits.operations import BoxEdits, frame_box, frames_between
from crowdview.gui.tasks import Throttle
from crowdview.gui.widgets import STRETCH, column, give_back_keys, hint, label, open_dialog, row
from crowdview.project import commands

_UNKNOWN = -1
_MOST_TEXT = 600


class BoxPanel(QScrollArea):
    """Edits the position, class, visibility and flags of the selected boxes."""

    def __init__(self, editor: Editor, edits: BoxEdits) -> None:
        super().__init__(widgetResizable=True)
        self._editor = editor
        self.title, self._origin = label(role="strong"), label(role="muted")
        self._attributes = label(role="muted", wrap=True)
        self.numbers = [self._number(name) for name in ("x", "y", "Width", "Height")]
        self.scope, self.kind = QComboBox(), QComboBox(placeholderText="Several")
        self.scope.addItems([scope.value for scope in Scope])
        self.first, self.last = frame_box(editor, 1), frame_box(editor, 1)
        self.occluded, self.ignore = QCheckBox("Occluded"), QCheckBox("Ignore")
        self.visibility = QSpinBox(minimum=_UNKNOWN, maximum=100, suffix="%")
        self.visibility.setSpecialValueText("Not given")
        self._lay_out()

        for box in (*self.numbers, self.first, self.last, self.visibility):
            give_back_keys(box)
        for widget in (self, self.scope, self.kind, self.occluded, self.ignore):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scope.activated.connect(self._choose_scope)
        self.first.valueChanged.connect(self._set_range)
        self.last.valueChanged.connect(self._set_range)
        self.kind.activated.connect(self._choose_class)
        self.visibility.valueChanged.connect(self._set_visibility)
        self.occluded.clicked.connect(lambda: edits.toggle("occluded", commands.set_occluded))
        self.ignore.clicked.connect(lambda: edits.toggle("ignore", commands.set_ignore))
        for index, number in enumerate(self.numbers):
            number.valueChanged.connect(partial(self._set_number, index))
        self._soon = Throttle(self, 100, self._refresh)
        editor.session.changed.connect(self._soon.ask)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _number(self, name: str) -> QDoubleSpinBox:
        least = 0.1 if name in ("Width", "Height") else -MAX_PIXELS
        box = QDoubleSpinBox(decimals=1, minimum=least, maximum=MAX_PIXELS)
        box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        box.setMinimumWidth(40)
        box.setAccessibleName(name)
        box.setToolTip(name)
        return box

    def _lay_out(self) -> None:
        self._form = form = QFormLayout()
        self._range = row(self.first, label("to"), self.last, STRETCH)
        form.addRow("Box", row(*self.numbers, spacing=3))
        form.addRow("Apply to", self.scope)
        form.addRow("", self._range)
        form.addRow("Class", self.kind)
        form.addRow("Visibility", self.visibility)
        form.addRow("", row(self.occluded, self.ignore, STRETCH, spacing=14))
        form.setRowVisible(self._range, False)
        self._fields, self._empty = QWidget(), hint("Click a box, or press N to draw one.")
        heading = row(self.title, STRETCH, self._origin)
        self._fields.setLayout(column(heading, form, self._attributes, STRETCH, margin=10))
        page = QWidget()
        page.setLayout(column(self._fields, self._empty))
        self.setWidget(page)
        self.setFrameShape(QScrollArea.Shape.NoFrame)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        sheet, rows = self._editor.selection.sheet(), self._editor.selection.rows()
        self._fields.setVisible(len(rows) > 0)
        self._empty.setVisible(not len(rows))
        if not len(rows):
            return
        one = len(rows) == 1
        self.title.setText(
            sheet.name(int(sheet.selected.argmax())) if one else f"{len(rows)} boxes"
        )
        self._origin.setText(_history(rows) if one else "")
        self._attributes.setText(_attributes(rows) if one else "")
        for number, value in zip(self.numbers, rows.box[0].tolist(), strict=True):
            number.setEnabled(one)
            with QSignalBlocker(number):
                if not number.hasFocus():
                    number.setValue(value)
        if (names := [*sheet.classes, "New class…"]) != self.kind.property("names"):
            self.kind.setProperty("names", names)
            self.kind.clear()
            self.kind.addItems(names)
        self.kind.setCurrentIndex(int(rows.class_index[0]) if np.ptp(rows.class_index) == 0 else -1)
        self.occluded.setChecked(bool(rows.occluded.all()))
        self.ignore.setChecked(bool(rows.ignore.all()))
        with QSignalBlocker(self.visibility):
            if not self.visibility.hasFocus():
                agreed = np.ptp(rows.visibility) == 0
                self.visibility.setValue(round(100 * rows.visibility[0]) if agreed else _UNKNOWN)

    def _choose_scope(self, index: int) -> None:
        self._editor.scope = list(Scope)[index]
        self._form.setRowVisible(self._range, self._editor.scope is Scope.RANGE)
        for box in (self.first, self.last):
            box.setMaximum(self._editor.session.playhead.frame_count)
            box.setValue(self._editor.frame)
        self._set_range()

    def _set_range(self) -> None:
        self._editor.scope_range = frames_between(self.first, self.last)
        self._editor.session.changed.emit()

    def _choose_class(self, index: int) -> None:
        if index < self.kind.count() - 1:
            self._set_class(self.kind.itemText(index))
            return
        dialog = QInputDialog(self)
        dialog.setWindowTitle("New class")
        dialog.setLabelText("Name")
        dialog.textValueSelected.connect(lambda name: self._set_class(name.strip()))
        dialog.finished.connect(self._soon.ask)
        open_dialog(dialog)

    def _set_class(self, name: str) -> None:
        self._editor.do_in_scope(lambda truth, rows: commands.set_class(truth, rows, name))

    def _set_visibility(self, percent: int) -> None:
        share = None if percent == _UNKNOWN else percent / 100
        self._editor.do_in_scope(lambda truth, rows: commands.set_visibility(truth, rows, share))

    def _set_number(self, index: int, value: float) -> None:
        rows = self._editor.selection.rows()
        boxes = rows.box.copy()
        boxes[:, index] = value
        self._editor.do(lambda truth: commands.move(truth, rows, boxes))


def _history(rows: BoxTable) -> str:
    origin = Origin(rows.origin[0]).name.lower()
    return f"keyframe · {origin}" if rows.keyframe[0] else origin


def _attributes(rows: BoxTable) -> str:
    kept = (rows.attributes[0] or {}).items()
    text = ", ".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in kept)
    return text if len(text) <= _MOST_TEXT else f"{text[:_MOST_TEXT]}…"
