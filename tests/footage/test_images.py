import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage.images import image_size, read_image, write_image

COLOURS = np.random.default_rng(0).integers(0, 256, (7, 13, 3), np.uint8)


@pytest.mark.parametrize("end", ["png", "bmp", "tif", "ppm"])
def test_lossless_round_trip(tmp_path, end):
    write_image(tmp_path / f"行人.{end}", COLOURS)
    assert np.array_equal(read_image(tmp_path / f"行人.{end}"), COLOURS)


@pytest.mark.parametrize("end", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("tag", range(1, 9))
def test_a_rotated_image_is_upright(tmp_path, end, tag):
    path, exif = tmp_path / f"image.{end}", PIL.Image.Exif()
    exif[0x0112] = tag
    PIL.Image.fromarray(COLOURS).save(path, exif=exif)
    with PIL.Image.open(path) as file:
        expected = np.asarray(PIL.ImageOps.exif_transpose(file))[..., ::-1]
    assert np.array_equal(read_image(path), expected)
    assert image_size(path) == expected.shape[1::-1] == ((7, 13) if tag > 4 else (13, 7))


@pytest.mark.parametrize("end", ["png", "tif"])
@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [[0], [0, 1, 2], [0, 1, 2, 0]], ids=["grey", "bgr", "alpha"])
def test_grey_deep_and_transparent_images_become_plain_colour(tmp_path, end, depth, channels):
    stored = COLOURS[..., channels].astype(depth) * depth(np.iinfo(depth).max // 255)
    cv2.imwrite(str(tmp_path / f"image.{end}"), stored)
    image = read_image(tmp_path / f"image.{end}")
    assert image.dtype == np.uint8
    assert np.array_equal(image, COLOURS[..., (channels * 3)[:3]])


@pytest.mark.parametrize(("name", "cause"), [("a.doc", "End it in"), ("no/a.png", "No such")])
def test_an_image_that_cannot_be_written(tmp_path, name, cause):
    with pytest.raises(CrowdviewError, match=cause):
        write_image(tmp_path / name, COLOURS)
