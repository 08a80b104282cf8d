"""Latent positive placement and hard-negative mining."""

from typing import NamedTuple

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import iou, share_inside, with_aspect
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.pyramid import LEVELS_PER_OCTAVE, Level
from crowdview.detectors.dpm.responses import (
    Responses,
    by_score,
    find_responses,
    response_type,
    responses_at,
    to_hypotheses,
)
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.dpm.scores import LevelScores
from crowdview.detectors.heights import Heights
from crowdview.train.dpm.data import TrainingImage
from crowdview.train.dpm.svm import Examples, FilterVectors

_ON_PERSON, _OFF_PERSON = 0.7, 0.35
"""IoU with a person, above which a window may be a positive and under which it is a negative."""
_TOO_TALL = 1.28
"""A window this much taller than a person is a negative: suppression would not remove it."""
_TOO_TALL_WEIGHT = 2.0
"""Such windows are the commonest false alarm in footage, but few among the negatives."""
_SCALE_STEP = 2 ** (1 / LEVELS_PER_OCTAVE)
_NEGATIVES_PER_PICTURE = np.array([24 if d is PartType.FULL_BODY else 4 for d in PartType])
_MOST_HIDDEN = np.array([0.3 if d is PartType.FULL_BODY else 0.15 for d in PartType])
_MARGIN = -1.0
_PULL = 1.0
"""Score per unit of IoU that holds a positive to its label while the model is still weak."""


class MinedExamples(NamedTuple):
    positives: Examples
    negatives: Examples


class Miner:
    """Finds each person's best window, and the best windows on nobody. Threads may share it."""

    def __init__(self, model: DpmModel, type_bias: Floats) -> None:
        """`type_bias` is the SVM's own, with NaN for part types that are not being trained."""
        self._model, self._component = model, model.components[0]
        self._scanner, self._vectors = Scanner(model, type_bias), FilterVectors(self._component)

    def in_patch(self, patch: TrainingImage) -> MinedExamples:
        """The person and, as negatives, the best windows that are much too large for them."""
        person = patch.people[0]
        heights = Heights(person[3] / _SCALE_STEP, person[3] * _SCALE_STEP**4)
        levels, maps = self._scan(patch, heights)
        wrong = by_score(find_responses(self._model, maps, _MARGIN))
        wrong = wrong.compress(wrong["detector"] == PartType.FULL_BODY)
        around = self._too_tall(wrong, patch)
        return MinedExamples(
            self._positives(patch, levels, maps), self._negatives(patch, levels, wrong[around][:2])
        )

    def in_scene(self, scene: TrainingImage, smallest: float) -> MinedExamples:
        """Negatives, and the people too if the scene is a pasted crowd."""
        levels, maps = self._scan(scene, Heights(smallest))
        positives = self._positives(
            scene if scene.owner is not None else TrainingImage(scene.image), levels, maps
        )
        return MinedExamples(positives, self._negatives(scene, levels, self._hardest(scene, maps)))

    def _scan(
        self, picture: TrainingImage, heights: Heights
    ) -> tuple[list[Level], list[LevelScores]]:
        levels = list(
            self._scanner.levels(picture.image, self._scanner.regions(picture.image, heights))
        )
        return levels, [self._scanner.score(level)[0] for level in levels]

    def _people(self, picture: TrainingImage) -> Boxes:
        return with_aspect(picture.people, self._component.person_aspect)

    def _positives(
        self, picture: TrainingImage, levels: list[Level], maps: list[LevelScores]
    ) -> Examples:
        best = [best_window(self._model, maps, person) for person in self._people(picture)]
        windows = np.concatenate([np.empty(0, response_type(self._model)), *best])
        numbers = np.flatnonzero([len(window) for window in best]) + 1
        counts = self._sees_enough(picture, windows, numbers)
        useful = counts.any(axis=1)
        return self._vectors.examples(levels, windows[useful], counts[useful].astype(np.float32))

    def _negatives(
        self, picture: TrainingImage, levels: list[Level], windows: Responses
    ) -> Examples:
        counts = np.ones((len(windows), len(PartType)), np.float32)
        counts[self._too_tall(windows, picture), PartType.FULL_BODY] = _TOO_TALL_WEIGHT
        return self._vectors.examples(levels, windows, counts)

    def _too_tall(self, ranked: Responses, picture: TrainingImage) -> Flags:
        """Which windows hold a person for whom they are much too large."""
        boxes, people = to_hypotheses(self._model, ranked).box[:, None], self._people(picture)
        around = share_inside(people, boxes) > _ON_PERSON
        return np.sum(around & (boxes[..., 3] > _TOO_TALL * people[:, 3]), axis=1) > 0

    def _sees_enough(self, picture: TrainingImage, windows: Responses, numbers: Ints) -> Flags:
        """A part type learns from a person only if those in front leave its parts in view."""
        hidden = np.zeros((len(windows), len(self._component.parts)))
        if picture.owner is not None:
            for index, number in enumerate(numbers):
                parts = to_hypotheses(self._model, windows[index : index + 1]).part_boxes[0]
                for part, (x, y, width, height) in enumerate(
                    np.maximum(parts, 0).round().astype(int)
                ):
                    seen = picture.owner[y : y + height, x : x + width]
                    hidden[index, part] = np.mean(seen > number) if seen.size else 1
        has_part = self._component.layout.has_part
        return hidden @ has_part.T <= _MOST_HIDDEN * has_part.sum(axis=1)

    def _hardest(self, scene: TrainingImage, maps: list[LevelScores]) -> Responses:
        responses = by_score(find_responses(self._model, maps, _MARGIN))
        people = self._people(scene)
        chosen = []
        for part_type, most in enumerate(_NEGATIVES_PER_PICTURE):
            best = responses.compress(responses["detector"] == part_type)[: 30 * most]
            boxes = to_hypotheses(self._model, best).box[:, None]
            wrong = (iou(boxes, people) < _OFF_PERSON) | (boxes[..., 3] > _TOO_TALL * people[:, 3])
            avoided = (
                np.maximum(iou(boxes, scene.avoid), share_inside(boxes, scene.avoid)) > _OFF_PERSON
            )
            chosen.append(best[wrong.all(axis=1) & ~avoided.any(axis=1)][:most])
        found = np.concatenate(chosen)
        places = np.column_stack([found["cell"], found["side"], found["corner"]])
        return by_score(found[np.unique(places, axis=0, return_index=True)[1]])


def best_window(model: DpmModel, levels: list[LevelScores], person: Boxes) -> Responses:
    """The latent positive: the full body's best window on the person. Empty if none fits."""
    best, best_score = np.empty(0, response_type(model)), -np.inf
    for maps in levels:
        side, row, column = maps.windows_near(person, 2)
        overlap = iou(maps.boxes(side, row, column), person)
        score = maps.part_types[side, PartType.FULL_BODY, row, column] + _PULL * overlap
        score[overlap < _ON_PERSON] = -np.inf
        if len(score) and score.max() > best_score:
            at, best_score = score.argmax(keepdims=True), score.max()
            best = responses_at(model, maps, side[at], np.zeros(1, int), row[at], column[at])
    return best
