"""The latent SVM's rounds (place the positives, mine hard negatives, solve), with checkpoints."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from crowdview.core.arrays import Floats
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.core.parallel import ordered_map
from crowdview.core.parts import PartType
from crowdview.core.progress import Report
from crowdview.detectors.dpm.model import Component, DpmModel
from crowdview.train.dpm.augmentation import (
    degrade,
    paste_crowd,
    person_height,
    vary_background,
    vary_person,
)
from crowdview.train.dpm.components import (
    for_fine_tuning,
    split_bias,
    untrained,
    with_part_weights,
    with_parts,
    with_true_box,
)
from crowdview.train.dpm.data import TrainingData, TrainingImage
from crowdview.train.dpm.mining import MinedExamples, Miner
from crowdview.train.dpm.recipe import Recipe
from crowdview.train.dpm.svm import Examples, Solution, block_scores, solve

Task = Callable[[Miner, Generator], MinedExamples]
_MOST_POSITIVES = 30_000
_KEPT_ABOVE = -1.1
"""A negative that every part type scores under this no longer shapes the solution."""

_LEARNED = ("root", "parts", "anchors", "deformation", "bias")


@dataclass(frozen=True)
class Checkpoint:
    """The state between two rounds, kept on disk so that training can resume."""

    rounds_done: int
    solution: Solution
    negatives: Examples | None


@dataclass(frozen=True)
class DpmTrainer:
    data: TrainingData
    recipe: Recipe
    report: Report
    workers: int | None = None

    def __post_init__(self) -> None:
        if not self.data.patches:
            raise CrowdviewError("There are no people to learn from. Give --crops or --labels.")
        if not self.data.scenes:
            raise CrowdviewError("There is no background to learn from. Give --empty or --labels.")

    def train(self, checkpoint: Path, start: DpmModel | None = None) -> DpmModel:
        """Train from scratch, or fine-tune `start`. A stopped job resumes from `checkpoint`."""
        recipe, cell = self.recipe, start.cell if start else self.recipe.cell
        anchor = for_fine_tuning(start.components[0]) if start else None
        first = anchor or untrained(recipe)
        root_rounds = 0 if start else recipe.root_rounds
        rounds = root_rounds + recipe.part_rounds
        job = f"{recipe} {self.data.fingerprint()} {start and start.weights_hash}"
        state = _load_checkpoint(checkpoint, job, first) or Checkpoint(
            0, Solution(first, first.type_bias[0]), None
        )

        for number in range(state.rounds_done, rounds):
            if number == root_rounds and not start:
                component = with_parts(state.solution.component, recipe.part_size)
                state = Checkpoint(number, replace(state.solution, component=component), None)
            stage = f"Round {number + 1} of {rounds}"
            state = self._round(state, cell, anchor, number >= root_rounds, stage)
            _save_checkpoint(state, checkpoint, job)
        return self._finish(DpmModel(cell, (state.solution.component,)))

    def _round(
        self, state: Checkpoint, cell: int, anchor: Component | None, has_parts: bool, stage: str
    ) -> Checkpoint:
        solution, kept = state.solution, [state.negatives] if state.negatives else []
        miner = Miner(DpmModel(cell, (solution.component,)), solution.type_bias)
        positives, negatives = self._mine(
            miner, self._tasks(1 if has_parts else 0.3), state.rounds_done, stage
        )
        negatives = self._hardest(solution, [negatives, *kept])
        _require(negatives)

        self.report(f"{stage}: solving", 0, 1)
        weights = np.full(len(PartType), self.recipe.partial_weight * has_parts)
        weights[PartType.FULL_BODY] = 1
        solution = solve(
            solution, positives, negatives, self.recipe.loss_weight * weights, anchor, self.workers
        )
        return Checkpoint(
            state.rounds_done + 1, solution, self._hardest(solution, [negatives], _KEPT_ABOVE)
        )

    def _finish(self, model: DpmModel) -> DpmModel:
        model = replace(model, components=(with_true_box(model, self.data.patches),))
        return replace(model, components=(with_part_weights(*self._split(model)),))

    def with_bias_split(self, model: DpmModel) -> DpmModel:
        """Estimate the bias split of a trained model, leaving its filters alone."""
        return replace(model, components=(self._split(model)[0],))

    def _split(self, model: DpmModel) -> tuple[Component, Floats]:
        """Split the bias, from each person's best window and the hardest negatives.

        Also returns the difference between their mean scores in each block.
        """
        component = replace(model.components[0], bias_split=None)
        tasks: list[Task] = [partial(_as_it_is, patch) for patch in self.data.patches]
        tasks += [partial(_scene, scene) for scene in self.data.scenes]
        # With no bias to speak of, even easy pictures yield their best windows.
        bias = np.where(np.isfinite(component.type_bias[0]), component.bias + 1, np.nan)
        found = self._mine(Miner(model, bias), tasks, -1, "Splitting the bias")
        _require(found.negatives)
        positives = block_scores(component, found.positives)
        negatives = block_scores(component, found.negatives)
        split = split_bias(positives, negatives, component.bias)
        return replace(component, bias_split=split), positives.mean(axis=0) - negatives.mean(axis=0)

    def _tasks(self, effort: float) -> list[Task]:
        data, recipe = self.data, self.recipe
        copies = max(1, min(round(effort * recipe.copies), _MOST_POSITIVES // len(data.patches)))
        tasks: list[Task] = [partial(_person, patch) for patch in data.patches * copies]
        tasks += [partial(_scene, scene) for scene in data.scenes[:: round(1 / effort)]]
        empty = [scene for scene in data.scenes if not len(scene.people) + len(scene.avoid)]
        if data.cutouts and empty:
            tasks += [partial(_crowd, data, empty)] * round(effort * recipe.crowds)
        return tasks

    def _mine(
        self, miner: Miner, tasks: list[Task], round_number: int, stage: str
    ) -> MinedExamples:
        def run(index: int) -> MinedExamples:
            return tasks[index](
                miner, np.random.default_rng([self.recipe.seed, round_number + 1, index])
            )

        found = []
        for one in ordered_map(run, range(len(tasks)), self.workers):
            found.append(one)
            self.report(stage, len(found), len(tasks))
        positives = Examples.concatenate([one.positives for one in found])
        if not len(positives):
            raise CrowdviewError("No window fits any labelled person. Check the boxes.")
        return MinedExamples(positives, Examples.concatenate([one.negatives for one in found]))

    def _hardest(
        self, solution: Solution, pools: list[Examples], above: float = -np.inf
    ) -> Examples:
        hardness = [_hardness(solution, pool) for pool in pools]
        ranked = np.sort(np.concatenate(hardness))[::-1]
        floor = max([above, *ranked[self.recipe.most_negatives :][:1]])
        return Examples.concatenate(
            [p.take(h > floor) for p, h in zip(pools, hardness, strict=True)]
        )


def _require(negatives: Examples) -> None:
    if not len(negatives):
        raise CrowdviewError(
            "Nothing in the backgrounds looks at all like a person, so there is nothing to learn. "
            "Give more varied pictures with --empty."
        )


def _hardness(solution: Solution, negatives: Examples) -> Floats:
    """The highest score that any trained part type gives each negative."""
    membership = solution.component.layout.membership
    totals = block_scores(solution.component, negatives) @ membership.T + solution.type_bias
    return np.nanmax(totals, axis=1)


def _as_it_is(patch: TrainingImage, miner: Miner, _: Generator) -> MinedExamples:
    return miner.in_patch(patch)


def _person(patch: TrainingImage, miner: Miner, random: Generator) -> MinedExamples:
    return miner.in_patch(vary_person(patch, random))


def _scene(scene: TrainingImage, miner: Miner, random: Generator) -> MinedExamples:
    if len(scene.people):
        scene = scene.scaled(min(1, person_height(random) / _usual_height(scene)))
        # Much smaller people may have been left unlabelled.
        smallest = max(24, 0.55 * _usual_height(scene))
    else:
        # Below the smallest positives, or the blur of enlargement would look like a person.
        smallest = random.uniform(34, 46)
        scene = scene if len(scene.avoid) else vary_background(scene, random)
    return miner.in_scene(degrade(scene, random), smallest)


def _crowd(
    data: TrainingData, empty: list[TrainingImage], miner: Miner, random: Generator
) -> MinedExamples:
    crowd = paste_crowd(empty[random.integers(len(empty))].image, data.cutouts, random)
    return miner.in_scene(crowd, 0.55 * _usual_height(crowd))


def _usual_height(scene: TrainingImage) -> float:
    return float(np.median(scene.people[:, 3]))


def _save_checkpoint(state: Checkpoint, path: Path, job: str) -> None:
    arrays: dict[str, Any] = {name: getattr(state.solution.component, name) for name in _LEARNED}
    arrays |= state.negatives.columns() if state.negatives else {}
    with atomic_output(path, replace=True) as scratch, scratch.open("wb") as file:
        bias = state.solution.type_bias
        np.savez(file, job=job, rounds_done=state.rounds_done, type_bias=bias, **arrays)


def _load_checkpoint(path: Path, job: str, like: Component) -> Checkpoint | None:
    """Read a checkpoint. None if it is missing, damaged or of another job."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            if stored["job"] != job:
                return None
            learned = {name: stored[name][()] for name in _LEARNED}
            solution = Solution(replace(like, **learned), stored["type_bias"])
            negatives = None
            if "features" in stored:
                negatives = Examples(stored["features"], stored["moves"], stored["counts"])
            return Checkpoint(int(stored["rounds_done"]), solution, negatives)
    except Exception:  # numpy raises all sorts on a damaged file.
        return None
