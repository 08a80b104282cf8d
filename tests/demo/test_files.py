import av
import numpy as np
import platformdirs
import pytest

from crowdview.core.boxes import share_inside
from crowdview.core.errors import CrowdviewError
from crowdview.demo import cached_demo, camera, save_demo


@pytest.fixture(scope="module")
def saved(crowdview, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "new" / "scene"
    result = crowdview("demo", "--save", folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.fixture(scope="module")
def rows(saved):
    return np.loadtxt(saved / "gt.txt", delimiter=",")


@pytest.fixture
def short_scene(monkeypatch):
    monkeypatch.setattr(camera, "FRAME_COUNT", 3)


def test_save_writes_a_video_and_mot17_truth_for_each_frame(saved, rows):
    assert sorted(path.name for path in saved.iterdir()) == ["gt.txt", "video.mp4"]
    with av.open(saved / "video.mp4") as video:
        stream = video.streams.video[0]
        assert (stream.frames, stream.width, stream.height) == (300, 960, 540)
    assert rows.shape[1] == 9
    assert set(rows[:, 7]) == {1}
    assert np.bincount(rows[rows[:, 6] == 1, 0].astype(int), minlength=301)[1:].min() >= 12


def test_people_often_hide_one_another_but_mostly_in_part(rows):
    visibility = rows[rows[:, 6] == 1, 8]
    assert 0 <= visibility.min() <= visibility.max() <= 1
    assert (visibility < 0.9).mean() > 0.2
    assert (visibility < 0.25).mean() < 0.05


def test_people_cross_every_border_and_are_ignored_when_nearly_gone(rows):
    boxes, scored = rows[:, 2:6] - [1, 1, 0, 0], rows[:, 6] == 1
    inside = share_inside(boxes, np.array([0, 0, 960, 540]))
    assert inside[scored].min() > 0.39
    assert inside[~scored].max() < 0.41
    left, top, width, height = boxes[~scored].T
    for beyond in (left < 0, top < 0, left + width > 960, top + height > 540):
        assert beyond.any()


def test_tracks_move_smoothly(rows):
    for track in np.unique(rows[:, 1]):
        own = rows[rows[:, 1] == track]
        steps = np.diff(own[:, 2:4] + own[:, 4:6] / 2, axis=0) / own[1:, 5:6]
        assert np.abs(steps[np.diff(own[:, 0]) == 1]).max(initial=0) < 0.1


def test_an_existing_file_is_kept_unless_forced(tmp_path, crowdview, short_scene):
    (tmp_path / "gt.txt").write_text("mine")
    result = crowdview("demo", "--save", tmp_path)
    assert result.returncode == 1
    assert "gt.txt already exists" in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"gt.txt": "mine"}
    assert save_demo(tmp_path, replace=True).truth.read_text().startswith("1,1,")


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(CrowdviewError, match="taken"):
        save_demo(tmp_path / "taken")


def test_an_interrupted_render_leaves_no_files(tmp_path, short_scene):
    def interrupt(stage, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        save_demo(tmp_path, report=interrupt)
    assert not list(tmp_path.iterdir())


def test_the_cache_renders_once_and_again_if_a_file_is_lost(tmp_path, monkeypatch, short_scene):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    progress = []

    def report(stage, done, total):
        progress.append(done)

    files = cached_demo(report)
    assert cached_demo(report) == files
    assert progress == [0, 1, 2, 3]
    files.video.unlink()
    assert cached_demo().video.is_file()
