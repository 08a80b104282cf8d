"""AP on the six sequences: python -m tests.benchmarks.accuracy [baselines] [crowd] [hard]"""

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
from tests.benchmarks.peer import PUBLISHED, SEQUENCES, footage_path, truth_path

CROWD = {
    "defaults": Settings(),
    "no tracking": Settings(changed={"longest_gap": 0}),
    "no foreground": Settings(changed={"foreground_weight": 0}),
    "no part detectors": Settings(changed={"partial_extra": 5}),
    "no exchanges": Settings(changed={"person_cost": 3}),
    "no size prior": Settings(changed={"size_weight": 0}),
    "--exact": Settings(exact=True),
}


def detect(path, settings, step=1):
    with open_footage(path) as footage, DetectionRunner(footage, FramePipeline(settings)) as job:
        frames = range(1, footage.frame_count + 1, step)
        tables = [result.table() for result in job.results(frames)]
    return Labels(BoxTable.concatenate(tables), covered=np.array(frames))


def row(name, values, more=""):
    print(
        f"{name:24s}",
        *(f"{value:.3f}" for value in values),
        f"| {np.mean(values):.3f}",
        more,
        flush=True,
    )


def baselines(truths):
    """On the frames and heights that the peers were measured with."""
    for label, model in (("published", PUBLISHED), ("bundled", None)):
        for method in ("full-body", "paper"):
            scores = []
            for name, (_, _, step, smallest) in SEQUENCES.items():
                found = detect(footage_path(name), Settings(method, model, Heights(smallest)), step)
                scores.append(evaluate(truths[name], found).ap)
            row(f"{method}, {label}", scores)


def crowd(truths):
    scores, tracks, probabilities, hits = [], [], [], []
    for name, truth in truths.items():
        runs = [detect(footage_path(name), settings) for settings in CROWD.values()]
        scores.append([evaluate(truth, found).ap for found in runs])
        matches = match_labels(truth, runs[0])
        tracks.append(score_tracks(matches, truth.classes, 0.5))
        counted = matches.outcome != MatchOutcome.IGNORED
        probabilities += list(matches.detections.score[counted])
        hits += list(matches.outcome[counted] == MatchOutcome.HIT)
    table = np.transpose(scores)
    for name, values in zip(CROWD, table, strict=True):
        loss = table[0] - values
        without_one = (loss.sum() - loss) / (len(loss) - 1)
        row(
            name,
            values,
            f"loses {without_one.min():+.3f} to {without_one.max():+.3f}, one left out",
        )
    row("IDF1 of the defaults", [score.idf1 for score in tracks])
    row("HOTA of the defaults", [score.hota for score in tracks])
    bins = np.digitize(probabilities, [0.2, 0.4, 0.6, 0.8])
    for values, label in ((probabilities, "mean score"), (hits, "share of hits")):
        print(f"{label:24s}", *(f"{np.mean(np.array(values)[bins == b]):.2f}" for b in range(5)))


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
    labels = {name: read_labels(truth_path(name)).labels for name in SEQUENCES}
    print(*SEQUENCES, "| mean")
    for part in (baselines, crowd, hard):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(labels)
