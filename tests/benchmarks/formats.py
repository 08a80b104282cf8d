"""How long labels take to load: python -m tests.benchmarks.formats"""

import tempfile
import time
from pathlib import Path

import numpy as np

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.formats import read_labels, write_labels

ROWS = 1_000_000
TARGET_SECONDS = 2


def crowd(rows):
    index = np.arange(rows)
    box = np.random.default_rng(0).uniform(10, 900, (rows, 4)).round(2)
    return Labels(BoxTable.build(index // 50 + 1, box, track=index % 50), size=(1920, 1080))


def best_seconds(work):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "labels")
        write_labels(crowd(ROWS), path, "mot")
        ours = best_seconds(lambda: read_labels(path))
        bare = best_seconds(lambda: np.loadtxt(path, delimiter=","))
        print(f"MOT, {ROWS:,} rows: {ours:.2f} s (target {TARGET_SECONDS} s)")
        print(f"  {ours / bare:.1f} times a bare numpy.loadtxt")
        for name in ("cvml", "cvat", "coco", "odgt"):
            write_labels(crowd(ROWS // 20), path, name, replace=True)
            print(f"{name}, {ROWS // 20:,} boxes: {best_seconds(lambda: read_labels(path)):.2f} s")


if __name__ == "__main__":
    main()
