"""From boxes to the people who count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdview.analytics.belief import believed
from crowdview.analytics.found import Found
from crowdview.analytics.geometry import clear_of, feet, inside, inside_any
from crowdview.analytics.places import Place, of_kind
from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import NO_TRACK

LONGEST_GAP = 3.0
"""Seconds out of sight after which someone has left, and returns as a newcomer."""
_SHORTEST_TRACK = 0.4
"""Seconds. A detector's shorter tracks are flickers."""
_WOBBLE, _LEAST_WOBBLE = 0.12, 3.0
"""How far feet seem to move while they stand: a share of the height, and pixels."""


@dataclass(frozen=True, eq=False)
class People:
    paths: Found
    """By person and then by frame. `track` numbers the people from 1, as they appear."""
    loose: Found
    """People who are not followed from frame to frame. They are present, but cross nothing."""
    times: Floats
    """Per frame of the footage: seconds from the first."""
    exact: bool
    """Whether the boxes are truth, so that even a single one is believed."""
    excluded: Sequence[Place] = ()
    """The areas whose people are left out."""

    @cached_property
    def everyone(self) -> Found:
        """In frame order."""
        return Found.concatenate([self.paths, self.loose]).in_frame_order()

    @cached_property
    def feet(self) -> Floats:
        return feet(self.paths.box)

    @cached_property
    def wobble(self) -> Floats:
        """Per row of `paths`: the distance from a line within which a side is not certain."""
        return np.maximum(_WOBBLE * self.paths.box[:, 3], _LEAST_WOBBLE)

    def outside(self, areas: Sequence[Place]) -> "People":
        """Without those in the areas, nor those who only wobble over an outline."""
        if not areas:
            return self
        person, within = self.paths.track, inside_any(self.feet, areas)
        clear = np.all([clear_of(self.feet, area.points, self.wobble) for area in areas], axis=0)
        kept = ~within & (np.isin(person, person[clear]) | ~np.isin(person, person[within]))
        paths = _by_arrival(_in_pieces(self.paths.take(kept), self.times))
        loose = self.loose.take(~inside_any(feet(self.loose.box), areas))
        return replace(self, paths=paths, loose=loose, excluded=areas)

    def rows_of(self, person: int) -> slice:
        return slice(*np.searchsorted(self.paths.track, [person, person + 1]))

    def present(self, zone: Place | None = None) -> Ints:
        """Per frame: how many are in the zone, or in the whole picture."""
        frames = self.everyone.frame
        if zone:
            frames = frames[inside(feet(self.everyone.box), zone.points)]
        return np.bincount(frames - 1, minlength=len(self.times))


def find_people(
    found: Found,
    times: Floats,
    cutoff: float,
    places: Sequence[Place] = (),
    *,
    is_detected: bool = False,
) -> People:
    """Boxes that all have one score are taken for truth, unless they are known to be detected."""
    exact = not is_detected and bool((found.score == found.score[:1]).all())
    found = found.take((found.frame >= 1) & (found.frame <= len(times)))
    tracked = found.track != NO_TRACK
    loose, paths = found.take(~tracked & (found.score >= cutoff)), found.take(tracked)
    paths = _in_pieces(paths.take(np.lexsort((paths.frame, paths.track))), times)
    if exact:
        paths = paths.take(paths.score >= cutoff)
    else:
        least_boxes = min(_SHORTEST_TRACK, times[-1]) / (frame_seconds(times) or 1)
        paths = believed(paths, cutoff, least_boxes)
    return People(_by_arrival(paths), loose, times, exact).outside(of_kind(places, "excluded"))


def _in_pieces(paths: Found, times: Floats) -> Found:
    """Tracks are cut at long gaps, and numbered from 0."""
    is_start = np.ones(len(paths), bool)
    is_start[1:] = (np.diff(paths.track) != 0) | long_gaps(paths.frame, times)
    return replace(paths, track=is_start.cumsum() - 1)


def _by_arrival(paths: Found) -> Found:
    _, starts, piece = np.unique(paths.track, return_index=True, return_inverse=True)
    number = paths.frame[starts].argsort(kind="stable").argsort()[piece] + 1
    return replace(paths, track=number).take(np.argsort(number, kind="stable"))


def long_gaps(frames: Ints, times: Floats) -> Flags:
    """Between each frame and the next: whether frames are missing for too long."""
    return (np.diff(frames) > 1) & (np.diff(times[frames - 1]) - frame_seconds(times) > LONGEST_GAP)


def frame_seconds(times: Floats) -> float:
    """How long a frame usually lasts."""
    return float(np.median(np.diff(times[:1000]))) if len(times) > 1 else 0.0
