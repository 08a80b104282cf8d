"""A researcher's own raw boxes and method, in the window."""

import pytest
from PySide6.QtWidgets import QMessageBox

from crowdview.gui.debug.what_if_panel import WhatIfPanel
from crowdview.gui.shell.detect_dialog import DetectDialog
from crowdview.methods import plugins
from crowdview.pipeline import background
from crowdview.pipeline.settings import Settings
from tests.pipeline.commands import run_command
from tests.pipeline.raw_boxes import write_raw

CODE = """import pathlib
pathlib.Path(__file__).with_name("ran").touch()
def decide(hypotheses, more=0, longest_gap=0):
    return range({} + more)
"""


@pytest.fixture
def raw(tmp_path, monkeypatch):
    """Raw boxes, with detection on a thread, which spares each run a process's start."""

    def in_this_process(work, name, receive, outbox):
        monkeypatch.setattr(background, "send_to_parent", receive)
        monkeypatch.setattr(background, "_follow_view", lambda schedule: None)
        work()

    monkeypatch.setattr(background, "run_in_subprocess", in_this_process)
    return write_raw(tmp_path / "raw.txt", (90, 80, 70))


def finished(user):
    user.wait(lambda: not user.session.detection.stage)
    user.settle()
    return user.session.runs.shown.name, len(user.session.scene().detections)


def test_a_method_is_chosen_mended_reloaded_and_tuned(user, short_demo, raw, tmp_path):
    (mine := tmp_path / "mine.py").write_text(CODE.format("1 // 0"))
    session = user.open(short_demo.video, short_demo.truth)
    user.menu("New run…")
    user.push("Your own…", dialog := user.shown(DetectDialog))
    user.choose(mine)
    user.type(dialog.candidates, str(raw))
    assert not dialog.model.isEnabled()
    assert not (tmp_path / "ran").exists()
    user.push("Detect", dialog)
    assert "mine.py, line 4: ZeroDivisionError" in user.dismiss_message()
    assert "percentages" in " ".join(session.notes.all)

    mine.write_text(CODE.format(1))
    user.press("F5")
    assert finished(user) == ("mine.py", 1)
    user.press("F5")
    assert session.notes.all[-1] == "mine.py has not changed."

    session.view.panel_wanted.emit("What if")
    panel = user.shown(WhatIfPanel)
    user.wait(lambda: "more" in panel.numbers)
    user.type(panel.numbers["more"], "1")
    assert "1 added" in panel.summary.text()
    mine.write_text(CODE.format(2))
    session.runs.set_cutoff(0.3)
    user.push("Reload")
    assert finished(user) == ("mine.py 2", 3)
    assert (len(session.runs.all), session.runs.cutoff) == (2, 0.3)


def test_a_projects_method_runs_only_after_a_yes(user, short_demo, raw, tmp_path, monkeypatch):
    (mine := tmp_path / "mine.py").write_text(CODE.format(1))
    project, ran = tmp_path / "a.crowdview", tmp_path / "ran"
    run_command("detect", short_demo.video, "-o", project, "--candidates", raw, "--method", mine)
    ran.unlink()
    monkeypatch.setattr(plugins, "_loaded", {})
    mine.write_text(CODE.format(2))
    session = user.open(project, short_demo.truth)
    user.wait(lambda: session.runs.shown)
    user.press("F5")
    assert str(mine) in user.shown(QMessageBox).text()
    assert not ran.exists()
    user.push("Run it")
    assert finished(user) == ("mine.py", 2)


def test_final_boxes_are_chosen_with_the_raw_ones(user, short_demo, raw, tmp_path):
    (final := tmp_path / "final.txt").write_text("1,-1,23,41,30,80,90\n")
    user.open(short_demo.video, settings=lambda: Settings("nms", candidates=raw))
    assert finished(user) == ("nms", 2)  # A thread, unlike a process, cannot be cancelled.
    user.menu("New run…")
    user.pick((dialog := user.shown(DetectDialog)).method, "final")
    user.type(dialog.final, str(final))
    user.push("Detect", dialog)
    assert finished(user) == ("final", 1)
