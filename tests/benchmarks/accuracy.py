"""AP on real sequences.

python -m tests.benchmarks.accuracy [baselines] [defaults] [dpm] [ablations] [hard]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.detectors.heights import Heights
from crowdview.evaluate import MatchOutcome, evaluate, match_labels
from crowdview.evaluate.tracking import score_tracks
from crowdview.footage import VideoWriter, open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from tests.benchmarks.peer import PUBLISHED, SEQUENCES, VARIED, footage_path, truth_path

ABLATIONS = {
    "no tracking": Settings(changed={"longest_gap": 0}),
    "no size prior": Settings(changed={"size_weight": 0}),
    "no foreground": Settings(changed={"foreground_weight": 0}),
    "--exact": Settings(exact=True),
}


def detect(path, settings, step=1):
    with open_footage(path) as footage, DetectionRunner(footage, FramePipeline(settings)) as job:
        frames = range(1, footage.frame_count + 1, step)
        tables = [result.table() for result in job.results(frames)]
    return Labels(BoxTable.concatenate(tables), covered=np.array(frames))


def row(name, values):
    """The six crowds and their mean, then any varied sequences and theirs."""
    groups = [group for group in (values[: len(SEQUENCES)], values[len(SEQUENCES) :]) if group]
    cells = [f"{value:.3f}" for group in groups for value in (*group, np.mean(group))]
    print(f"{name:24s}", *cells, flush=True)


def baselines(truths):
    """On the frames and heights that the peers were measured with."""
    for label, model in (("published", PUBLISHED), ("bundled", None)):
        for method in ("full-body", "paper"):
            scores = []
            for name, (_, _, step, smallest) in SEQUENCES.items():
                found = detect(footage_path(name), Settings(method, model, Heights(smallest)), step)
                scores.append(evaluate(truths[name], found).ap)
            row(f"{method}, {label}", scores)


def scored(label, truths, settings):
    runs = {name: detect(footage_path(name), settings) for name in truths}
    row(label, [evaluate(truths[name], run).ap for name, run in runs.items()])
    return {name: match_labels(truths[name], run) for name, run in runs.items()}


def track_rows(truths, matches):
    tracks = [score_tracks(matches[name], truths[name].classes, 0.5) for name in SEQUENCES]
    row("IDF1", [score.idf1 for score in tracks])
    row("HOTA", [score.hota for score in tracks])


def defaults(truths):
    matches = scored("defaults", truths, Settings())
    track_rows(truths, matches)
    for near in (0.5, 0.7, 0.9):
        outcomes = [m.outcome[abs(m.detections.score - near) < 0.1] for m in matches.values()]
        counted = [each[each != MatchOutcome.IGNORED] == MatchOutcome.HIT for each in outcomes]
        print(f"hits near {near}", *(f"{hits.sum()}/{len(hits)}" for hits in counted))


def dpm(truths):
    track_rows(truths, scored("--model dpm", truths, Settings(model="dpm")))


def ablations(truths):
    for label, settings in ABLATIONS.items():
        scored(label, truths, settings)


def moved(zoom=1.0, sway=0.0, speed=0.0):
    """The camera's zoom and shift at each frame."""
    return lambda frame: (zoom, sway * np.sin(speed * frame * np.array([1, 0.6])) * [1, 0.4])


HARD = {
    "as it is": (moved(), 1, 1),
    "drifting": (moved(sway=25, speed=0.02), 1, 1),
    "panning": (moved(sway=60, speed=0.15), 1, 1),
    "enlarged 1.9 times": (moved(zoom=1.875), 1, 1),
    "a quarter as bright": (moved(), 0.25, 1),
    "every third frame": (moved(), 1, 3),
}


def hard(truths, name="pets-s1l1"):
    for label, (camera, brightness, step) in HARD.items():
        boxes = truths[name].boxes
        shifts = np.array([camera(frame)[1] for frame in boxes.frame])
        zoom = camera(1)[0]
        box = boxes.box * zoom + np.pad(shifts, ((0, 0), (0, 2)))
        with tempfile.TemporaryDirectory() as folder, open_footage(footage_path(name)) as footage:
            path, size = (
                Path(folder, "hard.mp4"),
                (round(zoom * footage.width), round(zoom * footage.height)),
            )
            with VideoWriter(path, *size, footage.fps) as writer:
                for frame in range(1, footage.frame_count + 1):
                    transform = np.column_stack([zoom * np.eye(2), camera(frame)[1]])
                    image = cv2.warpAffine(footage.read(frame), transform, size)
                    writer.write(cv2.convertScaleAbs(image, alpha=brightness))
            found = detect(path, Settings(), step)
        middle = box[:, :2] + box[:, 2:] / 2
        gone = ((middle < 0) | (middle > size)).any(axis=1)
        truth = replace(truths[name], boxes=replace(boxes, box=box, ignore=boxes.ignore | gone))
        print(f"{name}, {label:22s} {evaluate(truth, found).ap:.3f}", flush=True)


if __name__ == "__main__":
    labels = {name: read_labels(truth_path(name)).labels for name in SEQUENCES | VARIED}
    print(*SEQUENCES, "mean", *VARIED, "mean")
    for part in (baselines, defaults, dpm, ablations, hard):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(labels)
