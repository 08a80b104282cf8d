import json
import shutil
from pathlib import Path

import pytest

from crowdview.gui.review.model import ReviewModel
from crowdview.project import Project, commands
from tests.stored.contents import contents


def copied(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(Path(__file__).with_name(folder), tmp_path / "stored")


@pytest.fixture
def version_1(tmp_path, monkeypatch):
    return copied("version-1", tmp_path, monkeypatch)


@pytest.fixture
def release_0_2(tmp_path, monkeypatch):
    return copied("release-0.2.0", tmp_path, monkeypatch)


@pytest.fixture(params=["version-1", "release-0.2.0"])
def stored(request, tmp_path, monkeypatch):
    return copied(request.param, tmp_path, monkeypatch)


def test_all_that_was_saved_is_read(stored):
    saved, read = json.loads((stored / "contents.json").read_bytes()), contents(stored)
    assert {name: read.get(name, "missing") for name in saved} == saved


def test_the_project_can_be_edited_further(stored):
    with Project.open(stored / "project.crowdview") as project:
        edits = project.edit_count
        project.apply(commands.add(project.truth, 6, [1, 2, 30, 80]))
    with Project.open(stored / "project.crowdview") as project:
        assert project.edit_count == edits + 1
        assert [1, 2, 30, 80] in project.truth.on_frame(6).box.tolist()


@pytest.mark.parametrize("read_only", [False, True])
def test_edits_that_a_crash_left_in_the_wal_file_are_read(release_0_2, read_only):
    path = release_0_2 / "killed.crowdview"
    Path(f"{path}-lock").touch()
    with Project.open(path, read_only=read_only) as project:
        assert (project.edit_count, project.truth.box_count) == (2, 14)
        assert read_only or not list(release_0_2.glob("*-wal"))
    with Project.open(path) as project:
        assert project.edit_count == 2


def test_the_window_shows_runs_of_every_method(user, release_0_2):
    session = user.open(release_0_2 / "project.crowdview")
    found = {
        run.name.removesuffix(" (earlier)"): (len(run.labels().boxes), run.finished)
        for run in session.runs.all
    }
    assert found == {
        "crowd": (92, True),
        "paper": (47, True),
        "full-body": (71, True),
        "paper, first three frames": (18, False),
        "other.txt": (16, True),
    }
    assert [10.5, 20.25, 30, 80] in session.scene_of(2).truth.box.tolist()
    user.press("Ctrl+1")
    review = session.findChild(ReviewModel)
    assert [place.name for place in review.places.all()] == ["Tür", "queue", "poster"]
    assert list(review.bookmarks.values.values()) == [{"frame": 3, "note": "红色外套, by the door"}]


def test_the_window_shows_the_project(user, version_1):
    session = user.open(version_1 / "project.crowdview")
    user.wait(lambda: len(session.runs.all) == 2)
    detected, imported = session.runs.all
    assert (len(detected.on_frame(3)) > 0, len(imported.on_frame(1))) == (True, 2)
    assert [10.5, 20.25, 30, 80] in session.scene_of(2).truth.box.tolist()
    assert session.project.redo_label == "Delete box"
    user.press("Ctrl+1")
    review = session.findChild(ReviewModel)
    assert [place.name for place in review.places.all()] == ["Tür", "queue", "poster"]
    assert [rule.text for rule in review.rules.in_force()] == ["More than 1 person in queue"]
    assert list(review.bookmarks.values.values()) == [{"frame": 3, "note": "红色外套, by the door"}]
    assert "not a person" in dict(review.flags.marks())[2]
    assert review.time_text(1).endswith("09:30:00")
