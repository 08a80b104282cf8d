"""Runs, records, the footage and the list of changes."""

import csv
import threading
from dataclasses import dataclass

import numpy as np
import PIL.Image
import pytest

from crowdview.core.table import Columns
from crowdview.footage import open_footage
from crowdview.project import FootageDiffers, FootageMissing, Project, as_truth, database
from crowdview.project import commands as c
from crowdview.project.changes import write_changes
from tests.formats.support import numbered_footage
from tests.project.support import (
    BOX,
    assert_same_labels,
    assert_same_rows,
    at,
    do,
    hypotheses,
    labels_of,
    project_of,
    reopened,
    walk,
)


@pytest.fixture
def project(tmp_path):
    project = project_of(walk(1, 9))
    project.save_as(tmp_path / "p.crowdview")
    return project


@dataclass(frozen=True, eq=False)
class Tracked(Columns):
    id: np.ndarray
    box: np.ndarray
    score: np.ndarray
    track: np.ndarray


def test_a_run_resumes_and_a_later_result_replaces_an_earlier_one(project):
    run, found = project.runs.start("paper", {"sizes": (1, 2)}), hypotheses(4)
    for frame, result in ((7, hypotheses(9)), (2, hypotheses(0)), (7, found)):
        run.put(frame, result)
    project = reopened(project)
    (run,) = project.runs
    assert (run.recipe, run.analysed().tolist()) == ({"sizes": [1, 2]}, [2, 7])
    assert_same_rows(type(found).build(**run.columns(7)), found)
    assert (len(type(found).build(**run.columns(2))), run.columns(3)) == (0, None)

    run.put(8, Tracked(np.array([1]), np.array([BOX], float), np.ones(1), np.array([5])))
    labels = run.labels()
    assert labels.covered.tolist() == [2, 7, 8]
    assert labels.boxes.track.tolist() == [-1, -1, -1, -1, 5]
    np.testing.assert_array_equal(run.labels([3, 7]).boxes.box, found.box)
    assert run.columns(8).keys() == {"id", "box", "score", "track"}


def test_imported_detections_are_kept_whole_and_can_start_the_truth(project):
    found = labels_of(walk(1, 200, score=np.arange(200)), size=(9, 9))
    project.runs.add_imported("other", found)
    project = reopened(project)
    (run,) = project.runs
    assert_same_labels(run.labels(), found)
    project.replace_truth(as_truth(run.labels(), cutoff=150))
    assert project.truth.adopted_count == project.truth.box_count == 50
    assert np.isnan(project.truth.labels().boxes.score).all()


def test_a_removed_run_stays_removed(project):
    run = project.runs.start("a", {})
    project.runs.remove(run)
    run.put(1, hypotheses(1))
    project = reopened(project)
    assert (len(project.runs), len(project.runs.start("b", {}).analysed())) == (0, 0)


def test_edits_and_run_writes_from_two_threads_all_arrive(project):
    run = project.runs.start("paper", {})
    worker = threading.Thread(target=lambda: [run.put(n, hypotheses(9)) for n in range(1, 201)])
    worker.start()
    for step in range(1, 21):
        do(project, c.move, at(project, 1), (step, 0, 9, 9))
    worker.join()
    project = reopened(project)
    (run,) = project.runs
    assert (project.edit_count, len(run.labels().boxes)) == (20, 1800)


def test_a_run_can_be_read_while_the_project_is_copied(project, tmp_path, monkeypatch):
    run, read = project.runs.start("paper", {}), []
    for frame in range(1, 50):
        run.put(frame, hypotheses(2))
    put = database._put

    def read_meanwhile(*arguments):
        reader = threading.Thread(target=lambda: read.append(len(run.columns(9)["id"])))
        reader.start()
        reader.join(5)
        assert read == [2]
        put(*arguments)

    monkeypatch.setattr(database, "_put", read_meanwhile)
    project.save_as(tmp_path / "copy.crowdview")
    assert (read, len(run.labels().boxes)) == ([2], 98)


def test_records_by_kind(project):
    notes = project.records("note")
    first, second = notes.add({"text": "'); 门"}), notes.add("gone")
    notes.remove(second)
    project.records("zone").put(7, [[1, 2]])
    project = reopened(project)
    assert project.records("note").all() == {first: {"text": "'); 门"}}
    assert (project.records("zone").all(), project.edit_count) == ({7: [[1, 2]]}, 0)


def test_footage_is_found_when_moved_with_the_project_and_relinked_when_not(tmp_path):
    with Project.new(numbered_footage(tmp_path / "a/clips/cam", 3)) as project:
        project.save_as(tmp_path / "a/p.crowdview")
    (tmp_path / "a").rename(tmp_path / "b")
    project = Project.open(tmp_path / "b/p.crowdview")
    assert project.open_footage().path == tmp_path / "b/clips/cam"
    moved = (tmp_path / "b/clips/cam").rename(tmp_path / "elsewhere")
    with pytest.raises(FootageMissing, match="no longer at"):
        project.open_footage()
    project.relink(open_footage(moved))
    assert reopened(project).open_footage().path == moved


@pytest.mark.parametrize("name", [".", "000001.png"])
def test_different_footage_is_noticed(tmp_path, name):
    path = numbered_footage(tmp_path, 3).path / name
    project = Project.new(open_footage(path))
    PIL.Image.new("RGB", (8, 8), "red").save(tmp_path / "000001.png")
    for refused in (project.open_footage, lambda: project.relink(open_footage(path))):
        with pytest.raises(FootageDiffers):
            refused()
    project.relink(open_footage(path), accept_different=True)
    assert project.open_footage().read(1).any()


def test_the_list_of_changes_is_net_and_safe_in_a_spreadsheet(project, tmp_path):
    do(project, c.move, at(project, 1), (-3, 20, 30, 60))
    do(project, c.set_class, at(project, 2), "=1+1")
    do(project, c.delete, at(project, 9))
    do(project, c.add, 200, BOX)
    for value in (True, False):
        do(project, c.set_occluded, at(project, 4), value)
    write_changes(reopened(project).truth, tmp_path / "changes.csv")
    rows = list(csv.DictReader((tmp_path / "changes.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["frame"], row["change"], row["fields"]) for row in rows] == [
        ("1", "changed", "x origin"),
        ("2", "changed", "class"),
        ("9", "deleted", ""),
        ("200", "added", ""),
    ]
    assert (rows[0]["x"], rows[0]["old_x"], rows[1]["class"]) == ("-3.0", "2.0", "'=1+1")
