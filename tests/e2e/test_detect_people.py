import json

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage.images import write_image
from tests.pipeline.commands import run_command
from tests.pipeline.stage import film, picture


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    pictures = (picture((20 + 8 * step, 50)) for step in range(14))
    return film(tmp_path_factory.mktemp("camera") / "video.mp4", pictures)


def rows_of(path):
    return np.loadtxt(path, delimiter=",", ndmin=2)


def test_detections_are_written_as_mot_with_tracks(crowdview, clip, tmp_path):
    finished = crowdview("detect", clip, "-o", tmp_path / "out.txt", "--frames", "3:6")
    assert (finished.returncode, finished.stdout) == (0, "")
    rows = rows_of(tmp_path / "out.txt")
    sure = rows[rows[:, 6] > 0.5]
    assert rows.shape[1] == 10
    assert sure[:, 0].tolist() == [3, 4, 5, 6]
    assert set(sure[:, 1]) == {1}
    assert sure[:, 2] == pytest.approx([37, 45, 53, 61], abs=8)


def test_one_bad_input_does_not_stop_the_rest(crowdview, clip, tmp_path):
    (tmp_path / "video.mp4").write_bytes(b"")
    arguments = tmp_path / "video.mp4", clip, "-o", tmp_path / "out", "--method", "full-body"
    finished = crowdview("detect", *arguments, "--frames", "1:1")
    assert finished.returncode == 1
    assert "1 of 2 inputs failed" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == [f"{clip.parent.name}-video.txt"]


def test_images_of_any_size_are_searched(tmp_path):
    (tmp_path / "images").mkdir()
    for number, image in enumerate(
        [picture()[:1, :1], picture((60, 40)), picture()[:9], picture()[:, :5]]
    ):
        write_image(tmp_path / "images" / f"{number}.png", np.ascontiguousarray(image))
    arguments = tmp_path / "images", "-o", tmp_path / "out.txt", "--min-height", "60"
    run_command("detect", *arguments)
    rows = rows_of(tmp_path / "out.txt")
    assert rows[rows[:, 6] > 0.5, 0].tolist() == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "absent.npz"], "Cannot open the model absent.npz"),
        (["--method", "mixture"], "voc-release 5"),
        (["--frames", "90:99"], "the last one is 14"),
        (["--min-height", "1", "--model", "dpm"], "Raise --min-height"),
    ],
)
def test_a_bad_option_gets_one_message_and_no_output(clip, tmp_path, options, message):
    with pytest.raises(CrowdviewError, match=message):
        run_command("detect", clip, "-o", tmp_path / "out.txt", *options)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def corridor_ap(real_data, tmp_path, capsys):
    def score(frames, *options):
        corridor, found = real_data / "sequences/caviar-corridor", tmp_path / "found.txt"
        chosen = "--frames", frames
        run_command("detect", corridor / "video.mpg", "-o", found, "--force", *chosen, *options)
        run_command("eval", corridor / "gt.txt", found, *chosen, "--json")
        return json.loads(capsys.readouterr().out)["ap"]

    return score


def test_the_published_weights_score_as_published(corridor_ap, published_model_path):
    full_body, paper = (
        corridor_ap("1:295:7", "--method", method, "--model", published_model_path)
        for method in ("full-body", "paper")
    )
    assert full_body == pytest.approx(0.647, abs=0.02)
    assert paper > full_body


def test_the_defaults_find_the_people_of_a_real_corridor(corridor_ap):
    assert corridor_ap("1:295") > 0.87
