import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage import indexing, open_footage
from crowdview.footage.container import VideoContainer
from tests.footage.clips import (
    assert_exact,
    copy_packets,
    number_of,
    numbered_image,
    numbers,
    write_clip,
    write_numbered_clip,
)
from tests.footage.fields import write_field_coded_clip

FRAMES = range(1, 51)
OPEN = {"open_gop": True}
HEVC = {"codec": "libx265"}
KINDS = {
    **{f"plain.{end}": {} for end in ("mp4", "mov", "mkv", "avi", "ts", "h264", "flv")},
    **{f"open-gop.{end}": OPEN for end in ("mp4", "mkv", "avi", "ts", "h264")},
    **{f"hevc.{end}": HEVC | OPEN for end in ("mp4", "mkv", "ts", "h265")},
    **{f"no-b-frames.{end}": {"b_frames": 0} for end in ("mp4", "avi", "h264")},
    **{f"mpeg1.{end}": {"codec": "mpeg1video", "b_frames": 2} for end in ("mpg", "m1v")},
    **{f"mpeg2.{end}": {"codec": "mpeg2video", "b_frames": 2} for end in ("vob", "ts")},
    **{f"mpeg4.{end}": {"codec": "mpeg4", "b_frames": 2} for end in ("avi", "mp4")},
    **{
        f"jpeg.{end}": {"codec": "mjpeg", "b_frames": 0, "pixel_format": "yuvj420p"}
        for end in ("avi", "mjpeg")
    },
    **{f"sound.{end}": {"sound": True} for end in ("mov", "mkv", "avi", "ts", "m2ts", "mpg")},
    "sixteen-b-frames.h264": OPEN | {"b_frames": 16, "gop": 20},
    "one-keyframe.mp4": {"gop": 999},
    "intra-refresh.ts": {"b_frames": 0, "tuning": "intra-refresh=1"},
    "ten-bit.mp4": {"pixel_format": "yuv420p10le"},
    "interlaced.ts": {"interlaced": True},
    "fragmented.mp4": {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "negative-delays.mp4": {"muxer_options": {"movflags": "negative_cts_offsets"}},
    "live.mkv": {"muxer_options": {"live": "1"}},
    "vp9.webm": {"codec": "libvpx-vp9", "b_frames": 0, "size": (96, 48)},
    "windows.wmv": {"codec": "wmv2", "b_frames": 0},
    "odd-size.mkv": {"size": (97, 33), "pixel_format": "yuv444p"},
}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_numbered_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", 50)


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_is_exact_in_any_order(tmp_path, name):
    with open_footage(write_numbered_clip(tmp_path / name, 50, **KINDS[name])) as footage:
        assert_exact(footage, FRAMES)
        assert footage.notes == ()
        assert footage.fps == 25
        assert [footage.time(n) for n in FRAMES] == pytest.approx([(n - 1) / 25 for n in FRAMES])


@pytest.mark.parametrize("end", ["mp4", "mkv", "ts"])
def test_a_rate_that_changes_gives_every_frame_once_at_its_own_time(tmp_path, end):
    times = np.r_[np.arange(25) * 0.04, 1 + np.arange(25) * 0.2]
    with open_footage(write_numbered_clip(tmp_path / f"clip.{end}", 50, times=times)) as footage:
        assert_exact(footage, FRAMES)
        assert [footage.time(n) for n in FRAMES] == pytest.approx(times)
        assert footage.notes == ()


def test_a_pause_in_recording_is_not_part_of_the_frame_rate(tmp_path):
    times = np.r_[np.arange(25) * 0.04, 600 + np.arange(25) * 0.04]
    with open_footage(write_numbered_clip(tmp_path / "clip.mkv", 50, times=times)) as footage:
        assert (footage.fps, footage.time(26), footage.notes) == (25, 600, ())


@pytest.mark.parametrize("end", ["h264", "mkv", "avi"])
def test_the_stated_frame_rate_is_used(tmp_path, end):
    path = write_numbered_clip(tmp_path / f"clip.{end}", 20, fps=Fraction(30000, 1001))
    with open_footage(path) as footage:
        assert footage.fps == pytest.approx(29.97, abs=0.001)


@pytest.mark.parametrize(("end", "shift"), [("mp4", 90), ("mkv", 90), ("ts", 2**33 / 90000 - 1)])
def test_time_counts_from_a_late_first_frame(tmp_path, clip, end, shift):
    with open_footage(copy_packets(clip, tmp_path / f"late.{end}", shift=shift)) as footage:
        assert_exact(footage, FRAMES)
        assert (footage.time(1), footage.time(50)) == pytest.approx((0, 49 / 25))


def test_frames_that_an_edit_list_trims_are_not_shown(tmp_path, clip):
    with open_footage(copy_packets(clip, tmp_path / "trimmed.mp4", shift=-6 / 25)) as footage:
        assert_exact(footage, range(7, 51))
        assert footage.notes == ()


def test_timestamps_put_on_in_the_wrong_order(tmp_path):
    raw = write_numbered_clip(tmp_path / "clip.h264", 50, open_gop=True)
    with open_footage(copy_packets(raw, tmp_path / "wrapped.mp4", restamp=25)) as footage:
        assert_exact(footage, FRAMES)


def test_a_clock_that_is_reset_part_way(tmp_path):
    parts = [write_numbered_clip(tmp_path / f"{n}.ts", 25, first=n) for n in (1, 26)]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    with open_footage(tmp_path / "joined.ts") as footage:
        assert_exact(footage, FRAMES)
        assert footage.time(50) == pytest.approx(49 / 25)


def test_a_stream_that_changes_size_keeps_its_first_size(tmp_path):
    small = write_numbered_clip(tmp_path / "a.h264", 25)
    large = write_numbered_clip(tmp_path / "b.h264", 25, (384, 192), first=26)
    small.write_bytes(small.read_bytes() + large.read_bytes())
    with open_footage(small) as footage:
        assert_exact(footage, FRAMES)
        assert footage.read(40).shape == (96, 192, 3)


@pytest.mark.parametrize("end", ["h264", "ts"])
def test_two_field_packets_make_one_frame(tmp_path, end):
    path = write_field_coded_clip(tmp_path / "fields.h264", 20)
    if end == "ts":
        path = copy_packets(path, tmp_path / "fields.ts", restamp=50)
    with open_footage(path) as footage:
        assert_exact(footage, range(1, 21))
        assert (footage.fps, footage.notes) == (pytest.approx(25), ())


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_rotated_clip_is_upright(tmp_path, turns, mirrored):
    upright = [numbered_image(n) for n in range(1, 6)]
    stored = [np.rot90(image[:, ::-1] if mirrored else image, -turns) for image in upright]
    path = write_clip(tmp_path / "clip.mp4", stored, rotation=90 * turns, mirrored=mirrored)
    with open_footage(path) as footage:
        assert (footage.width, footage.height) == footage.frame_info(3).size == (192, 96)
        assert np.abs(footage.read(3) - upright[2].astype(int)).mean() < 4


@pytest.mark.parametrize(("end", "aspect"), [("mp4", 2), ("mkv", 0.75), ("ts", 1.5)])
def test_pixels_are_made_square(tmp_path, end, aspect):
    path = write_numbered_clip(tmp_path / f"clip.{end}", 5, pixel_aspect=Fraction(aspect))
    with open_footage(path) as footage:
        assert footage.read(4).shape == (footage.height, footage.width, 3) == (96, 192 * aspect, 3)
        assert_exact(footage, range(1, 6))


def test_interlaced_motion_shows_no_combing(tmp_path):
    woven = np.zeros((96, 192, 3), np.uint8)
    woven[0::2, 40:80] = woven[1::2, 60:100] = 200
    with open_footage(write_clip(tmp_path / "clip.ts", [woven] * 20, interlaced=True)) as footage:
        image = footage.read(2)[:-1]
    assert image[:, 44:76].min() > 170
    assert image[:, 84:].max() < 30


@pytest.mark.parametrize("stride", [1, 2, 10])
def test_short_strides_never_seek(clip, monkeypatch, stride):
    with open_footage(clip) as footage:
        footage.read(2)
        monkeypatch.delattr(VideoContainer, "seek")
        monkeypatch.delattr(VideoContainer, "__init__")
        assert numbers(footage, range(2, 51, stride)) == list(range(2, 51, stride))


@pytest.mark.parametrize(
    "name", ["plain.mp4", "plain.mkv", "open-gop.avi", "hevc.h265", "mpeg2.ts"]
)
def test_a_seek_does_not_go_back_to_the_start(tmp_path, name):
    with open_footage(write_numbered_clip(tmp_path / name, 50, **KINDS[name])) as footage:
        passed = []
        footage.picture(40, lambda frame, _: passed.append(frame))
        assert passed == list(range(31, 40))


@pytest.mark.parametrize("stride", [2, 3, 7])
def test_reading_on_or_back_after_a_stride_that_skipped_frames(clip, stride):
    frames = [n + step for n in range(2, 50, stride) for step in (0, 1, -1, 0)]
    with open_footage(clip) as footage:
        assert numbers(footage, frames) == frames
        assert footage.notes == ()


def test_the_first_frame_needs_no_pass_over_the_file(tmp_path, monkeypatch):
    monkeypatch.delattr(indexing, "scan_packets")
    with open_footage(write_numbered_clip(tmp_path / "clip.mkv", 20)) as footage:
        assert number_of(footage.read(1)) == 1


def test_an_mp4_is_indexed_from_its_header(clip, monkeypatch):
    monkeypatch.delattr(indexing, "scan_packets")
    with open_footage(clip) as footage:
        assert footage.frame_count == 50


def test_reopened_readers_work_side_by_side(clip):
    def visit(seed):
        frames = random.Random(seed).sample(FRAMES, 20)
        with footage.reopen() as reader:
            return numbers(reader, frames) == frames

    with open_footage(clip) as footage, ThreadPoolExecutor(2) as pool:
        assert all(pool.map(visit, range(2)))
        assert numbers(footage, [7]) == [7]


def test_drawing_on_a_frame_does_not_change_the_footage(clip):
    with open_footage(clip) as footage:
        for frame in (1, 9):
            footage.read(frame)[:] = 0
            assert number_of(footage.read(frame)) == frame


@pytest.mark.parametrize("frame", [0, -1, 51])
def test_a_frame_outside_the_footage_is_refused(clip, frame):
    with open_footage(clip) as footage, pytest.raises(CrowdviewError, match="1 to 50"):
        footage.read(frame)


@pytest.mark.parametrize(("name", "count"), [("caviar-corridor", 295), ("tud-stadtmitte", 179)])
def test_real_videos_match_plain_decoding(real_data, name, count):
    path = next((real_data / "sequences" / name).glob("video.*"))
    with av.open(path) as container:
        plain = [zlib.crc32(f.to_ndarray(format="bgr24").tobytes()) for f in container.decode()]
    with open_footage(path) as footage:
        assert (footage.frame_count, footage.fps, footage.notes) == (count, 25, ())
        for frame in random.Random(0).sample(range(1, count + 1), count if count == 295 else 10):
            assert zlib.crc32(footage.read(frame)) == plain[frame - 1]
