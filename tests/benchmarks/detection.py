"""Detection beside its peers, in one run: python -m tests.benchmarks.detection [network] [dpm]"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from crowdview.detectors.dpm.filtering import FilterBank, correlate, empty_features
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.heights import Heights
from crowdview.footage import open_footage
from crowdview.footage.images import write_image
from crowdview.methods.scene import SceneContext
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from tests.benchmarks.peer import (
    PUBLISHED,
    SEQUENCES,
    VARIED,
    build_opencv,
    footage_path,
    yolo_seconds,
)


def detect(folder, *arguments):
    """Seconds and peak megabytes of the whole process, with no stored scans, and its output."""
    output = Path(folder, "out.txt")
    command = [sys.executable, "-m", "crowdview", "detect", "-o", output, "--force", *arguments]
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stderr=subprocess.DEVNULL,
            env=os.environ | {"XDG_CACHE_HOME": cache},
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return time.perf_counter() - start, usage.ru_maxrss / 1024, output.read_text()


def best_seconds(work, repeats=7):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def line(what, figure, target):
    print(f"{what:58s} {figure:32s} target {target}", flush=True)


def whole_processes(folder, opencv):
    def against_peer(what, name, smallest, frames, target, *arguments):
        seconds = (
            detect(folder, footage_path(name), "--frames", f"1:{frames}", *arguments)[0] / frames
        )
        peer = opencv(name, smallest)
        line(
            what,
            f"{peer / seconds:.1f}x ({seconds * 1000:.0f} ms, OpenCV {peer * 1000:.0f})",
            f"{target}x",
        )

    exact = ["--method", "paper", "--exact", "--min-height"]
    against_peer(
        "paper --exact, published, 768x576",
        "pets-s2l1",
        60,
        150,
        3,
        *exact,
        60,
        "--model",
        PUBLISHED,
    )
    against_peer("paper --exact, bundled, 384x288", "caviar-corridor", 40, 295, 3, *exact, 40)
    against_peer("paper --exact, bundled, 1080p", "mot17-09", 120, 150, 3, *exact, 120)
    for name, frames, target in (
        ("pets-s2l1", 795, 20),
        ("pets-s1l1", 221, 10),
        ("mot17-09", 525, 10),
    ):
        against_peer(
            f"crowd with the DPM, {name}",
            name,
            SEQUENCES[name][3],
            frames,
            target,
            "--model",
            "dpm",
        )

    job = [footage_path("pets-s2l1"), "--frames", "1:200", *exact, 60, "--model", PUBLISHED]
    (one, _, rows), (two, _, same) = (detect(folder, *job, "--workers", n) for n in (1, 2))
    line("two workers against one", f"{one / two:.2f}x, same results: {rows == same}", "1.8x")

    with open_footage(footage_path("mot17-09")) as footage:
        for frame in (1, 2):
            write_image(Path(folder, f"{frame}.png"), cv2.resize(footage.read(frame), (3840, 2160)))
    megabytes = detect(folder, folder, *exact, 60, "--model", PUBLISHED)[1]
    line("two 4K frames at once, people from 60 px", f"{megabytes:.0f} MB", "2,000 MB")


def stages():
    pipeline = FramePipeline(Settings("paper", PUBLISHED, Heights(60)))
    with open_footage(footage_path("pets-s1l1")) as footage:
        images = [footage.read(frame) for frame in range(60, 221, 20)]
    scans = [(image, pipeline.scan(image, SceneContext())) for image in images]
    deciding = [best_seconds(lambda s=scan: pipeline.decide(*s, SceneContext())) for scan in scans]
    image = images[np.argmax(deciding)]

    model, floors = pipeline.detector.model, pipeline.floors[:6]
    alone = Scanner(model, np.r_[model.components[0].bias, [np.nan] * 5])
    six, one = (
        best_seconds(lambda s=scanner: s.scan(image, Heights(60), floors), 15)
        for scanner in (Scanner(model), alone)
    )
    line("six detectors against the full body alone", f"{six / one - 1:+.0%}", "+15%")
    line("deciding the most crowded frame, against its scan", f"{max(deciding) / six:.1%}", "10%")

    bank, features = (
        FilterBank.fold(model.components[0].parts, 6),
        empty_features(290, 384),
    )
    features[:] = 0.1
    seconds = best_seconds(lambda: correlate(features, bank, 285, np.zeros(8, int)))
    print(f"part filters: {bank.weights.size * 285 * 384 / seconds / 1e9:.0f} G multiply-adds/s")


def network(folder):
    """As for the peer, the time has decoding in it and start-up left out."""
    pipeline = FramePipeline(Settings())
    pipeline.warm_up(lambda: None)
    for name in SEQUENCES | VARIED:
        with (
            open_footage(footage_path(name)) as footage,
            DetectionRunner(footage, pipeline, 2, reuse=False) as runner,
        ):
            start = time.perf_counter()
            count = sum(1 for _ in runner.results(range(1, footage.frame_count + 1)))
            ours = count / (time.perf_counter() - start)
        peer = 1 / yolo_seconds(name, folder)
        line(f"defaults, {name}", f"{ours / peer:.2f}x ({ours:.0f} fps, YOLO11n {peer:.0f})", "2x")


def dpm(folder):
    for method in ("crowd", "paper"):
        FramePipeline(Settings(method, "dpm")).warm_up(lambda: None)
    stages()
    whole_processes(folder, build_opencv(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (network, dpm):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(scratch)
