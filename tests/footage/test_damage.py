import random

import av
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.footage import open_footage
from tests.footage.clips import assert_exact, number_of, numbers, write_numbered_clip

SETTINGS = {
    "clip.mp4": {"muxer_options": {"movflags": "faststart"}},
    "fragmented.mp4": {"muxer_options": {"movflags": "frag_keyframe+empty_moov"}},
    "clip.mkv": {"muxer_options": {"cluster_time_limit": "500"}},
    "clip.avi": {},
    "clip.ts": {},
    "clip.h264": {},
    "clip.h265": {"codec": "libx265"},
    "clip.m1v": {"codec": "mpeg1video", "b_frames": 2},
    "open-gop.ts": {"open_gop": True},
    "open-gop.h264": {"open_gop": True},
}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """For each name, a clip's bytes and the start and size of each of its packets."""
    clips = {}
    for name, settings in SETTINGS.items():
        path = write_numbered_clip(tmp_path_factory.mktemp("whole") / name, 60, **settings)
        with av.open(path) as container:
            spans = [(packet.pos, packet.size) for packet in container.demux() if packet.size]
        clips[name] = path.read_bytes(), spans
    return clips


def opened(path, data):
    path.write_bytes(data)
    return open_footage(path)


@pytest.mark.parametrize("packet", [30, 35, 36, 37, 38])
@pytest.mark.parametrize("name", SETTINGS)
def test_a_cut_off_video_opens_as_far_as_it_decodes(tmp_path, whole, name, packet):
    data, spans = whole[name]
    start, size = spans[packet]
    with opened(tmp_path / name, data[: start + size // 2]) as footage:
        count = footage.frame_count
        assert packet - 5 <= count <= packet
        assert footage.notes == (f"{footage.path} is cut off after frame {count}.",)
        assert numbers(footage, range(count, 25, -1)) == list(range(count, 25, -1))


@pytest.mark.parametrize("packet", [32, 33, 34, 35])
def test_a_stream_that_stops_between_packets_has_no_misnumbered_frame(tmp_path, whole, packet):
    data, spans = whole["clip.ts"]
    with opened(tmp_path / "clip.ts", data[: spans[packet][0]]) as footage:
        assert footage.frame_count >= 31
        assert_exact(footage, range(1, footage.frame_count + 1))


@pytest.mark.parametrize("name", ["clip.m1v", "open-gop.ts", "open-gop.h264"])
def test_a_whole_stream_of_any_length_is_not_called_cut_off(tmp_path, name):
    for count in (2, 3, *range(15, 22)):
        with open_footage(write_numbered_clip(tmp_path / name, count, **SETTINGS[name])) as footage:
            assert (footage.frame_count, footage.notes) == (count, ())
            assert numbers(footage, [count]) == [count]


def test_a_copy_that_ends_in_zeros_is_cut_off(tmp_path, whole):
    data, spans = whole["clip.mp4"]
    with opened(tmp_path / "clip.mp4", data[: spans[45][0]].ljust(len(data), b"\0")) as footage:
        assert "cut off" in footage.notes[0]
        assert footage.frame_count >= 40
        assert_exact(footage, range(1, footage.frame_count + 1))


@pytest.mark.parametrize("name", ["clip.ts", "open-gop.ts", "open-gop.h264", "clip.m1v"])
def test_a_recording_that_starts_in_mid_stream(tmp_path, whole, name):
    data, spans = whole[name]
    with opened(tmp_path / name, data[spans[7][0] :]) as footage:
        assert_exact(footage, range(16, 61))


@pytest.mark.parametrize("lost", [range(18, 24), range(15, 17), range(1, 2), range(15)])
def test_frames_after_damage_keep_their_numbers(tmp_path, whole, lost, caplog):
    data, spans = whole["clip.mp4"]
    start, end = spans[lost.start][0], spans[lost.stop][0]
    with opened(tmp_path / "clip.mp4", data[:start] + bytes(end - start) + data[end:]) as footage:
        assert numbers(footage)[30:] == list(range(31, 61))
        assert numbers(footage, [50, 20, 33])[::2] == [50, 33]
        assert "is damaged" in footage.notes[0]
        assert caplog.messages == list(footage.notes)


@pytest.mark.parametrize("name", ["clip.mkv", "clip.avi", "clip.ts"])
def test_a_hole_that_loses_packets_is_reported_on_opening(tmp_path, whole, name):
    data, spans = whole[name]
    start, end = spans[18][0] - 8, spans[26][0] - 8
    with opened(tmp_path / name, data[:start] + bytes(end - start) + data[end:]) as footage:
        assert "is damaged near frame" in footage.notes[0]
        assert numbers(footage)[-15:] == list(range(46, 61))
        assert number_of(footage.read(footage.frame_count - 10)) == 50


@pytest.mark.parametrize("name", SETTINGS)
def test_mutated_files_give_frames_or_a_clear_error(tmp_path, whole, name):
    dice = random.Random(name)
    for _ in range(8):
        data = bytearray(whole[name][0])
        for _ in range(dice.choice([1, 5, 50])):
            data[dice.randrange(dice.choice([1500, len(data)]))] = dice.randrange(256)
        try:
            with opened(tmp_path / name, data) as footage:
                frames = [dice.randint(1, footage.frame_count) for _ in range(4)]
                shapes = {footage.read(frame).shape for frame in frames}
        except CrowdviewError as error:
            message = str(error)
        else:
            assert shapes == {(footage.height, footage.width, 3)}
            continue
        assert name in message
