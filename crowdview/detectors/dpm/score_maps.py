"""Looking things up in the DPM's scores for one frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats
from crowdview.core.boxes import iou
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.scores import LevelScores

_REACH = 4
_NO_SCORE = -100.0


@dataclass(frozen=True, eq=False)
class PyramidMaps:
    """The `LevelScores` of every window at every size searched."""

    levels: list[LevelScores]

    def best_on(self, person: Boxes, least_iou: float) -> Floats:
        best = np.full(len(PartType), -np.inf)
        for maps in self.levels:
            side, row, column = maps.windows_near(person, _REACH)
            on = iou(person, maps.boxes(side, row, column)) >= least_iou
            scores = maps.part_types[side[on], :, row[on], column[on]]
            best = np.fmax(best, np.fmax.reduce(scores, axis=0, initial=-np.inf))
        return best

    def heat(self, part_type: PartType, scale: float, size: tuple[int, int]) -> Floats:
        best = np.full(size[::-1], _NO_SCORE, np.float32)
        for maps in self.levels:
            scores = np.nan_to_num(maps.part_types[:, part_type].max(axis=0), nan=_NO_SCORE)
            if scores.size:
                person, cell = maps.component.person_boxes[0], maps.cell * scale
                x, y = (person[:2] + person[2:] / 2 + maps.origin) * cell - 0.5
                place = np.array([[cell, 0, x], [0, cell, y]])
                laid = cv2.warpAffine(scores, place, size, borderValue=(_NO_SCORE,))
                np.maximum(best, laid, out=best)
        return best
