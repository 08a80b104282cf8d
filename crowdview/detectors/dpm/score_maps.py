"""Looking things up in a frame's score maps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats
from crowdview.core.boxes import iou

if TYPE_CHECKING:
    from crowdview.detectors.dpm.scores import ScoreMaps

_REACH = 4
_HEAT_ROWS = 300
_NO_SCORE = -100.0


def best_window(
    levels: "Sequence[ScoreMaps]", person: Boxes, least_iou: float, floors: Floats
) -> tuple[int, float] | None:
    """The detector and score that come nearest to their floor, among the windows on a person."""
    best = np.full(len(floors), -np.inf)
    for maps in levels:
        side, row, column = maps.windows_near(person, _REACH)
        on = iou(person, maps.boxes(side, row, column)) >= least_iou
        scores = maps.part_types[side[on], :, row[on], column[on]]
        best = np.fmax(best, np.fmax.reduce(scores, axis=0, initial=-np.inf))
    part_type = int(np.argmax(best - floors))
    return (part_type, float(best[part_type])) if np.isfinite(best[part_type]) else None


def heat(levels: "Sequence[ScoreMaps]", part_type: int, frame_size: tuple[int, int]) -> Floats:
    """A small picture of the frame: the best score, at any size, of a person centred there."""
    scale = min(1.0, _HEAT_ROWS / frame_size[1])
    width, height = (max(1, round(side * scale)) for side in frame_size)
    best = np.full((height, width), _NO_SCORE, np.float32)
    for maps in levels:
        scores = np.nan_to_num(maps.part_types[:, part_type].max(axis=0), nan=_NO_SCORE)
        if scores.size:
            person, cell = maps.component.person_boxes[0], maps.cell * scale
            x, y = (person[:2] + person[2:] / 2 + maps.origin) * cell - 0.5
            place = np.array([[cell, 0, x], [0, cell, y]])
            laid = cv2.warpAffine(scores, place, (width, height), borderValue=(_NO_SCORE,))
            np.maximum(best, laid, out=best)
    return best
