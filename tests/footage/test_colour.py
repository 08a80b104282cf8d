import av
import numpy as np
import pytest

from crowdview.footage import open_footage

RED, GREEN, BLUE = 170, 120, 90


def write_flat_clip(path, matrix, samples, full_range=True):
    planes = np.broadcast_to(np.round(samples).astype(np.uint8)[:, None, None], (3, 32, 48))
    tags = f"colormatrix={matrix}:fullrange={'on' if full_range else 'off'}"
    with av.open(str(path), "w", "h264") as container:
        stream = container.add_stream("libx264", 25, {"qp": "0", "x264-params": tags})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 48, 32, "yuv420p"
        for number in range(3):
            frame = av.VideoFrame.from_ndarray(planes.copy(), "yuv444p").reformat(format="yuv420p")
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def colours(path):
    """The red, green and blue of each frame, with frame 1 again at the end, and the notes."""
    with open_footage(path) as footage:
        return np.array([footage.read(n)[9, 9, ::-1] for n in (1, 2, 3, 1)], int), footage.notes


@pytest.mark.parametrize("full_range", [True, False])
def test_ycgco_has_its_colours(tmp_path, full_range):
    red, green, blue = np.array([RED, GREEN, BLUE]) * (1 if full_range else 219 / 255)
    luma = green / 2 + (red + blue) / 4 + (0 if full_range else 16)
    samples = [luma, 128 + green / 2 - (red + blue) / 4, 128 + (red - blue) / 2]
    found, notes = colours(write_flat_clip(tmp_path / "a.h264", "YCgCo", samples, full_range))
    assert np.abs(found - (RED, GREEN, BLUE)).max() <= 2
    assert notes == ()


def as_bt2020(red, green, blue):
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    return [luma, 128 + (blue - luma) / 1.8814, 128 + (red - luma) / 1.4746]


def as_ictcp(red, green, blue):
    """With a power law in place of the PQ curve."""
    light = (np.array([red, green, blue]) / 255) ** 2.4
    mix = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
    long, medium, short = 255 * (mix @ light) ** (1 / 2.4)
    tritan = (6610 * long - 13613 * medium + 7003 * short) / 4096
    protan = (17933 * long - 17390 * medium - 543 * short) / 4096
    return [(long + medium) / 2, 128 + tritan, 128 + protan]


@pytest.mark.parametrize(
    ("matrix", "number", "encode"),
    [("bt2020c", 10, as_bt2020), ("ICtCp", 14, as_ictcp), ("chroma-derived-nc", 12, as_bt2020)],
)
def test_a_rare_matrix_is_shown_roughly_and_says_so(tmp_path, matrix, number, encode):
    found, notes = colours(write_flat_clip(tmp_path / "a.h264", matrix, encode(RED, GREEN, BLUE)))
    assert np.abs(found - (RED, GREEN, BLUE)).max() <= 10
    assert (found == found[0]).all()
    assert [f"colour matrix {number}," in note for note in notes] == [True]
