"""Figure 3: how well each of the six part types tells people from other windows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image, Ints
from crowdview.core.boxes import iou, share_inside, with_aspect
from crowdview.core.parallel import ordered_map
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.dpm.scores import LevelScores
from crowdview.detectors.heights import Heights

PERSON_HEIGHT = 96
"""In the middle of each INRIA crop. Images without people are searched from this size up."""
PERSON_IOU = 0.7
"""A person's score is that of the best window which overlaps them this much, as in training."""

ImageReaders = Sequence[Callable[[], Image]]


@dataclass(frozen=True, eq=False)
class Roc:
    """One point for each person, with the threshold at that person's score, falling."""

    part_type: PartType
    false_positives: Ints
    windows: int

    @property
    def fppw(self) -> Floats:
        """False positives per window."""
        return self.false_positives / max(self.windows, 1)

    @property
    def miss_rate(self) -> Floats:
        people = len(self.false_positives)
        return 1 - np.arange(1, people + 1) / people

    def miss_rate_at(self, fppw: float) -> float:
        return float(np.mean(self.fppw > fppw))


def measure_rocs(
    model: DpmModel,
    crops: ImageReaders,
    empty: ImageReaders,
    workers: int | None = None,
    advance: Callable[[], object] = lambda: None,
) -> list[Roc]:
    """Measure each part type's ROC on person crops and on images without people.

    `advance` is called after each image.
    """
    scanner, people = Scanner(model), []
    for scores in ordered_map(partial(_person_scores, scanner), crops, workers):
        people.append(scores)
        advance()
    thresholds = np.sort(np.array(people).T, axis=1)[:, ::-1]
    passing, windows = np.zeros(thresholds.shape, np.int64), 0
    for counts, total in ordered_map(partial(_false_alarms, scanner, thresholds), empty, workers):
        passing += counts
        windows += total
        advance()
    return [Roc(part_type, passing[part_type], windows) for part_type in model.part_types]


def _person_scores(scanner: Scanner, read: Callable[[], Image]) -> Floats:
    image = read()
    height, width, _ = image.shape
    upright = np.array([width / 2, (height - PERSON_HEIGHT) / 2, 0, PERSON_HEIGHT])
    _, _, columns, rows = scanner.model.components[0].person_boxes[0]
    person = with_aspect(upright, columns / rows)
    best = np.full(len(PartType), -np.inf)
    for maps in scanner.score_maps(image, Heights(0.87 * PERSON_HEIGHT, 1.15 * PERSON_HEIGHT)):
        boxes, scores = _windows(maps)
        on_person = scores[:, iou(boxes, person) >= PERSON_IOU]
        best = np.maximum(best, on_person.max(axis=1, initial=-np.inf))
    return best


def _false_alarms(
    scanner: Scanner, thresholds: Floats, read: Callable[[], Image]
) -> tuple[Ints, int]:
    """Of the windows inside the picture: how many reach each threshold, and how many there are."""
    image = read()
    picture = np.array([0.0, 0.0, *image.shape[1::-1]])
    levels = map(_windows, scanner.score_maps(image, Heights(PERSON_HEIGHT)))
    inside = np.hstack([scores[:, share_inside(boxes, picture) > 0.99] for boxes, scores in levels])
    below = list(map(np.searchsorted, np.sort(inside, axis=1), thresholds))
    return inside.shape[1] - np.array(below), inside.shape[1]


def _windows(maps: LevelScores) -> tuple[Boxes, Floats]:
    """Each window's person box, and its six scores: the better of the model and its mirror."""
    scores = maps.part_types.max(axis=0)
    row, column = np.indices(scores.shape[1:]).reshape(2, -1)
    return maps.boxes(np.zeros_like(row), row, column), scores.reshape(len(PartType), -1)
