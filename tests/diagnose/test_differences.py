from dataclasses import replace
from pathlib import Path

from crowdview.core.parts import PartType
from crowdview.detectors.heights import Heights
from crowdview.diagnose.differences import differences, run_name
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.settings import Settings


def test_a_run_is_named_by_what_sets_it_apart_from_the_first_of_its_method():
    first = Settings("crowd", heights=Heights(56))
    runs = [DetectedRun.prepare(first)]
    assert run_name(first.with_method("paper"), runs) == "paper"
    changed = first.with_constants(hidden_cost=0.2, threshold=first.constants.threshold)
    assert run_name(changed, runs) == "crowd, cost of being hidden 0.2"
    assert run_name(Settings("crowd"), runs) == "crowd, usual smallest size"


def test_differences_from_the_defaults_name_a_model_without_its_folder():
    usual = Settings("paper")
    assert differences(usual) == []
    off = frozenset({PartType.LOWER_BODY})
    other = replace(usual, model=Path("private/mine.npz"), exact=True, switched_off=off)
    assert differences(other) == ["without lower body", "mine.npz", "exact scan"]


def test_a_run_with_another_model_is_not_named_by_that_models_defaults():
    network, dpm = Settings(), Settings(model="dpm")
    assert run_name(dpm, [DetectedRun.prepare(network)]) == "crowd, dpm"
    assert run_name(network, [DetectedRun.prepare(dpm)]) == "crowd, network"
