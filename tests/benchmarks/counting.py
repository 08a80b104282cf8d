"""Line counts from the footage alone against those from truth, and how much pixelation covers.

    python -m tests.benchmarks.counting [--seed N] [--detections FOLDER]

The lines are drawn at random through places where people walk. The folder holds a SEQUENCE.txt
from `crowdview detect` for any sequence, which saves detecting again.
"""

import argparse
from dataclasses import astuple
from pathlib import Path

import numpy as np

from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import ScoredBoxes, feet
from crowdview.analytics.people import find_people
from crowdview.analytics.places import Place
from crowdview.analytics.privacy import Pixelation
from crowdview.demo import cached_demo
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.counting import count_labels
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import find_boxes
from crowdview.pipeline.settings import Settings
from tests.benchmarks.peer import SEQUENCES, footage_path, truth_path

LINES = 100


def places_walked(truth):
    return feet(truth.boxes.box[truth.is_person() & ~truth.boxes.ignore])


def line_through(spot, degrees, reach):
    half = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))]) * reach
    return Place("line", str(spot), (tuple(spot - half), tuple(spot + half)))


def upright_lines(spots, size, random):
    """Right across the picture, through the middle half of where people walk."""
    low, high = np.quantile(spots, [0.25, 0.75], axis=0)
    return [
        line_through(random.uniform(low, high), random.uniform(-20, 20), size) for _ in range(LINES)
    ]


def short_lines(spots, size, random):
    """At any angle, so also along people's way, and ending within the picture."""
    return [
        line_through(spot, random.uniform(0, 180), random.uniform(0.15, 0.5) * size)
        for spot in random.normal(random.choice(spots, LINES), 5)
    ]


def line_figures(found, truth, times, lines):
    """Per line and direction: the count from truth, and that from the footage."""
    true = count_labels(truth, times, lines)
    ours = Counts.of(
        find_people(found, times, Settings().method.scores.cutoff), lines, true.analysed
    )
    return (
        np.array([(line.forward, line.backward) for line in counts.lines.values()]).ravel()
        for counts in (true, ours)
    )


def coverage(found, truth, times, width, height):
    """The share of labelled heads that are at least 90% covered, and of the picture."""
    noise = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    people, heads, picture = truth.boxes.take(truth.is_person()), [], []
    for frame in np.linspace(1, len(times), 30).astype(int).tolist():
        covered = (Pixelation(found, times)(frame, noise) != noise).any(axis=2)
        picture.append(covered.mean())
        for x, y, w, h in people.on_frame(frame).box:
            top, bottom, left, right = np.clip([y, y + h / 6, x + w / 4, x + w * 0.75], 0, None)
            head = covered[int(top) : int(bottom), int(left) : int(right)]
            heads += [head.mean() > 0.9] if head.size else []
    return np.mean(heads), np.mean(picture)


def sequences(detections):
    files = {name: (footage_path(name), truth_path(name)) for name in SEQUENCES}
    for name, (video, labels) in (files | {"demo": astuple(cached_demo())}).items():
        with open_footage(video) as footage:
            truth = read_labels(labels, footage=footage, role="truth").labels
            if detections and (saved := detections / f"{name}.txt").exists():
                found = ScoredBoxes.of(read_labels(saved, footage=footage).labels.boxes)
            else:
                frames = range(1, footage.frame_count + 1)
                found = find_boxes(footage, frames, FramePipeline(Settings()), lambda *_: None)
            yield name, found, truth, footage.times(), footage.width, footage.height


def main(seed, detections):
    print("Target: every count within 10% of truth, or within one person.")
    titles = ["upright within", "ours/true", "any way within", "ours/true", "heads covered"]
    print(f"{'':16}", *(f"{title:>15}" for title in [*titles, "picture"]))
    for name, found, truth, times, *size in sequences(detections):
        figures = []
        for draw in (upright_lines, short_lines):
            lines = draw(places_walked(truth), max(size), np.random.default_rng(seed))
            true, ours = line_figures(found, truth, times, lines)
            within = np.abs(ours - true) <= np.maximum(1, 0.1 * true)
            figures += [within.mean(), ours.sum() / true.sum()]
        figures += coverage(found, truth, times, *size)
        print(f"{name:16}", *(f"{figure:15.1%}" for figure in figures), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--detections", type=Path)
    main(**vars(parser.parse_args()))
