"""From boxes to the people who count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdview.analytics.found import Found
from crowdview.analytics.geometry import feet, inside
from crowdview.analytics.places import Place, of_kind
from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.table import NO_TRACK

LONGEST_GAP = 3.0
"""Seconds out of sight after which someone has left, and returns as a newcomer."""
_SHORTEST_TRACK = 0.4
"""Seconds. A detector's shorter tracks are flickers."""
_SHADOW_OVERLAP = 0.5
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

    def rows_of(self, person: int) -> slice:
        return slice(*np.searchsorted(self.paths.track, [person, person + 1]))

    def present(self, zone: Place | None = None) -> Ints:
        """Per frame: how many are in the zone, or in the whole picture."""
        frames = self.everyone.frame
        if zone:
            frames = frames[inside(feet(self.everyone.box), zone.points)]
        return np.bincount(frames - 1, minlength=len(self.times))


def find_people(found: Found, times: Floats, cutoff: float, places: Sequence[Place] = ()) -> People:
    """A track is judged whole, by its median score, so a faint moment does not break it."""
    exact = bool((found.score == found.score[:1]).all())
    wanted = (found.frame >= 1) & (found.frame <= len(times))
    for area in of_kind(places, "excluded"):
        wanted &= ~inside(feet(found.box), area.points)
    tracked = found.track != NO_TRACK
    loose = found.take(wanted & ~tracked & (found.score >= cutoff))
    paths = found.take(wanted & tracked)
    paths = paths.take(np.lexsort((paths.frame, paths.track)))

    is_start = np.ones(len(paths), bool)
    is_start[1:] = (np.diff(paths.track) != 0) | long_gaps(paths.frame, times)
    starts, piece = np.flatnonzero(is_start), is_start.cumsum() - 1
    lengths = np.bincount(piece)
    typical = paths.score[np.lexsort((paths.score, piece))[starts + lengths // 2]]
    believed = typical >= cutoff
    if not exact:
        believed &= lengths * frame_seconds(times) >= min(_SHORTEST_TRACK, times[-1])

    by_arrival = np.flatnonzero(believed)[np.argsort(paths.frame[starts[believed]], kind="stable")]
    number = np.zeros(len(starts), np.int64)
    number[by_arrival] = np.arange(1, len(by_arrival) + 1)
    paths = replace(paths, track=number[piece]).take(believed[piece])
    paths = paths.take(np.argsort(paths.track, kind="stable"))
    return People(paths.take(~_shadows(paths, cutoff)), loose, times, exact)


def _shadows(paths: Found, cutoff: float) -> Flags:
    """The faint start or end of a track, where it only rides on someone who is plainly seen."""
    plain = paths.score >= cutoff
    result, before = np.zeros(len(paths), bool), np.append(0, plain.cumsum())
    starts, stops = np.searchsorted(paths.track, [paths.track, paths.track + 1])
    at_end = (before[1:] == before[starts]) | (before[:-1] == before[stops])
    ends, others = np.flatnonzero(at_end), paths.take(plain).in_frame_order()
    first, stop = np.searchsorted(others.frame, [paths.frame[ends], paths.frame[ends] + 1])
    for offset in range((stop - first).max(initial=0)):
        left = first + offset < stop
        overlap = iou(paths.box[ends[left]], others.box[first[left] + offset])
        result[ends[left]] |= overlap > _SHADOW_OVERLAP
    return result


def long_gaps(frames: Ints, times: Floats) -> Flags:
    """Between each frame and the next: whether frames are missing for too long."""
    return (np.diff(frames) > 1) & (np.diff(times[frames - 1]) - frame_seconds(times) > LONGEST_GAP)


def frame_seconds(times: Floats) -> float:
    """How long a frame usually lasts."""
    return float(np.median(np.diff(times[:1000]))) if len(times) > 1 else 0.0
