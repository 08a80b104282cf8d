from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.boxes import iou
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.responses import find_responses, to_hypotheses
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.heights import Heights
from crowdview.train.dpm.components import split_bias
from crowdview.train.dpm.data import TrainingData, TrainingImage
from crowdview.train.dpm.recipe import Recipe
from crowdview.train.dpm.svm import FilterVectors, block_scores
from crowdview.train.dpm.trainer import DpmTrainer
from tests.detectors.models import random_model
from tests.pipeline.stage import figure, picture

QUICK = Recipe(root_rounds=2, part_rounds=1, copies=2, crowds=4, loss_weight=0.05)
BOX = np.array([[24.0, 26, *figure().shape[1::-1]]])


@pytest.fixture(scope="module")
def data():
    patches = [
        TrainingImage(picture((24, 26), pan=90 * n)[:132, :80].copy(), BOX) for n in range(6)
    ]
    scenes = [TrainingImage(picture(pan=200 * n)) for n in range(3)]
    return TrainingData(patches, scenes, [figure()])


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    return DpmTrainer(data, QUICK, lambda *_: None).train(
        tmp_path_factory.mktemp("t") / "checkpoint"
    )


@given(st.integers(0, 999))
def test_the_split_adds_up_to_the_bias(seed):
    random = np.random.default_rng(seed)
    split = split_bias(random.normal(0.5, 0.2, (30, 15)), random.normal(0.2, 0.2, (200, 15)), -6.0)
    assert split.sum() == pytest.approx(-6)


def test_an_example_scores_as_the_scan_scored_its_window():
    model = random_model(3, 6, 14, 6, 5)
    (component,), scanner, image = model.components, Scanner(model), picture((20, 20), (90, 60))
    levels = list(scanner.levels(image, scanner.regions(image, Heights(70, 160))))
    windows = find_responses(model, (scanner.score(level)[0] for level in levels), -np.inf)[::97]
    examples = FilterVectors(component).examples(
        levels, windows, np.ones((len(windows), 6), np.float32)
    )
    as_scanned = np.take_along_axis(
        windows["block_scores"], component.layout.sides[windows["side"]], 1
    )
    assert set(windows["side"]) == {0, 1}
    np.testing.assert_allclose(block_scores(component, examples), as_scanned, atol=0.02)


def test_a_model_trained_from_nothing_finds_the_figure(trained):
    (component,) = trained.components
    responses = Scanner(trained).scan(picture((150, 60), pan=700), Heights(50), -2.0)
    found = to_hypotheses(trained, responses[responses["detector"] == PartType.FULL_BODY])
    assert iou(found.box[0], BOX[0] + [126, 34, 0, 0]) > 0.5
    assert trained.part_types == tuple(PartType)
    assert component.bias_split.sum() == pytest.approx(component.bias)
    assert (component.deformation[:, ::2] > 0).all()
    assert component.anchors[0, 1] < component.anchors[3, 1] < component.anchors[7, 1]


def test_an_interrupted_job_resumes_to_the_same_model(data, trained, tmp_path):
    stages = []

    def interrupt(stage, *_):
        if stage.startswith("Round 3"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        DpmTrainer(data, QUICK, interrupt, workers=1).train(tmp_path / "checkpoint")
    resumed = DpmTrainer(data, QUICK, lambda stage, *_: stages.append(stage)).train(
        tmp_path / "checkpoint"
    )
    assert stages[0] == "Round 3 of 3"
    assert resumed.weights_hash == trained.weights_hash


def test_fine_tuning_stays_near_its_start(data, trained, tmp_path):
    recipe = replace(QUICK, seed=1, loss_weight=0.003)
    tuned = DpmTrainer(data, recipe, lambda *_: None).train(tmp_path / "checkpoint", trained)
    before, after = trained.components[0].root, tuned.components[0].root
    assert 0 < np.linalg.norm(after - before) < 0.5 * np.linalg.norm(before)
