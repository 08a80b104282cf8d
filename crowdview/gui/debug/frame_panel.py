"""The frame's detections and missed people, tied to the canvas."""

from functools import cache

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from crowdview.draw.colours import TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.scene import Pick, Scene
from crowdview.gui.debug.details import Details
from crowdview.gui.session import Session
from crowdview.gui.tasks import Throttle
from crowdview.gui.widgets import column, hint, swatch

_Row = tuple[Pick, str, tuple[str, ...]]
"""A box, its colour, and its text in each column."""

_swatch = cache(swatch)


class FramePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._rows: list[_Row] = []
        self.table = table = QTreeWidget()
        table.setHeaderLabels(["Box", "Score", "Outcome"])
        table.setRootIsDecorated(False)
        table.setUniformRowHeights(True)
        table.setIconSize(QSize(14, 14))
        table.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        table.header().setStretchLastSection(False)
        table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        table.header().resizeSection(1, self.fontMetrics().horizontalAdvance("-00.00") + 20)
        table.header().resizeSection(2, self.fontMetrics().horizontalAdvance("false alarm") + 24)
        self.hint, self.details = hint(), Details()
        self._layout = layout = column(table, self.hint, self.details, spacing=0)
        layout.setStretchFactor(table, 1)
        layout.setStretchFactor(self.hint, 1)
        self.setLayout(layout)

        self._update = Throttle(self, 150, self._refresh)
        table.itemSelectionChanged.connect(self._select)
        session.changed.connect(self._update.ask)
        session.view.selected.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        scene, table = self._session.scene(), self.table
        rows = _rows(scene)
        table.setVisible(bool(rows))
        self.hint.setVisible(not rows)
        self.hint.setText("" if rows else self._advice(scene))
        self.details.describe(scene, self._session.playhead.still.picture)
        self._layout.activate()  # The table must have its size before it scrolls.
        with QSignalBlocker(table):
            if rows != self._rows:
                self._rows = rows
                table.clear()
                for _, colour, texts in rows:
                    QTreeWidgetItem(table, texts).setIcon(0, _swatch(colour))
            chosen = [index for index, row in enumerate(rows) if row[0] in scene.selection]
            if not chosen:
                table.clearSelection()
            elif (item := table.topLevelItem(chosen[0])) and not item.isSelected():
                table.setCurrentItem(item)

    def _select(self) -> None:
        indices = map(self.table.indexOfTopLevelItem, self.table.selectedItems())
        self._session.view.select([self._rows[index][0] for index in indices])

    def _advice(self, scene: Scene) -> str:
        if self._session.runs.shown is None:
            return "People who are detected or imported are listed here."
        if not scene.analysed:
            return "This frame is not analysed yet."
        if scene.kept.any():
            return "Every detection here is of a hidden type. Click the legend to show them."
        if weak := len(scene.detections):
            return f"Nobody reaches the cut-off. Lower it to see {weak} more."
        return "Nobody was found on this frame."


def _rows(scene: Scene) -> list[_Row]:
    """The best detection first, and the missed last."""
    rows: list[_Row] = []
    order = np.argsort(-scene.detections.score, kind="stable")
    for row in order[scene.shown[order]].tolist():
        pick, score = Pick("detection", int(scene.detections.id[row])), scene.detections.score[row]
        texts = (scene.name(pick, row), f"{score:.2f}", scene.outcome(pick, row))
        rows.append((pick, TYPE_COLOURS[scene.types[row]], texts))
    for row in np.flatnonzero(scene.missed & scene.shows_truth).tolist():
        pick = Pick("truth", int(scene.truth.id[row]))
        rows.append((pick, TRUTH_COLOUR, (scene.name(pick, row), "", "missed")))
    return rows
