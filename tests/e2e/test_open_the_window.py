import os
import subprocess
import sys
import time
from pathlib import Path

import cv2
import pytest

from crowdview.cli.app import app
from crowdview.gui.scoring.curve_panel import CurvePanel
from crowdview.gui.shell import display
from tests.footage.clips import copy_packets
from tests.gui.labels import write_detections, write_truth

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs X and /proc")


@pytest.fixture
def command(user, monkeypatch):
    """Runs a command line, with the test's window in place of a new application."""
    monkeypatch.setattr("crowdview.gui.shell.application.run_window", user.window.show_footage)

    def run(*arguments):
        app(list(map(str, arguments)), standalone_mode=False)
        user.settle()
        return user.session

    return run


def test_the_papers_sequence_plays_while_its_curve_grows(
    command, user, real_data, published_model_path
):
    folder = real_data / "sequences/pets-s1l1"
    arguments = ("open", folder / "video.mp4", "--truth", folder / "PETS2009-S1L1-1.xml")
    session = command(*arguments, "--method", "paper", "--model", published_model_path)
    run = session.runs.shown
    user.wait(lambda: run.analysed_count >= 4)
    user.push("Cancel")
    panel, evaluation = user.shown(CurvePanel), session.score.evaluation(run)
    user.wait(lambda: panel.scope.text() == evaluation.description)
    assert len(evaluation.frames) == run.analysed_count
    assert evaluation.ap > 0.3
    user.wait(lambda: panel.curves.plot and len(panel.curves.plot.lines[0].getData()[0]) > 10)
    assert user.session_view.legend.hits.count >= 2
    user.press("Space")
    user.wait(lambda: session.playhead.frame > 2)


def test_the_demo_says_that_it_is_synthetic(command, user, short_demo, monkeypatch):
    monkeypatch.setattr("crowdview.demo.cached_demo", lambda report: short_demo)
    session = command("demo")
    assert "synthetic" in user.window.windowTitle()
    assert len(session.scene().truth) > 5
    assert session.detection.stage


def test_given_detections_nothing_else_is_detected(command, numbered_clip, tmp_path):
    session = command("open", numbered_clip, "--detections", write_detections(tmp_path / "d.txt"))
    assert [run.name for run in session.runs.all] == ["d.txt"]


@on_linux
@pytest.mark.parametrize(
    ("environment", "words"), [({}, "DISPLAY is not set"), ({"DISPLAY": "?"}, "the display '?'")]
)
def test_a_missing_display_is_named(crowdview, environment, words):
    done = crowdview(WAYLAND_DISPLAY="", **environment)
    assert (done.returncode, words in done.stderr) == (1, True)


@on_linux
def test_a_missing_library_is_named(crowdview, tmp_path):
    (tmp_path / "libxcb-icccm.so.4").write_bytes(b"")
    done = crowdview(WAYLAND_DISPLAY="", DISPLAY="?", LD_LIBRARY_PATH=str(tmp_path))
    assert (done.returncode, "libxcb-icccm.so.4" in done.stderr) == (1, True)


def test_the_plugin_path_of_opencvs_own_qt_is_dropped(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", str(Path(cv2.__file__).parent / "qt/plugins"))
    monkeypatch.setenv("QT_QPA_FONTDIR", "/fonts/of/the/user")
    display.prepare_drawing()
    assert "QT_QPA_PLATFORM_PLUGIN_PATH" not in os.environ
    assert "QT_QPA_FONTDIR" in os.environ


@pytest.mark.parametrize("fault", ["footage", "model", "truth", "row", "method"])
def test_bad_input_ends_with_one_message(crowdview, numbered_clip, tmp_path, fault):
    bad = write_truth(tmp_path / "wrong.txt")
    bad.write_text(bad.read_text() + "121,1,oops,5,5,5,1,-1,-1,-1\n")
    arguments = {
        "footage": [tmp_path / "wrong.mp4"],
        "model": [numbered_clip, "--model", bad],
        "truth": [numbered_clip, "--truth", tmp_path / "wrong.xml"],
        "row": [numbered_clip, "--truth", bad],
        "method": [numbered_clip, "--method", "wrong"],
    }
    done = crowdview("open", *arguments[fault], QT_QPA_PLATFORM="offscreen")
    (message,) = [line for line in done.stderr.splitlines() if "propagateSizeHints" not in line]
    assert (done.returncode, message[:6], "wrong" in message) == (1, "Error:", True)


def workers_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [Path("/proc", child) for each in lists for child in contents(each).split()]
    return [child for child in children if "spawn_main" in contents(child / "cmdline")]


def contents(path):
    try:
        return path.read_text()
    except OSError:
        return ""


@on_linux
@pytest.mark.parametrize(("ending", "status"), [("terminate", 0), ("kill", -9)])
def test_the_worker_ends_with_the_window(numbered_clip, tmp_path, ending, status):
    clip = copy_packets(numbered_clip, tmp_path / "long.mp4", repeats=100)
    program = subprocess.Popen([sys.executable, "-m", "crowdview", "open", clip])
    try:
        while not (workers := workers_of(program.pid)):
            assert program.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        getattr(program, ending)()
        assert program.wait(30) == status
    finally:
        program.kill()
    deadline = time.monotonic() + 20
    while contents(workers[0] / "cmdline"):
        assert time.monotonic() < deadline
        time.sleep(0.05)
