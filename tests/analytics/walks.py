"""People who walk where a test wants them."""

import numpy as np

from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import find_people
from crowdview.analytics.places import Place

DOOR = Place("line", "door", ((100, 300), (100, 0)))
"""Drawn upwards, so forward is to the right."""
HALL = Place("zone", "hall", ((200, 100), (300, 100), (300, 300), (200, 300)))
TIMES = np.arange(1000) / 25


def walk(xs, y=200, track=1, first=1, score=np.inf, height=100):
    """Feet at these places, a frame each. NaN leaves a frame out."""
    x, y, score = np.broadcast_arrays(np.array(xs, float), y, np.array(score, float))
    boxes = np.column_stack(np.broadcast_arrays(x - 20, y - height, 40, height))
    found = ScoredBoxes(first + np.arange(len(x)), boxes, score, np.full(len(x), track))
    return found.take(~np.isnan(x))


def count(*walks, places=(DOOR, HALL), analysed=None, corrections=None):
    people = find_people(ScoredBoxes.concatenate(walks), TIMES, 0.5)
    analysed = np.ones(len(TIMES), bool) if analysed is None else analysed
    return Counts.of(people, places, analysed, corrections=corrections)
