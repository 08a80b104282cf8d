import pytest

from crowdview.footage.video import Video


@pytest.fixture
def decoded(monkeypatch, tmp_path):
    """The frames that are read, in a test that starts with nothing stored."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    frames, read = [], Video.read
    monkeypatch.setattr(Video, "read", lambda video, f: frames.append(f) or read(video, f))
    return frames
