import pytest

from crowdview.footage.video import Video
from tests.pipeline.raw_boxes import FRAMES
from tests.pipeline.stage import HEIGHT, WIDTH, film, ground


@pytest.fixture
def decoded(monkeypatch, tmp_path):
    """The frames that are read, in a test that starts with nothing stored."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    frames, decode = [], Video.picture
    monkeypatch.setattr(Video, "picture", lambda v, f, *a: frames.append(f) or decode(v, f, *a))
    return frames


@pytest.fixture(scope="session")
def blank(tmp_path_factory):
    image = ground()[:HEIGHT, :WIDTH].astype("u1")
    return film(tmp_path_factory.mktemp("clip") / "clip.mp4", [image] * FRAMES)
