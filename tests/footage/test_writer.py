import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage import VideoWriter, open_footage
from tests.footage.clips import assert_exact, numbered_image


@pytest.mark.parametrize("end", ["mp4", "MOV", "mkv", "avi", "ts"])
def test_a_written_clip_reads_back(tmp_path, end):
    with VideoWriter(tmp_path / f"out.{end}", 192, 96, 7) as writer:
        for number in range(10, 20):
            writer.write(numbered_image(number))
    with open_footage(tmp_path / f"out.{end}") as footage:
        assert_exact(footage, range(10, 20))
        assert (footage.fps, footage.notes) == (7, ())


def written(path, size, image):
    with VideoWriter(path, *size, 25) as writer:
        writer.write(image)
    with open_footage(path) as footage:
        return footage.read(1).astype(int)


@pytest.mark.parametrize("colour", [(0, 159, 230), (115, 158, 0), (0, 0, 0), (255, 255, 255)])
def test_colours_survive(tmp_path, colour):
    image = written(tmp_path / "out.mp4", (64, 48), np.full((48, 64, 3), colour, np.uint8))
    assert np.abs(image - colour).max() <= 4


def test_an_odd_side_gains_a_pixel_and_nothing_moves(tmp_path):
    source = numbered_image(1365, (97, 33))
    image = written(tmp_path / "out.mp4", (97, 33), source)
    assert image.shape == (34, 98, 3)
    assert np.abs(image[:33, :97] - source).mean() < 4


def test_an_image_of_another_size_keeps_its_shape(tmp_path):
    image = written(tmp_path / "out.mp4", (128, 32), np.full((64, 64, 3), 255, np.uint8))
    assert np.flatnonzero(image[16, :, 0] > 128).tolist() == list(range(48, 80))


@pytest.mark.parametrize(("name", "cause"), [("a.m3u8", "End it in"), ("no/a.mp4", "No such")])
def test_a_clip_that_cannot_be_written_fails_at_once(tmp_path, name, cause):
    with pytest.raises(CrowdviewError, match=cause):
        VideoWriter(tmp_path / name, 64, 48, 25)


def test_it_takes_a_string_and_numpy_numbers(tmp_path):
    path = str(tmp_path / "out.mp4")
    with VideoWriter(path, np.int32(192), np.int64(96), np.float32(12.5)) as writer:
        for number in (1, 2, 3):
            writer.write(numbered_image(number))
    with open_footage(path) as footage:
        assert_exact(footage, [1, 2, 3])
        assert footage.fps == 12.5
