"""Opening an hour of 1080p, seeking and stepping; and exactness on the real sequences."""

import random
import tempfile
import time
import zlib
from pathlib import Path

import av
import numpy as np

from crowdview.footage import open_footage
from crowdview.footage.cache import FrameCache
from tests.conftest import REAL_DATA
from tests.footage.clips import copy_packets

SEQUENCES = REAL_DATA / "sequences"
FULL_HD = SEQUENCES / "mot17-09/video.mp4"


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return 1000 * (time.perf_counter() - start)


def report(what, times, target=None):
    print(
        f"{what:<34} median {np.median(times):6.1f} ms, 95% under {np.quantile(times, 0.95):6.1f},"
        f" worst {max(times):6.1f}" + (f"   target {target} ms" if target else "")
    )


def open_an_hour(end):
    with open_footage(FULL_HD) as short:
        repeats = int(3600 * short.fps / short.frame_count) + 1
    with tempfile.TemporaryDirectory() as folder:
        path = copy_packets(FULL_HD, Path(folder, f"hour.{end}"), repeats)
        start = time.perf_counter()
        with open_footage(path) as footage:
            footage.read(1)
            shown = time.perf_counter() - start
            count = footage.frame_count
            indexed = time.perf_counter() - start
            print(
                f"an hour as {end} ({path.stat().st_size / 1e9:.1f} GB, in the page cache): "
                f"first frame {shown:.2f} s (target 2 s), {count} frames indexed {indexed:.2f} s"
            )
            frames = random.Random(0).sample(range(1, count + 1), 10)
            report("  random seek", [milliseconds(footage.read, frame) for frame in frames])


def step(cache, frames):
    """At the rate of a key that is held down."""
    times = []
    for frame in frames:
        times.append(milliseconds(cache.read, frame))
        time.sleep(max(1 / 30 - times[-1] / 1000, 0))
    cache.wait()
    return times


def move_about():
    with open_footage(FULL_HD) as footage:
        frames = random.Random(0).sample(range(1, footage.frame_count + 1), 40)
        seeks = [milliseconds(FrameCache(footage).read, frame) for frame in frames]
        report("mot17-09 random seek", seeks, 150)
        cache = FrameCache(footage)
        cache.read(2)
        report("mot17-09 step forward", step(cache, range(3, 150)), 16)
        cache.read(490)
        report("mot17-09 step back", step(cache, range(489, 340, -1)), 16)


def check_exactness(folder):
    video = next(folder.glob("video.*"), None)
    with open_footage(video or folder) as footage:
        frames = range(1, footage.frame_count + 1)
        played = [zlib.crc32(footage.read(frame)) for frame in frames]
        visited = random.Random(0).sample(frames, 60)
        wrong = sum(zlib.crc32(footage.read(frame)) != played[frame - 1] for frame in visited)
    print(f"{folder.name}: {wrong} of {len(visited)} seeks differ from playing (target 0)")
    if video:
        with av.open(video) as container:
            plain = [zlib.crc32(f.to_ndarray(format="bgr24").tobytes()) for f in container.decode()]
        print(f"  its {len(played)} frames equal plain decoding: {plain == played}")


if __name__ == "__main__":
    move_about()
    for container_name in ("mp4", "mkv", "ts"):
        open_an_hour(container_name)
    for sequence in sorted(SEQUENCES.iterdir()):
        check_exactness(sequence)
