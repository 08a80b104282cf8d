"""Line counts from the footage alone against those from truth, and how much pixelation covers.

    python -m tests.benchmarks.counting [SEED]

The lines are drawn at random through places where people walk, so none is tuned on.
"""

import sys

import numpy as np

from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import feet
from crowdview.analytics.people import find_people
from crowdview.analytics.places import Place
from crowdview.analytics.privacy import Pixelation
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.jobs.counting import count_labels
from crowdview.jobs.finding import find_boxes
from crowdview.jobs.settings import Settings
from tests.conftest import REAL_DATA

LINES = 20


def random_lines(truth, width, height, seed):
    """Through the middle half of where people walk, within 20 degrees of upright."""
    random = np.random.default_rng(seed)
    spots = feet(truth.boxes.box[truth.is_person() & ~truth.boxes.ignore])
    low, high = np.quantile(spots, [0.25, 0.75], axis=0)
    lines = []
    for number in range(LINES):
        spot, angle = random.uniform(low, high), np.radians(random.uniform(-20, 20))
        reach = np.array([np.sin(angle), np.cos(angle)]) * max(width, height)
        lines.append(Place("line", str(number), (tuple(spot - reach), tuple(spot + reach))))
    return lines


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


def sequences():
    for folder in sorted((REAL_DATA / "sequences").iterdir()):
        with open_footage(next(folder.glob("video.*"), folder)) as footage:
            truth = read_labels(next(folder.rglob("gt.txt")), footage=footage, role="truth").labels
            frames = range(1, footage.frame_count + 1)
            found = find_boxes(footage, frames, Settings(), lambda *_: None)
            yield folder.name, found, truth, footage.times(), footage.width, footage.height


def main(seed):
    print("Target: every count within 10% of truth, or within one person.")
    print(f"{'':16}{'within':>8}{'true':>7}{'ours':>7}{'heads covered':>15}{'picture':>9}")
    for name, found, truth, times, *size in sequences():
        true, ours = line_figures(found, truth, times, random_lines(truth, *size, seed))
        within = np.mean(np.abs(ours - true) <= np.maximum(1, 0.1 * true))
        heads, picture = coverage(found, truth, times, *size)
        print(f"{name:16}{within:8.0%}{true.sum():7}{ours.sum():7}{heads:15.1%}{picture:9.0%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
