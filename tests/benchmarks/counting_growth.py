"""Counting at a usual size, and at ten times the boxes, the tracks or the boxes a frame.

python -m tests.benchmarks.counting_growth
"""

import time

import numpy as np

from crowdview.analytics.clock import Clock
from crowdview.analytics.events import Rule, find_events
from crowdview.analytics.places import Place
from crowdview.analytics.reports import event_rows, interval_rows
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.pipeline.counting import count_labels

PLACES = [
    Place("line", "door", ((960, 1080), (960, 0))),
    Place("zone", "hall", ((500, 300), (1400, 300), (1400, 900), (500, 900))),
    Place("excluded", "desk", ((0, 0), (300, 0), (300, 300))),
]
RULES = [Rule("crosses", "door"), Rule("enters", "hall"), Rule("more", "hall", 3)]
SIZES = {
    "boxes": [(2000, 20, 200), (20_000, 20, 2000)],
    "tracks": [(2000, 20, 20), (20_000, 20, 20)],
    "boxes a frame": [(1000, 50, 100), (1000, 500, 100)],
}
"""Frames, boxes a frame, and frames a track."""


def walkers(frames, per_frame, length, *, scored):
    random = np.random.default_rng(0)
    count = frames // length * per_frame
    track, step = np.divmod(np.arange(count * length), length)
    start, way = random.uniform(0, (1900, 1000), (count, 2)), random.normal(0, 200, (count, 2))
    corner = start[track] + way[track] * step[:, None] / length
    boxes = np.column_stack([corner, np.tile([30, 80], (len(track), 1))])
    score = random.uniform(0.1, 1, count)[track] if scored else np.nan
    frame = track // per_frame * length + step + 1
    return Labels(BoxTable.build(frame, boxes, track=track + 1, score=score))


def seconds(size, scored):
    labels, times = walkers(*size, scored=scored), np.arange(size[0]) / 25
    start = time.process_time()
    counts = count_labels(labels, times, PLACES)
    event_rows(find_events(counts, RULES), (), (), Clock(), times)
    interval_rows(counts, Clock(), 60)
    return time.process_time() - start


if __name__ == "__main__":
    seconds((100, 20, 20), True)
    print("Seconds of processor time, without reading the file. Target: about ten times.")
    for what, sizes in SIZES.items():
        for kind, scored in (("truth", False), ("detections", True)):
            usual, tenfold = (seconds(size, scored) for size in sizes)
            print(f"{what:14} {kind:11} {usual:6.2f} {tenfold:6.2f} {tenfold / usual:5.1f} times")
