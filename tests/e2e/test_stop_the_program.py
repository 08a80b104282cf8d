import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from crowdview.project import Project
from tests.footage.clips import copy_packets
from tests.project.support import hypotheses

KILLED_WHILE_DETECTING = """
import os, sys
from crowdview.cli.app import app
from crowdview.project import StoredRun

def put_and_die(run, frame, detections, put=StoredRun.put):
    put(run, frame, detections)
    run._store.flush()
    os._exit(9)

StoredRun.put = put_and_die
app(sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without asking")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_stopped_command_leaves_nothing_beside_its_output(numbered_clip, tmp_path, name):
    clip = copy_packets(numbered_clip, tmp_path / "long.mp4", repeats=100)
    number, folder = getattr(signal, name), tmp_path / "out"
    folder.mkdir()
    command = [sys.executable, "-m", "crowdview", "render", clip, "-o", folder / "clip.mp4"]
    # A test run under nohup would pass on its deafness to SIGHUP.
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as program:
        while not any(folder.glob(".crowdview-*/*")):
            assert program.poll() is None
            time.sleep(0.02)
        for _ in range(2):
            program.send_signal(number)
            time.sleep(0.005)
        assert program.wait(60) in (128 + number, -number)  # The second may come after tidying.
    assert not list(folder.iterdir())


def test_a_killed_detection_leaves_the_project_its_latest_run(numbered_clip, tmp_path):
    def kinds():
        with closing(sqlite3.connect(path)) as database:
            return {kind for (kind,) in database.execute("SELECT kind FROM entries")}

    path = tmp_path / "p.crowdview"
    with Project.new() as project:
        project.save_as(path)
        project.runs.start("earlier", {}).put(1, hypotheses(3))
    arguments = ["detect", numbered_clip, "-o", path, "--force", "--method", "full-body"]
    assert (
        subprocess.run([sys.executable, "-c", KILLED_WHILE_DETECTING, *arguments]).returncode == 9
    )
    assert "run/2/frames" in kinds()
    with Project.open(path) as project:
        assert [run.name for run in project.runs] == ["earlier"]
        project.runs.start("next", {})
    assert "run/2/frames" not in kinds()
