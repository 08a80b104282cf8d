"""The selected box: a close-up, and its numbers."""

import numpy as np
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFrame

from crowdview.core.boxes import iou
from crowdview.draw.overlays import paint_parts
from crowdview.draw.scene import Pick, Scene
from crowdview.evaluate import NO_MATCH
from crowdview.gui.canvas.preview import Preview
from crowdview.gui.widgets import STRETCH, column, label, row


class Details(QFrame):
    """Hidden while nothing is selected."""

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
            facts = _of_truth if pick.kind == "truth" else _of_detection
            x, y, width, height = box
            place = f"{width:.0f} x {height:.0f} px at {x:.0f}, {y:.0f}"
            self.text.setText("\n".join([*facts(scene, index), place]))


def _of_detection(scene: Scene, index: int) -> list[str]:
    facts = [f"Score {scene.detections.score[index]:.3f}"]
    overlaps = iou(scene.detections.box[index], scene.truth.box)
    if scene.matches and (hit := scene.matches.truth_row[index]) != NO_MATCH:
        facts.append(f"IoU {overlaps[hit]:.2f} with {scene.name(Pick('truth', 0), hit).lower()}")
    elif scene.matches and overlaps.any():
        facts.append(f"Best IoU with truth {overlaps.max():.2f}")
    if scene.hypotheses is not None and scene.layout:
        layout = scene.layout
        scores = scene.hypotheses.block_scores[index, layout.parts]
        used = np.flatnonzero(layout.membership[scene.types[index], layout.parts])
        if len(used):
            facts.append(f"Strongest part: {layout.part_roles[used[scores[used].argmax()]]}")
    return facts


def _of_truth(scene: Scene, index: int) -> list[str]:
    facts = []
    if scene.matches and not np.isnan(score := scene.matches.found_score[index]):
        facts.append(
            f"Found with score {score:.3f}" + ", under the cut-off" * bool(scene.missed[index])
        )
    if not np.isnan(visibility := scene.truth.visibility[index]):
        facts.append(f"{visibility:.0%} visible")
    return facts
