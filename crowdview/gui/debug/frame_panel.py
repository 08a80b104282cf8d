"""The Frame panel: detections and missed people, and the figures of the selected one."""

from functools import cache

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from crowdview.core.boxes import iou
from crowdview.detectors.layout import HIDDEN_FROM
from crowdview.draw.colours import TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.overlays import paint_parts
from crowdview.draw.scene import Pick, Scene
from crowdview.evaluate import NO_MATCH
from crowdview.gui.canvas.canvas import Preview
from crowdview.gui.session import Session
from crowdview.gui.tasks import Throttle
from crowdview.gui.widgets import STRETCH, column, hint, label, row, swatch

_Row = tuple[Pick, str, tuple[str, ...]]
"""A box, its colour, and its text in each column."""
_swatch = cache(swatch)


class SelectionDetails(QFrame):
    """A close-up and the figures of the selected box. Hidden while nothing is selected."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("details")
        self.title, self.text = label(role="strong"), label(role="muted", wrap=True)
        self._close_up = Preview(paint_parts)
        self._close_up.setFixedSize(64, 108)
        words = column(self.title, self.text, STRETCH, spacing=3)
        self.setLayout(row(self._close_up, words, margin=8, spacing=10))

    def describe(self, scene: Scene, picture: QImage) -> None:
        selected = scene.selected()
        self.setVisible(bool(selected))
        if selected:
            pick, index = selected[0]
            box = scene.table(pick).box[index]
            self._close_up.display(picture, scene, box)
            words = (scene.name(pick, index), scene.outcome(pick, index))
            self.title.setText(" · ".join(filter(None, words)))
            facts = _truth_facts if pick.kind == "truth" else _detection_facts
            x, y, width, height = box
            position = f"{width:.0f} x {height:.0f} px at {x:.0f}, {y:.0f}"
            self.text.setText("\n".join([*facts(scene, index), position]))


def _detection_facts(scene: Scene, index: int) -> list[str]:
    facts = [f"Score {scene.detections.score[index]:.3f}"]
    overlaps = iou(scene.detections.box[index], scene.truth.box)
    if scene.matches and (hit := scene.matches.truth_row[index]) != NO_MATCH:
        facts.append(f"IoU {overlaps[hit]:.2f} with {scene.name(Pick('truth', 0), hit).lower()}")
    elif scene.matches and overlaps.any():
        facts.append(f"Best IoU with truth {overlaps.max():.2f}")
    found, layout = scene.hypotheses, scene.layout
    if found is not None and found.has("visibility"):
        in_view = 1 - found.visibility[index] < HIDDEN_FROM
        facts.append(f"{in_view.sum()} of {len(in_view)} parts in view")
    elif found is not None and found.has("block_scores") and layout:
        scores = found.block_scores[index, layout.parts]
        used = np.flatnonzero(layout.membership[scene.types[index], layout.parts])
        if len(used):
            facts.append(f"Strongest part: {layout.part_roles[used[scores[used].argmax()]]}")
    return facts


def _truth_facts(scene: Scene, index: int) -> list[str]:
    facts = []
    if scene.matches and not np.isnan(score := scene.matches.found_score[index]):
        facts.append(
            f"Found with score {score:.3f}" + ", under the cut-off" * bool(scene.missed[index])
        )
    if not np.isnan(visibility := scene.truth.visibility[index]):
        facts.append(f"{visibility:.0%} visible")
    return facts


class FramePanel(QWidget):
    """Lists the frame's detections and missed people, in step with the canvas's selection."""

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
        self.hint, self.details = hint(), SelectionDetails()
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
            chosen = [index for index, each in enumerate(rows) if each[0] in scene.selection]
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
    for index in order[scene.shown[order]].tolist():
        pick, score = (
            Pick("detection", int(scene.detections.id[index])),
            scene.detections.score[index],
        )
        texts = (scene.name(pick, index), f"{score:.2f}", scene.outcome(pick, index))
        rows.append((pick, TYPE_COLOURS[scene.types[index]], texts))
    for index in np.flatnonzero(scene.missed & scene.shows_truth).tolist():
        pick = Pick("truth", int(scene.truth.id[index]))
        rows.append((pick, TRUTH_COLOUR, (scene.name(pick, index), "", "missed")))
    return rows
