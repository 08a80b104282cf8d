"""Start-up, playback, stepping and stalls of the real window. It needs a display, such as Xvfb."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from crowdview.core.detections import FrameResult
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.gui.files.request import OpenRequest, open_request, usual_settings
from crowdview.gui.shell.application import IdleCollector, set_up_application
from crowdview.gui.shell.window import MainWindow
from crowdview.gui.tasks import Task
from crowdview.pipeline.runs import DetectedRun
from crowdview.project import Project, commands
from tests.conftest import REAL_DATA
from tests.project.support import hypotheses

FULL_HD = REAL_DATA / "sequences/mot17-09/video.mp4"
FRAMES, BOXES = 525, 300

TIMED_PROGRAM = """
import os, sys, time
from crowdview.cli.app import main
from crowdview.gui.canvas.canvas import Canvas

paint, started = Canvas.paintEvent, float(sys.argv.pop())
times = []

def timed_paint(self, event):
    paint(self, event)
    if not times or self._session.scene().analysed:
        times.append(time.time() - started)
    if len(times) > 1:
        print(*times, flush=True)
        os._exit(0)

Canvas.paintEvent = timed_paint
main()
"""


def start_up():
    command = [sys.executable, "-c", TIMED_PROGRAM, "open", FULL_HD, str(time.time())]
    with tempfile.TemporaryDirectory() as empty:  # As on a first run, no kernel is compiled.
        output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": empty})
    first_frame, first_boxes = map(float, output.split())
    print(f"window with first frame   {first_frame:6.2f} s     target 1.5")
    print(f"first boxes               {first_boxes:6.2f} s     target 2")


def write_crowd(folder):
    """150 people and 150 detections a frame, of which about half are hits."""
    random, count = np.random.default_rng(0), FRAMES * BOXES // 2
    people = random.uniform((0, 0, 40, 120), (1860, 900, 70, 180), (count, 4))
    found = people + random.normal(0, 20, (count, 4)) * (1, 1, 0, 0)
    frames = np.repeat(np.arange(1, FRAMES + 1), BOXES // 2)
    for name, boxes, score in (("gt", people, 1), ("det", found, random.uniform(0.5, 1, count))):
        rows = np.column_stack([frames, np.full(count, -1), boxes, np.full(count, score)])
        np.savetxt(folder / f"{name}.txt", rows, ["%d", "%d"] + ["%.2f"] * 5, ",")
    return folder / "gt.txt", (folder / "det.txt",)


def run_until(condition, beat=1):
    """The longest stall of the interface thread meanwhile, in milliseconds."""
    loop, beats = QEventLoop(), [time.perf_counter()]
    timer = QTimer(interval=beat, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(
        lambda: beats.append(time.perf_counter()) or (condition() and loop.quit())
    )
    timer.start()
    loop.exec()
    timer.stop()
    return 1000 * np.diff(beats).max()


def play(playhead, what, speed, target):
    playhead.seek(1)
    run_until(lambda: playhead.frame == 1)
    playhead.set_speed(speed)
    playhead.play()
    start = time.perf_counter()
    stall = run_until(lambda: playhead.frame > 150)
    rate = (playhead.frame - 1) / (time.perf_counter() - start)
    print(
        f"{what:<25} {rate:6.1f} fps   target {target:g}; longest stall {stall:.0f} ms, target 50"
    )
    playhead.pause()


def seek(session_view, what, frames, target):
    playhead, times = session_view.session.playhead, []
    for frame in frames:
        start = time.perf_counter()
        playhead.seek(frame)
        run_until(lambda: playhead.frame == playhead.wanted)
        QApplication.processEvents()
        times.append(1000 * (time.perf_counter() - start))
    print(f"{what:<25} {np.median(times):6.1f} ms    target {target}; worst {max(times):.0f}")


def is_idle(window):
    return not any(task.busy for task in window.findChildren(Task))


def open_and_close_a_project(window, folder):
    path, frames, each = folder / "million.crowdview", 5000, 200
    random, count = np.random.default_rng(0), frames * each
    boxes = random.uniform((0, 0, 40, 120), (1860, 900, 70, 180), (count, 4))
    frame, track = np.divmod(np.arange(count), each)
    truth = Labels(BoxTable.build(frame + 1, boxes, track=track))
    with open_footage(FULL_HD) as footage, Project.new(footage, truth) as project:
        project.save_as(path)
    start = time.perf_counter()
    window.opener.open_path(path)
    stall = run_until(
        lambda: window.session_view and len(window.session_view.session.scene().truth)
    )
    print(f"opening a million boxes   {time.perf_counter() - start:6.2f} s     target 2")
    stall = max(stall, run_until(lambda: is_idle(window)))
    print(f"longest stall in opening  {stall:6.1f} ms    target 50")
    project = window.session_view.session.project
    project.apply(commands.delete(project.truth, project.truth.on_frame(1)))
    close(window, "closing it")


def close(window, what):
    end = time.perf_counter() + 1
    QTimer.singleShot(10, window.show_welcome)
    stall = run_until(lambda: time.perf_counter() > end)
    print(f"{'stall in ' + what:<25} {stall:6.1f} ms    target 50")


def keep_a_long_run(folder, frames=9000):
    """A tenth of an hour, of 100 detections a frame."""
    run, found = DetectedRun.prepare(usual_settings()), hypotheses(100)
    with Project.new() as project:
        project.save_as(folder / "long.crowdview")
        tracemalloc.start()
        for frame in range(1, frames + 1):
            run.put(FrameResult(frame, found.take(np.arange(100))))
            if frame % 50 == 0:
                run.save(project.runs)
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    print(f"a run of 90,000 frames    {held * 90_000 / frames / 1e6:6.0f} MB    from {frames:,}")


def main(folder):
    for kind in ("CACHE", "CONFIG", "DATA"):
        os.environ[f"XDG_{kind}_HOME"] = str(folder / kind)
    start_up()
    set_up_application(QApplication(["crowdview"]))
    window = MainWindow()
    window.show_footage(open_request(OpenRequest(FULL_HD, *write_crowd(folder), settings=None)))
    window.show()
    IdleCollector(window)
    QApplication.processEvents()
    session_view, session = window.session_view, window.session_view.session
    stall = run_until(lambda: is_idle(window))
    print(f"longest stall in loading  {stall:6.1f} ms    target 50")
    start = time.thread_time()
    for _ in range(50):
        session_view.canvas.repaint()
    print(f"painting {BOXES} boxes        {(time.thread_time() - start) * 20:6.1f} ms")
    play(session.playhead, f"1080p with {BOXES} boxes", 60 / session.playhead.fps, 60)
    here = session.playhead.frame
    seek(session_view, "step forward", range(here + 1, here + 41), 16)
    seek(session_view, "step back", range(here + 39, here, -1), 16)
    seek(
        session_view, "random seek", np.random.default_rng(0).integers(1, FRAMES, 15).tolist(), 150
    )
    session.detection.start(usual_settings)
    stall = run_until(lambda: session.detection.run and session.detection.run.analysed_count)
    print(f"longest stall in starting {stall:6.1f} ms    target 50")
    play(session.playhead, "1080p while detecting", 1, session.playhead.fps)
    close(window, "closing a run")
    open_and_close_a_project(window, folder)
    window.close()
    keep_a_long_run(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
