"""The audit's processor time at ten times the boxes, the tracks, or the boxes a frame.

python -m tests.benchmarks.audit_growth
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.audit.background import BackgroundCheck
from crowdview.audit.ranking import audit
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.footage import VideoWriter, open_footage

SIZE = 960, 540
CASES = {
    "boxes": [(100, 20, 50), (1000, 20, 50)],
    "tracks": [(500, 20, 100), (500, 20, 10)],
    "boxes a frame, 5 frames": [(5, 50, 5), (5, 500, 5), (5, 5000, 5)],
    "boxes a frame, 50 frames": [(50, 50, 25), (50, 500, 25)],
}
"""Frames, boxes a frame, and frames a track."""


def crowd(frames, per_frame, life, rng):
    """People who walk straight. In a larger crowd they are smaller, so it is no denser."""
    frame, place = np.divmod(np.arange(frames * per_frame), per_frame)
    track = frame // life * per_frame + place
    height = SIZE[1] * 1.2 / np.sqrt(per_frame)
    start = rng.uniform(0, np.subtract(SIZE, height), (track.max() + 1, 2))
    velocity = rng.normal(0, height / 100, start.shape)
    corner = start[track] + velocity[track] * (frame % life)[:, None]
    boxes = np.c_[corner, np.tile([0.4 * height, height], (len(track), 1))]
    return BoxTable.build(frame + 1, boxes, track=track + 1)


def scene(frames, per_frame, life, is_tracked):
    """A fifth of the people have no label, and another fifth no detection."""
    rng = np.random.default_rng(0)
    people = crowd(frames, per_frame, life, rng)
    noise = rng.normal(0, 0.02, people.box.shape) * people.box[:, 3:]
    found = replace(people, box=people.box + noise, score=rng.uniform(0.3, 1, len(people)))
    if not is_tracked:
        found = replace(found, track=np.full(len(found), NO_TRACK))
    return Labels(people.take(people.track % 5 != 0)), Labels(found.take(people.track % 5 != 1))


def seconds(folder, frames, per_frame, life, is_tracked):
    if not (path := folder / f"{frames}.mp4").exists():
        with VideoWriter(path, *SIZE, 25) as writer:
            for _ in range(frames):
                writer.write(np.full((*SIZE[::-1], 3), 128, np.uint8))
    truth, found = scene(frames, per_frame, life, is_tracked)
    with open_footage(path) as footage:
        start = time.process_time()
        audit(truth, [found], BackgroundCheck(footage))
        return time.process_time() - start


def main(folder):
    seconds(folder, 5, 50, 5, False)  # Loads the kernels.
    for name, sizes in CASES.items():
        for is_tracked in (True, False):
            times = np.array([seconds(folder, *size, is_tracked) for size in sizes])
            print(
                f"{name}, detections {'with' if is_tracked else 'without'} tracks: "
                f"{times.round(2)} s, {(times[1:] / times[:-1]).round(1)} times",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
