import numpy as np
import pytest

from crowdview.detectors.dpm.model_file import load_model
from crowdview.footage.images import write_image
from tests.pipeline.stage import figure, film, picture


@pytest.fixture
def camera(tmp_path):
    """A user's own labelled clip."""
    height, width, _ = figure().shape
    places = [(20 + 30 * step, 40) for step in range(5)]
    rows = (
        f"{n},1,{x + 1},{y + 1},{width},{height},1,-1,-1,-1" for n, (x, y) in enumerate(places, 1)
    )
    (tmp_path / "gt.txt").write_text("\n".join(rows))
    video = film(tmp_path / "video.mp4", (picture(place) for place in places))
    return "--images", video, "--labels", tmp_path / "gt.txt"


def test_the_bundled_model_is_fine_tuned_for_a_camera(crowdview, camera, tmp_path):
    finished = crowdview("train", *camera, "--fine-tune", "--rounds", "1", "-o", tmp_path / "m.npz")
    assert finished.returncode == 0, finished.stderr
    assert load_model(tmp_path / "m.npz").weights_hash != load_model().weights_hash
    assert not (tmp_path / "m.npz.checkpoint").exists()
    arguments = camera[1], "-o", tmp_path / "out.txt", "--model", tmp_path / "m.npz"
    assert crowdview("detect", *arguments, "--min-height", "60").returncode == 0
    assert np.count_nonzero(np.loadtxt(tmp_path / "out.txt", delimiter=",")[:, 6] > 0.5) == 5


def test_training_without_people_says_what_to_give(crowdview, tmp_path):
    write_image(tmp_path / "empty.png", picture())
    finished = crowdview("train", "--empty", tmp_path / "empty.png", "-o", tmp_path / "m.npz")
    assert finished.returncode == 1
    assert "--crops" in finished.stderr
    assert not (tmp_path / "m.npz").exists()
