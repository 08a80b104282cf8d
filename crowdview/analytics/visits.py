"""Each stay of one person in a zone."""

from dataclasses import dataclass

import numpy as np

from crowdview.analytics.geometry import clear_of, inside
from crowdview.analytics.people import People, frame_seconds
from crowdview.analytics.places import Place

_SHORTEST_VISIT = 0.2
"""Seconds. A detected box that is inside for less has only wobbled over the edge."""


@dataclass(frozen=True)
class Visit:
    row: int
    """In `People.paths`: the first box inside."""
    first: int
    last: int
    seconds: float


def visits(people: People, zone: Place | None) -> list[Visit]:
    """A stay ends only once the feet are clear of the zone. None is the whole picture."""
    within, gone = np.ones(len(people.paths), bool), np.zeros(len(people.paths), bool)
    if zone:
        within = inside(people.feet, zone.points)
        gone = clear_of(people.feet, zone.points, people.wobble)
    rows = np.flatnonzero(within)
    if not len(rows):
        return []
    breaks = (np.diff(people.paths.track[rows]) != 0) | (np.diff(gone.cumsum()[rows]) != 0)
    starts, ends = rows[np.append(True, breaks)], rows[np.append(breaks, True)]
    first, last, times = people.paths.frame[starts], people.paths.frame[ends], people.times
    seconds = times[last - 1] - times[first - 1] + frame_seconds(times)
    kept = people.exact | (seconds >= min(_SHORTEST_VISIT, times[-1]))
    columns = (column[kept].tolist() for column in (starts, first, last, seconds))
    return sorted((Visit(*each) for each in zip(*columns, strict=True)), key=lambda v: v.first)
