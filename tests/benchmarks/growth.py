"""Each feature at a usual size and at ten times that. The window's part needs a display.

python -m tests.benchmarks.growth [commands] [scoring] [window] [stepper] [training]
"""

import contextlib
import io
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

import crowdview
from crowdview.cli.app import app
from crowdview.demo.scene import DemoScene
from crowdview.evaluate import PROTOCOLS
from crowdview.footage.images import write_image
from crowdview.formats import FORMATS, write_labels
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.files.exporter import ExportJob
from crowdview.gui.files.request import OpenRequest
from crowdview.gui.shell.application import IdleCollector, set_up_application
from tests.benchmarks.editing import PER_FRAME, crowd
from tests.benchmarks.editing_window import full_hd_footage
from tests.benchmarks.scoring_cases import tracked_crowd
from tests.benchmarks.stepping import Waiter, timed
from tests.benchmarks.window import is_idle, run_until
from tests.gui.user import User
from tests.pipeline.stage import figure, picture

SIZES = 20_000, 200_000


def line(what, usual, tenfold, note=""):
    print(f"{what:24} {usual:7.3f} s {tenfold:7.3f} s {tenfold / usual:5.1f} times  {note}")
    sys.stdout.flush()


def compare(usual, tenfold):
    for what in usual:
        line(what, usual[what], tenfold[what])


def command_seconds(*arguments):
    """Of processor time, for the whole process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "crowdview", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_crowd(folder, boxes):
    folder.mkdir()
    full_hd_footage(folder / "footage", boxes // PER_FRAME).close()
    for name, labels in zip(("gt.txt", "det.txt"), crowd(boxes), strict=True):
        write_labels(labels, folder / name, "mot")
    return folder / "footage", folder / "gt.txt", folder / "det.txt"


def command_times(folder, boxes):
    footage, truth, found = write_crowd(folder, boxes)
    times = {}
    for name, entry in FORMATS.items():
        path, given = folder / f"{name}{entry.suffix}", ("--footage", footage)
        times[f"export {name}"] = command_seconds("convert", truth, path, "--to", name, *given)
        back = folder / f"{name}.crowdview"
        times[f"import {name}"] = command_seconds("convert", path, back, *given)
    for name in PROTOCOLS:
        times[f"eval {name}"] = command_seconds("eval", truth, found, "--protocol", name)
    return times


def commands(folder):
    print(f"Commands, on {SIZES[0]:,} boxes and ten times as many; start-up included")
    compare(*(command_times(folder / f"commands-{size}", size) for size in SIZES))


def eval_seconds(folder, shape, protocol):
    """Of processor time, from reading the files to printing every analysis, once warm."""
    paths = [str(folder / name) for name in ("gt.txt", "tracks.txt")]
    for path, rows in zip(paths, tracked_crowd(*shape), strict=True):
        np.savetxt(path, rows, "%.7g", ",")
    options = ["--protocol", protocol, "--errors", "--by", "visibility", "--by", "crowding"]
    run = partial(app, ["eval", *paths, *options], standalone_mode=False)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return min(timeit.repeat(run, timer=time.process_time, repeat=2, number=1))


def scoring(folder):
    print("eval with tracks and every analysis, at a usual size and ten times that; target 10")
    # Frames, boxes a frame, and frames a track.
    shapes = {
        "20,000 boxes": ((400, 50, 200), (4000, 50, 2000)),
        "10,000 tracks": ((400, 50, 2), (4000, 50, 2)),
        "500 boxes a frame": ((5, 500, 5), (5, 5000, 5)),
        "5,000 boxes a frame": ((5, 5000, 5), (5, 50_000, 5)),
    }
    for protocol in ("paper", "mot20", "crowdhuman"):
        for what, sizes in shapes.items():
            line(what, *(eval_seconds(folder, size, protocol) for size in sizes), protocol)


def window_times(user, folder, boxes):
    footage, truth, found = write_crowd(folder, boxes)
    times = {}

    def measure(what, action, *arguments):
        start = time.perf_counter()
        action(*arguments)
        called = 1000 * (time.perf_counter() - start)
        stall = max(called, run_until(lambda: is_idle(user.window)))
        times[what] = time.perf_counter() - start, stall

    for name, entry in FORMATS.items():
        session, path = user.open(footage, truth), folder / f"{name}{entry.suffix}"
        measure(
            f"export {name}",
            user.session_view.exporter._write,
            ExportJob(None, True, name, path),
            False,
        )
        session = user.open(footage)
        measure(
            f"import {name}",
            user.session_view.importer.read_request,
            OpenRequest(footage, path),
            None,
        )
        assert len(session.scene().truth)
    session = user.open(footage, truth)
    measure(
        "score", user.session_view.importer.read_request, OpenRequest(footage, None, (found,)), None
    )
    measure("replace the truth", session.project.replace_truth, session.runs.shown.labels(), "")
    measure("undo that", session.project.undo)
    assert len(session.scene().truth)
    return times


def window(folder):
    print(f"The window, on {SIZES[0]:,} boxes and ten times as many; longest stall, target 50 ms")
    user = new_user()
    usual, tenfold = (window_times(user, folder / f"window-{size}", size) for size in SIZES)
    for what, (seconds, stall) in usual.items():
        line(what, seconds, tenfold[what][0], f"{stall:4.0f} ms {tenfold[what][1]:4.0f} ms")
    user.window.close_session()


def new_user():
    # A worker process would import this script, and so the whole window, as the program's do not.
    sys.modules["__main__"].__spec__ = sys.modules["__main__"].__file__ = None
    set_up_application(QApplication.instance() or QApplication([]))
    user = User(Waiter())
    IdleCollector(user.window)
    return user


def stepper(folder):
    print("The slowest step of the stepper, on the demo's crowd and on ten of it side by side")
    user, image, times = new_user(), DemoScene().render(150)[0], []
    for tiles in ((1, 1, 1), (2, 5, 1)):
        write_image(path := folder / f"crowd-{tiles[1]}.png", np.tile(image, tiles))
        session = user.open(path)
        session.view.switch_to("Debug")
        settings = crowdview.Settings("paper", heights=crowdview.Heights(40, 200))
        session.runs.add(crowdview.detect(session.footage.reopen(), settings))
        user.press("{")
        panel = user.shown(StepsPanel)
        steps = np.linspace(0, panel.controller.trace.step_count - 1, 30).astype(int).tolist()
        times.append(
            max(timed(user, panel.controller, panel.slider.setValue, i) for i in steps) / 1000
        )
    line("step", *times)
    user.window.close_session()


def training_seconds(folder, count):
    crops, empty = folder / "crops", folder / "empty"
    for path in (crops, empty):
        path.mkdir(parents=True)
    for n in range(count):
        left = 40 - figure().shape[1] // 2
        write_image(crops / f"{n}.png", picture((left, 26), pan=n)[:132, :80].copy())
        write_image(empty / f"{n}.png", picture(pan=n))
    inputs = "--crops", crops, "--empty", empty
    return command_seconds("train", *inputs, "--fine-tune", "--rounds", 1, "-o", folder / "m.npz")


def training(folder):
    print("A round of training, on 30 people and backgrounds and ten times as many")
    line("train", *(training_seconds(folder / f"train-{count}", count) for count in (30, 300)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CONFIG", "DATA"):
            os.environ[f"XDG_{kind}_HOME"] = str(Path(scratch, kind))
        for part in (commands, scoring, window, stepper, training):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part(Path(scratch))
