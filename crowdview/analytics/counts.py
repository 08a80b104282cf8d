"""Count the crossings of lines, and the visits to zones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from crowdview.analytics.corrections import AddedCrossing, Corrections
from crowdview.analytics.geometry import along_and_across, clear_of, inside, inside_any
from crowdview.analytics.people import People, SearchedHeights, frame_seconds
from crowdview.analytics.places import Place, of_kind
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.table import NO_TRACK

_LEAST_SHARE_BEYOND = 1 / 3
_SHORTEST_VISIT = 0.2
"""Seconds. A detected box that is inside for less has only wobbled over the edge."""


@dataclass(frozen=True, eq=False)
class Crossing:
    """One person's crossing of a line."""

    person: int
    """`NO_TRACK` for a crossing that an operator has added."""
    frame: int
    box: Boxes
    """Their first beyond the line."""
    forward: bool
    """From the left to the right of someone who looks along the line from its first point."""


def crossings(people: People, line: Place, added: Sequence[AddedCrossing] = ()) -> list[Crossing]:
    """Find every crossing of a line, in frame order. Jitter over the line counts once."""
    along, across = along_and_across(people.feet, *line.points)
    person, frames = people.paths.track, people.paths.frame
    off_line = np.flatnonzero(across)
    turns = np.diff(across[off_line] > 0) & (np.diff(person[off_line]) == 0)
    start, end = np.array(line.points)

    def is_on_line(where: Floats) -> Flags:
        excluded = inside_any(start + where[:, None] * (end - start), people.excluded)
        return (where >= 0) & (where <= 1) & ~excluded

    result = []
    for number in np.unique(person[off_line[1:][turns]]).tolist():
        own = people.rows_of(number)
        rows = own.start + np.flatnonzero(across[own])
        for place, forward in _person_crossings(
            along[rows], across[rows], people.jitter[rows], is_on_line
        ):
            row = rows[place]
            result.append(Crossing(number, int(frames[row]), people.paths.box[row], forward))
    result += [
        Crossing(NO_TRACK, each.frame, np.array(each.box), each.forward)
        for each in added
        if each.line == line.name and each.frame <= len(people.times)
    ]
    return sorted(result, key=lambda crossing: crossing.frame)


def _person_crossings(
    along: Floats, across: Floats, jitter: Floats, is_on_line: Callable[[Floats], Flags]
) -> Iterator[tuple[int, bool]]:
    """Steps over the line are added up between moments when the feet are clear of it."""
    right = across > 0
    steps = np.flatnonzero(np.diff(right)) + 1
    share = across[steps - 1] / (across[steps - 1] - across[steps])
    where = along[steps - 1] + share * (along[steps] - along[steps - 1])
    steps = steps[is_on_line(where)]
    clear = np.flatnonzero(np.abs(across) > jitter)
    spells = np.searchsorted(clear, steps)
    has_crossed = False
    for start, stop in pairwise([*np.unique(spells, return_index=True)[1].tolist(), len(steps)]):
        own = steps[start:stop]
        net = int(np.where(right[own], 1, -1).sum())
        if len(own) > 1 and spells[start] == len(clear):
            # They were last seen hovering on the line, so their last side is mere chance.
            beyond = np.mean(right[own[0] :] == right[own[0]])
            if has_crossed or not len(clear):
                net = 0
            elif beyond >= _LEAST_SHARE_BEYOND:
                net = 1 if right[own[0]] else -1
        if net:
            has_crossed = True
            yield int(own[right[own] == (net > 0)][0]), net > 0


@dataclass(frozen=True)
class Visit:
    """One person's stay in a zone, from frame `first` to `last`."""

    row: int
    """In `People.paths`: the first box inside."""
    first: int
    last: int
    seconds: float


def visits(people: People, zone: Place | None) -> list[Visit]:
    """Find every stay in a zone, or in the whole picture for None, in order of arrival.

    A stay ends only once the feet are clear of the zone.
    """
    within, gone = np.ones(len(people.paths), bool), np.zeros(len(people.paths), bool)
    if zone:
        within = inside(people.feet, zone.points)
        gone = clear_of(people.feet, zone.points, people.jitter)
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


@dataclass(frozen=True, eq=False)
class LineCount:
    line: Place
    crossings: list[Crossing]

    @property
    def forward_way(self) -> str:
        """The forward direction on the picture, roughly, in words."""
        dx, dy = np.subtract(self.line.points[1], self.line.points[0])
        if abs(dy) >= abs(dx):
            return "to the right" if dy < 0 else "to the left"
        return "down" if dx > 0 else "up"

    @property
    def forward(self) -> int:
        return sum(crossing.forward for crossing in self.crossings)

    @property
    def backward(self) -> int:
        return len(self.crossings) - self.forward


@dataclass(frozen=True, eq=False)
class ZoneCount:
    present: Ints
    """Per frame."""
    visits: list[Visit]

    @property
    def peak(self) -> int:
        return int(self.present.max())

    @property
    def mean_stay(self) -> float:
        return float(np.mean([visit.seconds for visit in self.visits] or [0]))

    @property
    def longest_stay(self) -> float:
        return max((visit.seconds for visit in self.visits), default=0.0)


@dataclass(frozen=True, eq=False)
class Counts:
    """Everything that is counted on one footage, with lines and zones by name."""

    people: People
    analysed: Flags
    """Per frame."""
    picture: ZoneCount
    """The whole picture, as a zone."""
    lines: dict[str, LineCount]
    zones: dict[str, ZoneCount]
    searched: SearchedHeights
    corrections: Corrections

    @classmethod
    def of(
        cls,
        people: People,
        places: Sequence[Place],
        analysed: Flags,
        searched: SearchedHeights | None = None,
        corrections: Corrections | None = None,
    ) -> Self:
        """Count people as `find_people` gives them, after corrections and excluded areas."""
        corrections = corrections or Corrections()
        people = corrections.applied_to(people).outside(of_kind(places, "excluded"))

        def zone_count(zone: Place | None) -> ZoneCount:
            return ZoneCount(people.present(zone), visits(people, zone))

        lines = {
            line.name: LineCount(line, crossings(people, line, corrections.crossings))
            for line in of_kind(places, "line")
        }
        zones = {zone.name: zone_count(zone) for zone in of_kind(places, "zone")}
        searched = searched or SearchedHeights()
        return cls(people, analysed, zone_count(None), lines, zones, searched, corrections)

    def to_json(self) -> dict[str, Any]:
        return {
            "frames": len(self.analysed),
            "frames_analysed": int(self.analysed.sum()),
            **self.searched.to_json(),
            "corrections": len(self.corrections),
            "lines": {
                name: {"forward": line.forward, "backward": line.backward}
                for name, line in self.lines.items()
            },
            "zones": {
                name: {
                    "peak": zone.peak,
                    "visits": len(zone.visits),
                    "mean_stay_seconds": round(zone.mean_stay, 2),
                    "longest_stay_seconds": round(zone.longest_stay, 2),
                }
                for name, zone in self.zones.items()
            },
        }
