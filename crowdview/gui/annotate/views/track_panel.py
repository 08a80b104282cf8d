"""The list of tracks, each with its own small lane."""

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    Qt,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import (
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from crowdview.formats.values import counted
from crowdview.gui import theme
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.views.lanes import TrackOverview
from crowdview.gui.timeline.lane import FrameAxis
from crowdview.gui.widgets import column, hint, label, row
from crowdview.project import commands

Index = QModelIndex | QPersistentModelIndex
NAME, FRAMES, LANE, LOCK, HIDE = range(5)
_TITLES = ("Track", "Frames", "Keys, gaps", "", "")
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    def __init__(self, editor: Editor, overview: TrackOverview, parent: QWidget) -> None:
        super().__init__(parent)
        self.listed = overview.tracks
        self._editor, self._overview = editor, overview
        self._icons = {
            LOCK: (theme.icon("lock-open-variant-outline", "#8892A0"), theme.icon("lock")),
            HIDE: (theme.icon("eye-outline", "#8892A0"), theme.icon("eye-off")),
        }

    def renew(self) -> None:
        if np.array_equal(self.listed.track, self._overview.tracks.track):
            self.listed = self._overview.tracks
        else:
            self.beginResetModel()
            self.listed = self._overview.tracks
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.listed)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_TITLES)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return _TITLES[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        listed, at, part, truth = self.listed, index.row(), index.column(), self._editor.truth
        if truth is None:
            return None
        if role == Qt.ItemDataRole.DisplayRole and part == NAME:
            # The list may be a moment older than the classes.
            name = truth.state.classes[listed.class_index[at] :][:1]
            return f"{''.join(name).capitalize()} {listed.track[at]}"
        if role == Qt.ItemDataRole.DisplayRole and part == FRAMES:
            return f"{listed.first[at]}-{listed.last[at]}"
        if role == Qt.ItemDataRole.DecorationRole and part in self._icons:
            among = truth.state.locked if part == LOCK else truth.state.hidden
            return self._icons[part][listed.track[at] in among]
        if role == Qt.ItemDataRole.ToolTipRole:
            size = (
                f"{counted(listed.boxes[at], 'box')}, {counted(listed.keyframes[at], 'keyframe')}"
            )
            return {LOCK: "Lock or unlock", HIDE: "Hide or show"}.get(part, size)
        return None


class _LaneDelegate(QStyledItemDelegate):
    def __init__(self, editor: Editor, overview: TrackOverview, model: _Model) -> None:
        super().__init__(model)
        self._playhead, self._overview, self._model = editor.session.playhead, overview, model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if outline := self._overview.outline(int(self._model.listed.track[index.row()])):
            area = QRectF(option.rect).adjusted(6, 0, -6, 0)
            axis = FrameAxis(1, self._playhead.frame_count, area.left(), max(area.width(), 1))
            painter.save()
            outline.paint(painter, area, axis, theme.current().muted)
            painter.restore()


class TrackPanel(QWidget):
    """Lists the tracks, each with a small lane and switches to lock and hide it."""

    def __init__(self, editor: Editor, overview: TrackOverview) -> None:
        super().__init__()
        self._editor = editor
        self._model = _Model(editor, overview, self)
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setModel(self._model)
        table.setItemDelegateForColumn(LANE, _LaneDelegate(editor, overview, self._model))
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(22)
        header = table.horizontalHeader()
        header.setMinimumSectionSize(20)
        header.setHighlightSections(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(LANE, QHeaderView.ResizeMode.Stretch)
        for part, width in ((NAME, 104), (FRAMES, 76), (LOCK, 25), (HIDE, 25)):
            table.setColumnWidth(part, width)
        self._empty = hint("No tracks yet. Press N to draw a person, or A to adopt a detection.")
        self.summary = label(role="muted")
        self.setLayout(column(table, self._empty, row(self.summary, margin=5), spacing=0))
        self._following = False

        table.selectionModel().selectionChanged.connect(self._select)
        table.clicked.connect(self._switch)
        table.doubleClicked.connect(self._visit)
        overview.changed.connect(self._renew)
        editor.selection.changed.connect(self._follow)
        self._renew()

    def _renew(self) -> None:
        self._model.renew()
        listed, truth = self._model.listed, self._editor.truth
        self.table.setVisible(len(listed) > 0)
        self.table.viewport().update()
        self._empty.setVisible(not len(listed))
        if truth:
            counts = f"{counted(len(listed), 'track')}, {counted(truth.box_count, 'box')}"
            self.summary.setText(f"{counts}, {truth.adopted_count:,} adopted")
        self._follow()

    def _rows_selected(self) -> list[int]:
        return sorted(index.row() for index in self.table.selectionModel().selectedRows())

    def _follow(self) -> None:
        model, chosen = self._model, QItemSelection()
        rows = np.flatnonzero(np.isin(model.listed.track, self._editor.selection.tracks)).tolist()
        if rows != self._rows_selected():
            for at in rows:
                chosen.select(model.index(at, NAME), model.index(at, HIDE))
            self._following = True
            flag = QItemSelectionModel.SelectionFlag.ClearAndSelect
            self.table.selectionModel().select(chosen, flag)
            self._following = False
            if rows:
                self.table.scrollTo(model.index(rows[0], NAME))

    def _select(self) -> None:
        if not self._following:
            tracks = self._model.listed.track[self._rows_selected()]
            self._editor.selection.select_tracks(tracks.tolist())

    def _switch(self, index: QModelIndex) -> None:
        listed, truth, at = self._model.listed, self._editor.truth, index.row()
        if truth and index.column() in (LOCK, HIDE):
            box = truth.track(int(listed.track[at]), range(listed.first[at], listed.first[at] + 1))
            if index.column() == LOCK:
                self._editor.do(lambda t: commands.set_locked(t, box, not t.is_locked(box).all()))
            else:
                self._editor.do(lambda t: commands.set_hidden(t, box, not t.is_hidden(box).all()))

    def _visit(self, index: QModelIndex) -> None:
        if index.column() not in (LOCK, HIDE):
            self._editor.session.playhead.seek(int(self._model.listed.first[index.row()]))
