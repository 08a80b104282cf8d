import json
import shutil
from pathlib import Path

import pytest

from crowdview.gui.review.model import Review
from crowdview.project import Project, commands
from tests.stored.contents import contents


@pytest.fixture
def version_1(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "stored")


def test_all_that_was_saved_is_read(version_1):
    saved, read = json.loads((version_1 / "contents.json").read_bytes()), contents(version_1)
    assert {name: read.get(name, "missing") for name in saved} == saved


def test_the_project_can_be_edited_further(version_1):
    with Project.open(version_1 / "project.crowdview") as project:
        project.apply(commands.add(project.truth, 6, [1, 2, 30, 80]))
    with Project.open(version_1 / "project.crowdview") as project:
        assert project.edit_count == 8
        assert [1, 2, 30, 80] in project.truth.on_frame(6).box.tolist()


def test_the_window_shows_the_project(user, version_1):
    session = user.open(version_1 / "project.crowdview")
    user.wait(lambda: len(session.runs.all) == 2)
    detected, imported = session.runs.all
    assert (len(detected.on_frame(3)) > 0, len(imported.on_frame(1))) == (True, 2)
    assert [10.5, 20.25, 30, 80] in session.scene_of(2).truth.box.tolist()
    assert session.project.redo_label == "Delete box"
    user.press("Ctrl+1")
    review = session.findChild(Review)
    assert [place.name for place in review.places.all()] == ["Tür", "queue", "poster"]
    assert [rule.text for rule in review.rules.in_force()] == ["More than 1 person in queue"]
    assert list(review.bookmarks.values.values()) == [{"frame": 3, "note": "红色外套, by the door"}]
    assert "not a person" in dict(review.flags.marks())[2]
    assert review.time_text(1).endswith("09:30:00")
