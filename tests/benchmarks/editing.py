"""Editing speed. Run with `uv run python -m tests.benchmarks.editing`."""

import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from crowdview.evaluate import LiveScore
from crowdview.project import Project, commands
from crowdview.project.blocks import Blocks
from tests.benchmarks.editing_window import measure_window
from tests.evaluate.cases import walking_crowd
from tests.project.support import hypotheses

PER_FRAME, TRACK_FRAMES, KEY_EVERY, EDITS = 50, 500, 10, 60


def crowd(boxes):
    truth, detections = walking_crowd(boxes, per_frame=PER_FRAME)
    rows = truth.boxes
    track = (rows.frame - 1) // TRACK_FRAMES * PER_FRAME + np.arange(boxes) % PER_FRAME
    keyframe = (rows.frame % KEY_EVERY == 1) | (rows.frame % TRACK_FRAMES == 0)
    return replace(truth, boxes=replace(rows, track=track, keyframe=keyframe)), detections


def edit_times(project, live, detections, frames):
    """Milliseconds to move a keyframe and save it, and then with the rescoring too."""
    times = []
    for frame in frames:
        start = time.perf_counter()
        row = project.truth.on_frame(frame).take(slice(1))
        change = project.apply(commands.move(project.truth, row, row.box + 1))
        saved = time.perf_counter()
        people = project.truth.labels(change.frames).people()
        live.set_frames(change.frames, people, detections.on_frames(change.frames))
        evaluation = live.evaluation()
        _ = evaluation.ap, evaluation.thinned_curve(), evaluation.at(0), live.matches(frame)
        times.append((saved - start, time.perf_counter() - start))
        assert not project.problem
        time.sleep(0.05)
    return 1000 * np.array(times)


@contextmanager
def detection_arriving(project):
    run, result, stop = project.runs.start("run", {}), hypotheses(100), threading.Event()

    def write():
        for frame in count(1):
            if stop.wait(0.01):
                return
            run.put(frame, result)

    thread = threading.Thread(target=write)
    thread.start()
    yield
    stop.set()
    thread.join()


def report(title, times):
    (saved, whole), slow = np.median(times, axis=0), np.percentile(times[:, 1], 95)
    print(
        f"  {title}: saved in {saved:.1f} ms, and rescored in {whole:.1f} ms in all "
        f"(95% within {slow:.1f}; no window)"
    )


def measure(boxes, target, path):
    truth, detections = crowd(boxes)
    with Project.new(truth=truth) as project:
        project.save_as(path)
    start = time.perf_counter()
    with Project.open(path) as project:
        seconds, megabytes = time.perf_counter() - start, path.stat().st_size / 1e6
        print(f"{boxes:,} boxes, {megabytes:.0f} MB: opened in {seconds:.2f} s (target 2)")
        live, found = LiveScore(), Blocks.of(detections.boxes)
        live.set_frames(truth.boxes.frame, truth.boxes, detections.boxes)
        frames = np.random.default_rng(0).integers(boxes // PER_FRAME // KEY_EVERY, size=EDITS)
        frames = (frames * KEY_EVERY + 1).tolist()
        report("a keyframe moved", edit_times(project, live, found, frames))
        with detection_arriving(project):
            times = edit_times(project, live, found, frames)
        report("while 100 frames a second are stored", times)

    measure_window(path, detections, frames, target)


def main():
    # Not in the system's temporary folder, which may be in memory and make saving look free.
    with tempfile.TemporaryDirectory(dir=Path.cwd(), prefix=".benchmark-") as folder:
        for boxes, target in ((100_000, 16), (1_000_000, 30)):
            measure(boxes, target, Path(folder, f"{boxes}.crowdview"))


if __name__ == "__main__":
    main()
