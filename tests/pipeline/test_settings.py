import json

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.detectors.heights import Heights
from crowdview.methods.crowd.constants import PLAIN_DEFAULTS
from crowdview.methods.size_prior import SizePrior
from crowdview.pipeline.settings import Settings, load_settings, save_settings


def test_saved_settings_open_the_same(tmp_path):
    settings = Settings(
        "crowd",
        tmp_path / "model.npz",
        Heights(50, 200),
        True,
        {"hidden_cost": 1.0},
        frozenset({PartType.LOWER_BODY}),
        SizePrior(10, 0.25, 0),
    )
    save_settings(settings, tmp_path / "s.json")
    assert load_settings(tmp_path / "s.json").to_json() == settings.to_json()


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"method": "best"}, "no method 'best'"),
        ({"constants": {"treshold": 0}}, "no constant 'treshold'"),
        ({"constants": {"threshold": "low"}}, "threshold must be a number"),
        ({"constants": {"threshold": float("nan")}}, "threshold must be a number"),
        ({"min_height": -3}, "from 1 to"),
        ({"min_height": "60"}, "got `str`.*min_height"),
        ({"switched_off": "lower-body"}, "Expected `array`.*switched_off"),
        ({"switched_off": ["elbow"]}, "no detector 'elbow'"),
        ({"size_prior": [1, 2]}, "three numbers"),
        ({"colour": 1}, "unknown field `colour`"),
        ({"version": 99}, "newer"),
        ([1, 2], "not crowdview's settings"),
    ],
)
def test_a_bad_file_names_itself_and_the_cause(tmp_path, stored, message):
    (tmp_path / "s.json").write_text(json.dumps(stored))
    with pytest.raises(CrowdviewError, match=rf"s\.json.*{message}"):
        load_settings(tmp_path / "s.json")


@pytest.mark.parametrize(
    ("stored", "source"),
    [
        ({"model": None}, "dpm"),  # As 0.2.0 wrote its bundled model.
        ({}, "network"),
        ({"method": "paper"}, "dpm"),
        ({"method": "neural", "model": None}, "facebook/detr-resnet-50"),
        ({"model": "network"}, "network"),
    ],
)
def test_a_file_names_its_model_and_keeps_it_when_saved_again(stored, source):
    settings = Settings.from_json(stored)
    assert settings.source == source
    assert Settings.from_json(settings.to_json()).source == source


def test_another_model_brings_its_own_defaults_and_keeps_what_was_changed():
    saved = Settings.from_json(Settings(model="dpm", changed={"hidden_cost": 1.7}).to_json())
    assert Settings().constants != Settings(model="dpm").constants
    assert saved.with_model("network").constants == Settings(changed={"hidden_cost": 1.7}).constants


def test_plain_boxes_have_their_own_crowd_defaults():
    saved = Settings.from_json(Settings().to_json()).with_candidates("raw.txt")
    assert saved.constants == PLAIN_DEFAULTS != Settings().constants


def test_another_method_keeps_the_model_only_if_it_can_use_it():
    heights = Heights(50)
    for model in (None, "mine.onnx"):
        settings = Settings("crowd", model, heights)
        assert settings.with_method("paper") == Settings("paper", heights=heights)
    assert Settings("crowd", "mine.npz").with_method("paper") == Settings("paper", "mine.npz")
    assert Settings("paper").with_method("crowd").source == "network"
