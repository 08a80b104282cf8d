import struct

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage import open_footage
from crowdview.footage.images import image_size, read_image, write_image
from crowdview.footage.pixels import Orientation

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


@pytest.mark.parametrize("end", ["png", "tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize("channels", [[0], [0, 1, 2], [0, 1, 2, 0]], ids=["grey", "bgr", "alpha"])
def test_fewer_bits_in_a_16_bit_file_fill_the_range(tmp_path, end, bits, channels):
    cv2.imwrite(str(tmp_path / f"a.{end}"), COLOURS[..., channels].astype(np.uint16) << (bits - 8))
    assert np.array_equal(read_image(tmp_path / f"a.{end}"), COLOURS[..., (channels * 3)[:3]])


@pytest.mark.parametrize(
    ("kind", "scale"), [("f4", 1 / 255), ("f4", 1), ("f4", 16), ("i4", 4), ("i4", 2**16)]
)
def test_float_and_32_bit_tiff_fills_the_range(tmp_path, kind, scale):
    PIL.Image.fromarray(COLOURS[..., 0].astype(kind) * scale).save(tmp_path / "a.tif")
    assert np.array_equal(read_image(tmp_path / "a.tif"), COLOURS[..., [0, 0, 0]])


@pytest.mark.filterwarnings("error")
def test_floats_out_of_range_are_black_or_white(tmp_path):
    samples = np.array([[np.nan, -np.inf, -1, 0.5, 1.1, np.inf]], np.float32)
    PIL.Image.fromarray(samples).save(tmp_path / "a.tif")
    assert read_image(tmp_path / "a.tif")[0, :, 0].tolist() == [0, 0, 0, 128, 255, 255]


@pytest.mark.parametrize("tag", range(1, 9))
def test_a_rotated_16_bit_colour_tiff_is_upright(tmp_path, tag):
    path = tmp_path / "a.tif"
    cv2.imwrite(str(path), COLOURS.astype(np.uint16) * 257)
    # OpenCV cannot write the orientation, so it takes the place of a tag that has its default.
    planar, turned = (struct.pack("<HHIH", *entry) for entry in [(284, 3, 1, 1), (274, 3, 1, tag)])
    assert planar in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(planar, turned))
    assert np.array_equal(read_image(path), Orientation.from_exif(tag).apply(COLOURS))


def test_a_cut_off_16_bit_colour_image_is_refused(tmp_path):
    path = tmp_path / "a.png"
    cv2.imwrite(str(path), COLOURS.astype(np.uint16))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(CrowdviewError, match="damaged"):
        read_image(path)


def test_a_dark_frame_of_a_10_bit_sequence_stays_dark(tmp_path):
    levels = [200, 200, 1000, 200]
    for number, level in enumerate(levels):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((8, 8), level, np.uint16))
    with open_footage(tmp_path) as footage:
        assert [footage.read(frame)[0, 0, 0] for frame in range(1, 5)] == [50, 50, 250, 50]
        assert ["shown as 10-bit" in note for note in footage.notes] == [True]


def test_a_path_may_be_a_string(tmp_path):
    path = str(tmp_path / "a.png")
    write_image(path, COLOURS)
    assert (image_size(path), read_image(path).shape) == ((13, 7), COLOURS.shape)
