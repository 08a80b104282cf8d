"""The project file, as a user meets it in the window."""

import csv
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.formats import read_labels
from crowdview.gui.files.exporter import ExportDialog
from crowdview.gui.files.importer import ImportDialog
from crowdview.gui.files.request import OpenRequest, open_request
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.panels import RunChooser
from crowdview.gui.scoring.curve_panel import RulesBar
from crowdview.pipeline.runs import DetectedRun, restore_run
from crowdview.pipeline.settings import Settings
from crowdview.project import Project, commands, unnamed_projects
from crowdview.project.database import Database
from tests.footage.clips import write_numbered_clip
from tests.gui.labels import FOUND, write_detections, write_mot, write_truth
from tests.project.support import hypotheses

KILLED = """
import os, signal, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from crowdview.gui.files.request import OpenRequest, open_request
from crowdview.gui.shell.window import MainWindow
from crowdview.project import commands

application, window = QApplication([]), MainWindow()
window.show_footage(open_request(OpenRequest(*map(Path, sys.argv[1:]), settings=None)))
project = window.session_view.session.project
while not (project.truth and project.truth.box_count):
    application.processEvents()
for frame in (1, 2, 3):
    project.apply(commands.delete(project.truth, project.truth.on_frame(frame).take(slice(1))))
os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
"""


@pytest.fixture(autouse=True)
def _no_detection(monkeypatch):
    monkeypatch.setattr(
        "crowdview.gui.session.detection.DetectionController.start", lambda *_: None
    )


@pytest.fixture
def clip(numbered_clip, tmp_path):
    return shutil.copy(numbered_clip, tmp_path / "cam.mp4")


@pytest.fixture
def named(user, clip, tmp_path):
    """The path of an open project with 240 boxes of truth and a run."""
    user.open(clip, write_truth(tmp_path / "gt.txt"), [write_detections(tmp_path / "det.txt")])
    user.press("Ctrl+S")
    user.choose(tmp_path / "监控.v2")
    return tmp_path / "监控.v2.crowdview"


def delete_a_box(user, frame):
    project = user.session.project
    project.apply(commands.delete(project.truth, project.truth.on_frame(frame).take(slice(1))))
    user.settle()


def add_finished_run(user):
    run = DetectedRun.prepare(Settings("paper"), user.session.project.file.fingerprint)
    run.put(FrameResult(1, hypotheses(3)))
    run.finished = True
    user.session.runs.add(run)
    user.settle()


def boxes(user):
    return len(user.session.truth.source.labels().boxes)


def boxes_in(path):
    with Project.open(path, read_only=True) as project:
        return project.truth.box_count


def answer(user, text):
    box = user.shown(QMessageBox)
    question = box.text()
    user.push(text, box)
    return question


def test_looking_without_editing_leaves_nothing(user, scored, tmp_path):
    user.press("F", "V", "D")
    assert scored.project.undo_label is None
    user.close_footage()
    assert not list((tmp_path / "data").rglob("*.crowdview*"))


def test_footage_without_truth_is_scored_only_while_something_is_labelled(user, clip):
    session = user.open(clip)
    assert (session.project.truth.is_blank, session.truth.source) == (True, None)
    session.project.apply(commands.mark_checked(session.project.truth, range(1, 2), True, 120))
    assert session.truth.source.labels().covered.tolist() == [1]
    session.project.undo()
    assert session.truth.source is None


def test_truth_history_and_runs_come_back(user, named, tmp_path):
    assert user.window.windowTitle() == f"{named.name} - cam.mp4 - crowdview"
    delete_a_box(user, 40)
    user.session.project.records("note").add("look here")
    user.close_footage()
    user.menu(str(named))
    session = user.session
    assert (boxes(user), session.project.records("note").all()) == (239, {1: "look here"})
    session.project.undo()
    user.settle()
    assert (session.playhead.frame, session.score.evaluation(session.runs.shown).ap) == (40, 0.5)

    user.close_footage()
    session = user.open(named, detections=[tmp_path / "det.txt"])
    assert (boxes(user), [run.name for run in session.runs.all]) == (240, ["det.txt"])
    user.menu("Remove this run")
    answer(user, "Remove")
    user.close_footage()
    user.drop(named)
    assert not user.session.runs.all


def test_heavy_changes_are_made_in_order_in_the_background(user, scored, monkeypatch):
    monkeypatch.setattr("crowdview.gui.session.truth._HEAVY_ROWS", 100)
    project = scored.project
    project.apply(commands.delete(project.truth, project.truth.track(1)))
    project.undo()
    project.redo()
    assert (project.busy, boxes(user)) == (True, 240)
    user.window.close()
    user.wait(lambda: not user.window.isVisible())
    assert boxes_in(unnamed_projects()[0].path) == 120


def test_three_edits_survive_a_kill_and_are_offered_with_the_footage(user, clip, tmp_path):
    truth = write_truth(tmp_path / "gt.txt")
    assert subprocess.run([sys.executable, "-c", KILLED, clip, truth], timeout=120).returncode
    user.open(clip.rename(tmp_path / "renamed.mp4"), truth)
    assert "3 edits" in answer(user, "Restore")
    assert (boxes(user), user.session.project.undo_label) == (237, "Delete box")
    user.press("Ctrl+S")
    user.choose(tmp_path / "kept")
    assert boxes_in(tmp_path / "kept.crowdview") == 237
    assert not list((tmp_path / "data").rglob("*.crowdview*"))


def test_the_empty_window_offers_unnamed_work_until_it_is_discarded(user, scored):
    delete_a_box(user, 1)
    user.close_footage()
    user.push("Restore")
    assert boxes(user) == 239
    user.close_footage()
    user.push("Discard…")
    assert "1 edit" in answer(user, "Discard")
    assert not unnamed_projects()


def test_a_failed_save_warns_once_shows_as_unsaved_and_can_be_retried(user, named, monkeypatch):
    def fail(*_, **__):
        raise CrowdviewError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Database, "write", fail)
        delete_a_box(user, 1)
        delete_a_box(user, 2)
        assert "disk is full" in answer(user, "Later")
        assert user.window.windowTitle().startswith("Unsaved changes")
        assert (boxes(user), boxes_in(named)) == (238, 240)
        for key in ("Ctrl+W", "Ctrl+Q"):
            user.press(key)
            assert "they are lost" in answer(user, "Cancel")
    user.press("Ctrl+S")
    assert user.window.windowTitle().startswith(named.name)
    assert boxes_in(named) == 238


def test_a_project_whose_file_has_gone_is_saved_elsewhere(user, named, tmp_path):
    named.unlink()
    delete_a_box(user, 1)
    assert "deleted" in answer(user, "Save elsewhere…")
    user.choose(tmp_path / "other")
    assert user.window.windowTitle().startswith("other.crowdview")
    assert boxes_in(tmp_path / "other.crowdview") == 239


def test_a_project_that_cannot_be_opened_is_explained_and_left_alone(user, named):
    user.drop(named)
    assert "already open in this window" in user.dismiss_message()
    user.close_footage()

    def refusal():
        user.drop(named)
        assert user.session_view is None
        return user.dismiss_message()

    with Project.open(named):
        assert "another crowdview window" in refusal()
    whole = named.read_bytes()
    with closing(sqlite3.connect(named)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, words in ((named.read_bytes(), "newer crowdview"), (whole[:5000], "damaged")):
        named.write_bytes(content)
        assert words in refusal()
        assert named.read_bytes() == content


def test_moved_footage_is_relinked_and_different_footage_is_noticed(user, named, clip, tmp_path):
    user.close_footage()
    moved, before = clip.rename(tmp_path / "moved.mp4"), named.read_bytes()
    other = write_numbered_clip(tmp_path / "other.mp4", 10)
    user.drop(named)
    assert "no longer at" in answer(user, "Find the video…")
    user.choose(other)
    assert "differs" in answer(user, "Find the video…")
    assert named.read_bytes() == before
    user.choose(moved)
    user.close_footage()
    user.drop(named)
    assert (user.session.footage.path, boxes(user)) == (moved, 240)

    user.close_footage()
    other.replace(moved)
    user.drop(named)
    assert "differs" in answer(user, "Use it anyway")
    assert user.session.playhead.frame_count == 10


def test_importing_over_edited_truth_asks_first_and_can_be_undone(user, named, tmp_path):
    delete_a_box(user, 1)
    user.close_footage()
    user.open(named, write_mot(tmp_path / "other.txt", [(1, 1, FOUND, 1)]))
    dialog = user.shown(ImportDialog)
    assert ("has edits" in dialog.question.text(), boxes(user)) == (True, 239)
    user.push("Replace truth", dialog)
    assert boxes(user) == 1
    user.session.project.undo()
    user.settle()
    assert (boxes(user), user.session.truth.name) == (239, "gt.txt")


def test_one_key_repeats_the_export_and_the_changes_are_listed(user, scored, tmp_path):
    target = tmp_path / "out.txt"
    user.press("Ctrl+Shift+E")
    user.type(user.shown(ExportDialog).path, str(target))
    user.push("Export")
    delete_a_box(user, 7)
    user.press("Ctrl+Shift+E")
    assert np.bincount(read_labels(target).labels.boxes.frame)[6:9].tolist() == [2, 1, 2]
    target.write_text("precious")
    user.press("Ctrl+Shift+E")
    answer(user, "Cancel")
    assert target.read_text() == "precious"

    user.menu("Export the list of changes…")
    user.choose(tmp_path / "changes")
    rows = csv.DictReader((tmp_path / "changes.csv").read_text("utf-8-sig").splitlines())
    assert [row["frame"] for row in rows if row["change"] == "deleted"] == ["7"]


def test_a_project_whose_opening_is_overtaken_can_be_opened_later(user, named, clip, monkeypatch):
    user.close_footage()
    opened = threading.Event()

    def open_and_tell(request):
        result = open_request(request)
        opened.set()
        return result

    monkeypatch.setattr("crowdview.gui.files.opener.open_request", open_and_tell)
    user.window.opener.open_path(named)
    assert opened.wait(60)
    user.drop(clip)
    user.drop(named)
    assert user.session.project.file.path == named


def test_a_finished_run_outlives_closing_without_a_name(user, clip):
    user.open(clip)
    add_finished_run(user)
    user.close_footage()
    user.open(clip)
    assert "1 run" in answer(user, "Restore")
    (run,) = user.session.runs.all
    assert (run.name, run.finished, len(run.on_frame(1))) == ("paper", True, 3)


def test_the_run_shown_its_cutoff_and_the_protocol_travel_with_the_project(user, named):
    def shown():
        runs, rules = user.session.runs, user.session.score.rules
        return runs.shown.name, runs.cutoff, rules.name, rules.ious

    add_finished_run(user)
    controls, rules = user.session_view.top_bar.runs, user.shown(RulesBar)
    user.pick(controls.choice, "det.txt")
    user.type(controls.number, "0.25")
    user.pick(rules.protocol, "mot17")
    rules.iou.setValue(0.7)
    user.close_footage()
    copy = shutil.copy(named, named.with_name("copy.crowdview"))
    user.open(copy)
    assert shown() == ("det.txt", 0.25, "mot17", (0.7,))
    assert user.shown(RulesBar).protocol.currentText() == "mot17"
    user.press("F", "Ctrl+W")

    with Project.open(copy) as project:
        assert copy.read_bytes() == named.read_bytes()
        project.runs.start("from a command", {}).put(1, hypotheses(1))
    user.open(copy)
    assert shown()[0].startswith("from a command")


def test_choices_made_while_the_runs_are_loading_are_saved(user, named, monkeypatch):
    def restore_in_turn(stored, project):
        if stored.name != "det.txt":
            chosen.wait(60)
        return restore_run(stored, project)

    chosen = threading.Event()
    add_finished_run(user)
    user.close_footage()
    monkeypatch.setattr("crowdview.gui.session.run_saver.restore_run", restore_in_turn)
    user.window.show_footage(open_request(OpenRequest(named, settings=None)))
    user.wait(lambda: user.session.runs.shown)
    user.session.runs.set_cutoff(0.25)
    user.session.score.set_rules("mot17")
    chosen.set()
    user.settle()
    user.close_footage()
    session = user.open(named)
    assert (session.runs.cutoff_of(session.runs.all[0]), session.score.rules.name) == (
        0.25,
        "mot17",
    )


def test_a_cutoff_that_cannot_be_stored_is_no_reason_to_warn(user, named):
    named.unlink()
    user.type(user.session_view.top_bar.runs.number, "0.25")
    user.session.run_saver.save()
    user.close_footage()
    assert user.session_view is None


@pytest.mark.parametrize("damage", [[], {"shown": "x"}, {"protocol": "?", "shown": 9, "iou": 7}])
def test_a_view_state_that_makes_no_sense_is_passed_over(user, named, damage):
    user.close_footage()
    with Project.open(named) as project:
        project.keep_view_state(damage)
    session = user.open(named)
    assert (session.runs.shown.name, session.score.rules.name) == ("det.txt", "paper")


def test_runs_of_other_footage_are_not_counted_unless_chosen(user, named, clip, tmp_path):
    add_finished_run(user)
    user.close_footage()
    original = shutil.copy(clip, tmp_path / "original.mp4")
    write_numbered_clip(tmp_path / "other.mp4", 10).replace(clip)
    user.drop(named)
    answer(user, "Use it anyway")
    user.press("Ctrl+1")
    runs, source = user.session.runs, user.shown(RunChooser)
    assert [run.name for run in runs.all] == ["det.txt (other footage)", "paper (other footage)"]
    assert (runs.shown, user.session.findChild(ReviewModel).tally.counts) == (None, None)
    assert "not been analysed" in source.warning.text()
    user.pick(source.choice, "det.txt")
    assert source.warning.isVisible()
    assert "found in other footage" in source.warning.text()

    user.close_footage()
    runs = user.open(named, relink=original, accept_different=True).runs
    assert ([run.name for run in runs.all], runs.shown.name) == (["det.txt", "paper"], "paper")
