import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage import open_footage
from crowdview.footage.images import read_image
from tests.footage.clips import number_of
from tests.gui.labels import write_mot
from tests.pipeline.commands import run_command


def test_each_frame_of_a_clip_has_its_own_boxes(crowdview, numbered_clip, tmp_path):
    rows = [(frame, -1, (8 * frame, 56, 20, 30), 0.9) for frame in range(1, 22)]
    found, out = write_mot(tmp_path / "det.txt", rows), tmp_path / "out.mp4"
    done = crowdview("render", numbered_clip, "-o", out, "--frames", "10:19", "--detections", found)
    assert done.returncode == 0, done.stderr
    with open_footage(out) as clip:
        assert clip.frame_count == 10
        for place, frame in enumerate(range(10, 20), 1):
            image = clip.read(place)
            coloured = np.flatnonzero(np.ptp(image[70], axis=1) > 25)
            assert number_of(image) == frame
            assert abs(coloured[0] - 8 * frame) <= 3


def test_a_still_without_labels_is_the_bare_frame(numbered_clip, tmp_path):
    arguments = ("render", numbered_clip, "-o", tmp_path / "still.png", "--frames")
    with pytest.raises(CrowdviewError, match="is a still"):
        run_command(*arguments, "7:8")
    assert not list(tmp_path.iterdir())
    run_command(*arguments, "7")
    with pytest.raises(CrowdviewError, match="--force"):
        run_command(*arguments, "9")
    with open_footage(numbered_clip) as clip:
        assert np.array_equal(read_image(tmp_path / "still.png"), clip.read(7))


def test_pixelation_covers_labels_and_areas_and_says_where_it_found_nobody(
    crowdview, numbered_clip, tmp_path
):
    labels, out = write_mot(tmp_path / "gt.txt", [(7, 1, (20, 56, 20, 30), 1)]), tmp_path / "a.png"
    arguments = ("render", numbered_clip, "-o", out, "--frames", 7, "--cover", "64,48,32,16")
    with pytest.raises(CrowdviewError, match="go with --pixelate"):
        run_command(*arguments)
    done = crowdview(*arguments, "--pixelate", "--truth", labels, "--no-boxes", "--clock")
    assert "look through the result" in done.stderr
    image = read_image(out)
    assert not np.ptp([image[56:64, 24:32], image[48:56, 64:72]], axis=(1, 2)).any()
    assert image[-1, -1].max() < 40
