import pytest

from crowdview.footage import open_footage
from crowdview.footage.cache import FrameCache
from tests.footage.clips import number_of, write_numbered_clip


@pytest.fixture
def footage(tmp_path):
    with open_footage(write_numbered_clip(tmp_path / "clip.mp4", 60, open_gop=True)) as footage:
        yield footage


def test_stepping_back_across_keyframes_finds_each_frame_ready(footage):
    cache = FrameCache(footage)
    cache.read(58)
    for frame in range(57, 0, -1):
        assert frame in cache
        assert number_of(cache.read(frame)) == frame
        cache.wait()


@pytest.mark.parametrize("room", [0, 10])
def test_a_full_cache_keeps_the_nearest_frames(footage, room):
    limit = room * footage.picture(2).nbytes
    cache = FrameCache(footage, limit)
    for frame in [*range(60, 20, -1), 5, *range(30, 51)]:
        assert number_of(cache.read(frame)) == frame
        cache.wait()
        assert cache.nbytes <= limit
    assert [frame for frame in range(1, 61) if frame in cache] == list(range(51 - room, 51))


def test_drawing_on_a_frame_does_not_change_the_cache(footage):
    cache = FrameCache(footage)
    cache.read(9)[:] = 0
    assert number_of(cache.read(9)) == 9
