"""Who crosses a line, and which way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crowdview.analytics.geometry import along_and_across, inside_any
from crowdview.analytics.people import People
from crowdview.analytics.places import Place
from crowdview.core.arrays import Flags, Floats

_LEAST_SHARE_BEYOND = 1 / 3


@dataclass(frozen=True)
class Crossing:
    row: int
    """In `People.paths`: the first box beyond the line."""
    frame: int
    forward: bool
    """From the left to the right of someone who looks along the line from its first point."""


def crossings(people: People, line: Place) -> list[Crossing]:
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
        for place, forward in _of_one(along[rows], across[rows], people.wobble[rows], is_on_line):
            result.append(Crossing(int(rows[place]), int(frames[rows[place]]), forward))
    return sorted(result, key=lambda crossing: crossing.frame)


def _of_one(
    along: Floats, across: Floats, wobble: Floats, is_on_line: Callable[[Floats], Flags]
) -> Iterator[tuple[int, bool]]:
    """Steps over the line are added up between moments when the feet are clear of it."""
    right = across > 0
    steps = np.flatnonzero(np.diff(right)) + 1
    share = across[steps - 1] / (across[steps - 1] - across[steps])
    where = along[steps - 1] + share * (along[steps] - along[steps - 1])
    steps = steps[is_on_line(where)]
    clear = np.flatnonzero(np.abs(across) > wobble)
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
