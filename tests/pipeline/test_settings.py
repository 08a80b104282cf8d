import json

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.detectors.heights import Heights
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
