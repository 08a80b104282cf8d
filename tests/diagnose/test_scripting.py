import json

import numpy as np
import pytest

import crowdview
from crowdview import CrowdviewError, Heights, Settings
from crowdview.core.parts import PartType
from crowdview.formats import write_labels
from crowdview.pipeline.settings import save_settings
from tests.pipeline.stage import walk

QUICK = Heights(70, 95)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return str(walk(tmp_path_factory.mktemp("scripting") / "walk.mp4", 50))


def test_settings_take_numpy_numbers_and_names_and_can_be_saved(tmp_path):
    given = Settings(
        "paper",
        heights=np.array([60, 90]),
        exact=np.True_,
        changed={"threshold": np.float32(-0.5), "least_visible_parts": np.int64(3)},
        switched_off=["lower-body", "Head shoulder"],
    )
    save_settings(given, tmp_path / "settings.json")
    loaded = crowdview.load_settings(str(tmp_path / "settings.json"))
    assert loaded.to_json() == given.to_json()
    assert (loaded.heights, loaded.constants.threshold) == (Heights(60, 90), -0.5)
    assert loaded.switched_off == {PartType.LOWER_BODY, PartType.HEAD_SHOULDER}
    assert Settings(switched_off="upper_body").switched_off == {PartType.UPPER_BODY}


@pytest.mark.parametrize(
    "wrong", [{"switched_off": ["legs"]}, {"heights": 60}, {"heights": ("60", None)}]
)
def test_wrong_settings_are_refused_at_once(wrong):
    with pytest.raises(CrowdviewError):
        Settings(**wrong)


@pytest.mark.parametrize("method", ["full-body", "crowd"])
def test_listed_frames_get_the_boxes_of_a_whole_run(video, method):
    settings = Settings(method, heights=QUICK)
    listed = crowdview.detect(video, settings, np.array([47, 2, 3, 2]))
    whole = crowdview.detect(video, settings)
    assert listed.frames().tolist() == [2, 3, 47]
    for frame in (2, 3, 47):
        assert len(listed.on_frame(frame))
        assert np.array_equal(listed.on_frame(frame).box, whole.on_frame(frame).box)


@pytest.mark.parametrize("frames", [[], [0], [51], [1.5], ["1"], range(3), range(5, 5), [np.nan]])
def test_frames_that_do_not_exist_are_refused(video, frames):
    with pytest.raises(CrowdviewError, match="frame"):
        crowdview.detect(video, frames=frames)


def test_an_explanation_of_a_numpy_frame_is_json(video):
    settings = Settings("paper", heights=Heights(np.int64(70), np.float32(95)))
    assert json.loads(json.dumps(crowdview.explain(video, np.int64(2), settings)))["frame"] == 2


def test_detections_from_a_file_are_scored_like_a_run(video, tmp_path):
    run = crowdview.detect(video, Settings("full-body", heights=QUICK), "1:3")
    write_labels(run.labels(), tmp_path / "found.txt", "mot")
    imported = crowdview.read_labels(str(tmp_path / "found.txt"))
    assert crowdview.evaluate_run(run.labels(), imported, iou=np.float32(0.5)).ap == 1
    with pytest.raises(CrowdviewError, match="read_labels"):
        crowdview.evaluate_run(imported, "found.txt")


def test_a_run_says_what_it_holds(video):
    run = crowdview.detect(video, Settings("full-body", heights=QUICK), [2, 5])
    assert repr(run) == "<Run 'full-body': 2 analysed frames from 2 to 5>"
