"""Small labels by hand, and random crowds."""

import numpy as np

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable

ELSEWHERE = (1000, 0, 40, 100)


def at(x):
    return (x, 0, 40, 100)


def labels(*boxes, frame=1, covered=None, classes=("person",), **columns):
    return Labels(
        BoxTable.build(frame, boxes, **columns),
        classes,
        frozenset({"person", "pedestrian"}),
        covered=None if covered is None else np.array(covered, np.int64),
    )


def random_crowd(seed, frames=5, people=12, detections=25):
    """Coarse boxes and scores, so that equal IoUs, IoUs on a threshold and ties are common."""
    random = np.random.default_rng(seed)

    def table(count, **columns):
        sizes = random.choice([16, 32, 48, 96, 112], (count, 1)) + random.choice(
            [0, 16], (count, 2)
        )
        box = np.hstack([random.integers(0, 5, (count, 2)) * 8, sizes])
        return BoxTable.build(random.integers(1, frames + 1, count), box, **columns)

    count = frames * people
    ignore = random.random(count) < 0.2
    region = ignore & (random.random(count) < 0.3)
    truth = table(count, ignore=ignore, region=region, visibility=random.random(count) ** 0.3)
    count = frames * detections
    return Labels(truth), Labels(table(count, score=random.integers(-2, 8, count) / 4))


def walking_crowd(people, detections_each=2, per_frame=50, seed=0):
    """A busy scene of any size, with hits, near misses and false alarms."""
    random = np.random.default_rng(seed)
    height = random.uniform(30, 200, people)
    box = np.column_stack([random.uniform(0, (1800, 900), (people, 2)), 0.4 * height, height])
    frame = np.arange(people) // per_frame + 1
    rows = np.repeat(np.arange(people), detections_each)
    shift = random.normal(0, 1, (len(rows), 4)) * random.uniform(0, 0.2, (len(rows), 1))
    found = box[rows] + shift.clip(-0.5, 0.5) * box[rows][:, [2, 3, 2, 3]]
    score = random.normal(0, 0.2, len(rows)) - np.abs(shift).sum(axis=1)
    crowd = random.random(people) < 0.02
    truth = BoxTable.build(frame, box, ignore=crowd, region=crowd)
    return Labels(truth), Labels(BoxTable.build(frame[rows], found, score=score))
