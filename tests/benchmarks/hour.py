"""An hour of 1080p. The window's parts need a display, and each part takes minutes.

python -m tests.benchmarks.hour [coarse] [detect] [window]

Its pictures repeat, so stored scans are switched off.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil

from crowdview.footage import VideoWriter, open_footage
from crowdview.gui.files.request import usual_settings
from crowdview.methods.scene import background_of
from tests.benchmarks.growth import new_user
from tests.benchmarks.window import FULL_HD, run_until
from tests.footage.clips import copy_packets

FPS, PIECE_FRAMES, PIECES, BUSY_EVERY = 25, 250, 360, 10
SAMPLE_SECONDS = 3


def quiet_hour(folder):
    """An empty street with sensor noise, and ten seconds of crowd in every hundred."""
    path, noise = folder / "quiet.mp4", np.random.default_rng(0)
    if path.exists():
        return path
    with open_footage(FULL_HD) as footage:
        street = background_of([footage.read(frame) for frame in range(1, 525, 25)])
        grainy = [np.clip(street + noise.normal(0, 2, street.shape), 0, 255) for _ in range(7)]
        pictures = {"empty": lambda n: grainy[n % 7].astype(np.uint8), "busy": footage.read}
        for name, picture in pictures.items():
            with VideoWriter(folder / f"{name}.mp4", footage.width, footage.height, FPS) as writer:
                for frame in range(1, PIECE_FRAMES + 1):
                    writer.write(picture(frame))
    with av.open(path, "w") as hour:
        for piece in range(PIECES):
            with av.open(
                folder / ("empty.mp4" if (piece + 9) % BUSY_EVERY else "busy.mp4")
            ) as part:
                source = part.streams.video[0]
                stream = hour.streams[0] if piece else hour.add_stream_from_template(source)
                for packet in filter(lambda packet: packet.size, part.demux(source)):
                    shift = round(piece * PIECE_FRAMES / FPS / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    hour.mux(packet)
    return path


def megabytes(process):
    """With its workers. Libraries that they share count once."""
    return sum(p.memory_full_info().pss for p in [process, *process.children(True)]) / 1e6


def report(what, started, samples):
    fifths = ", ".join(f"{max(part):.0f}" for part in np.array_split(samples, 5))
    minutes = (time.perf_counter() - started) / 60
    print(f"{what}: {minutes:.1f} minutes; most MB in each fifth {fifths} (target 1,500, level)")


def detect(folder):
    command = ["detect", quiet_hour(folder), "-o", folder / "out.txt", "--force"]
    started, samples = time.perf_counter(), []
    process = psutil.Popen([sys.executable, "-m", "crowdview", *command], stderr=subprocess.DEVNULL)
    while process.poll() is None:
        samples.append(megabytes(process))
        time.sleep(1)
    assert process.returncode == 0
    report("detect, a quiet hour", started, samples)


def watch_window(what, path, is_done):
    user, started, samples = new_user(), time.perf_counter(), []
    session = user.open(path, settings=usual_settings)
    while not (session.detection.stage and session.runs.shown):
        user.settle()
    session.playhead.play()  # It fills the cache of frames.
    run_until(lambda: session.playhead.frame > 200, beat=50)
    session.playhead.pause()
    while not is_done(session):
        pause = time.perf_counter() + 1
        run_until(lambda pause=pause: time.perf_counter() > pause, beat=50)
        samples.append(megabytes(psutil.Process()))
        assert session.detection.stage or session.runs.shown.finished
    report(what, started, samples)
    user.window.close_session()


def window(folder):
    watch_window("the window, a quiet hour", quiet_hour(folder), lambda s: s.runs.shown.finished)


def coarse(folder):
    def timeline_is_full(session):
        playhead = session.playhead
        samples = playhead.frame_count / playhead.fps / SAMPLE_SECONDS
        return session.runs.shown.analysed_count >= samples

    with open_footage(FULL_HD) as short:
        repeats = int(3600 * short.fps / short.frame_count) + 1
    crowded = copy_packets(FULL_HD, folder / "crowded.mp4", repeats)
    watch_window("the coarse pass of a crowded hour (target 5)", crowded, timeline_is_full)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CACHE", "CONFIG", "DATA"):
            os.environ[f"XDG_{kind}_HOME"] = str(Path(scratch, kind))
        for part in (coarse, detect, window):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                os.environ["XDG_CACHE_HOME"] = cache = str(Path(scratch, part.__name__))
                Path(cache, "crowdview", "scans.sqlite").mkdir(parents=True)
                part(Path(scratch))
