"""From boxes to the people who count, and a map of where they were."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from crowdview.analytics.geometry import ScoredBoxes, clear_of, feet, inside, inside_any
from crowdview.analytics.places import Place
from crowdview.analytics.track_filter import filter_tracks
from crowdview.core.arrays import Flags, Floats, Image, Ints
from crowdview.core.table import NO_TRACK

LONGEST_OCCLUSION = 6.0
"""Seconds out of sight after which someone has left, and returns as a newcomer."""
_SHORTEST_TRACK = 0.4
"""Seconds. A detector's shorter tracks are flickers."""
_JITTER, _LEAST_JITTER = 0.12, 3.0
"""How far feet seem to move while they stand: a share of the height, and pixels."""
_CELLS_ACROSS, _BLUR_CELLS, _MOST_OPAQUE = 160, 2.0, 200


@dataclass(frozen=True, eq=False)
class People:
    """The people who count on one footage, after the cut-off and the excluded areas."""

    paths: ScoredBoxes
    """By person and then by frame. A person has their track's number. Where a track is cut in
    pieces, the later ones get new numbers."""
    loose: ScoredBoxes
    """People who are not followed from frame to frame. They are present, but cross nothing."""
    times: Floats
    """Per frame of the footage: seconds from the first."""
    exact: bool
    """Whether the boxes are truth, so that even a single one counts."""
    excluded: Sequence[Place] = ()
    """The areas whose people are left out."""
    flagged: ScoredBoxes = field(default_factory=ScoredBoxes.none)
    """In frame order: the boxes of those who are flagged as wrong, and count for nothing."""
    last_number: int = 0
    """The highest number that a track or a person has had."""

    @cached_property
    def everyone(self) -> ScoredBoxes:
        """The boxes of `paths` and `loose` together, in frame order."""
        return ScoredBoxes.concatenate([self.paths, self.loose]).in_frame_order()

    @cached_property
    def feet(self) -> Floats:
        return feet(self.paths.box)

    @cached_property
    def jitter(self) -> Floats:
        """Per row of `paths`: the distance from a line within which a side is not certain."""
        return np.maximum(_JITTER * self.paths.box[:, 3], _LEAST_JITTER)

    def outside(self, areas: Sequence[Place]) -> "People":
        """Leave out those in the areas, and those who only jitter over an outline."""
        if not areas:
            return self
        person, within = self.paths.track, inside_any(self.feet, areas)
        clear = np.all([clear_of(self.feet, area.points, self.jitter) for area in areas], axis=0)
        kept = ~within & (np.isin(person, person[clear]) | ~np.isin(person, person[within]))
        paths = self.paths.take(kept)
        # Only time spent in an area parts a person: any other long gap is an operator's join.
        away = long_gaps(paths.frame, self.times) & (np.diff(np.flatnonzero(kept)) > 1)
        paths, last = _numbered(paths, _pieces(paths, away), self.last_number)
        loose = self.loose.take(~inside_any(feet(self.loose.box), areas))
        return replace(self, paths=paths, loose=loose, excluded=areas, last_number=last)

    def rows_of(self, person: int) -> slice:
        return slice(*np.searchsorted(self.paths.track, [person, person + 1]))

    def path_of(self, person: int) -> ScoredBoxes:
        return self.paths.take(self.rows_of(person))

    def present(self, zone: Place | None = None) -> Ints:
        """Count, for each frame, the people in the zone or in the whole picture."""
        frames = self.everyone.frame
        if zone:
            frames = frames[inside(feet(self.everyone.box), zone.points)]
        return np.bincount(frames - 1, minlength=len(self.times))


def find_people(
    found: ScoredBoxes, times: Floats, cutoff: float, *, is_detected: bool = False
) -> People:
    """Turn boxes into people. `times` gives each frame's seconds from the first.

    Boxes that all have one score are taken for truth, unless `is_detected`.
    """
    exact = not is_detected and bool((found.score == found.score[:1]).all())
    found = found.take((found.frame >= 1) & (found.frame <= len(times)))
    tracked = found.track != NO_TRACK
    loose, paths = found.take(~tracked & (found.score >= cutoff)), found.take(tracked)
    paths = paths.take(np.lexsort((paths.frame, paths.track)))
    last, piece = int(paths.track.max(initial=0)), _pieces(paths, long_gaps(paths.frame, times))
    track_of_piece, paths = paths.track[first_rows(piece)], replace(paths, track=piece)
    if exact:
        paths = paths.take(paths.score >= cutoff)
    else:
        least_boxes = min(_SHORTEST_TRACK, times[-1]) / (frame_seconds(times) or 1)
        paths = filter_tracks(paths, cutoff, least_boxes)
    paths, last = _numbered(replace(paths, track=track_of_piece[paths.track]), paths.track, last)
    return People(paths, loose, times, exact, last_number=last)


def first_rows(track: Ints) -> Ints:
    """The row at which each run of equal numbers starts."""
    return np.flatnonzero(np.diff(track, prepend=track[:1] - 1))


def _pieces(paths: ScoredBoxes, cuts: Flags) -> Ints:
    """Cut tracks at the flagged steps between rows. Returns each row's piece, from 0."""
    is_start = np.ones(len(paths), bool)
    is_start[1:] = (np.diff(paths.track) != 0) | cuts
    return is_start.cumsum() - 1


def _numbered(paths: ScoredBoxes, piece: Ints, last: int) -> tuple[ScoredBoxes, int]:
    """Give a track's later pieces the numbers after `last`. Returns the new last number too."""
    starts = first_rows(piece)
    is_later = ~np.isin(starts, first_rows(paths.track))
    numbers = np.where(is_later, last + is_later.cumsum(), paths.track[starts])
    track = np.repeat(numbers, np.diff(starts, append=len(paths)))
    ordered = replace(paths, track=track).take(np.argsort(track, kind="stable"))
    return ordered, last + int(is_later.sum())


def long_gaps(frames: Ints, times: Floats, seconds: float = LONGEST_OCCLUSION) -> Flags:
    """Flag each step between `frames` that skips more than `seconds`."""
    return (np.diff(frames) > 1) & (np.diff(times[frames - 1]) - frame_seconds(times) > seconds)


def frame_seconds(times: Floats) -> float:
    """The usual length of a frame, in seconds."""
    return float(np.median(np.diff(times[:1000]))) if len(times) > 1 else 0.0


def heat_map(people: People, width: int, height: int) -> Image:
    """Map where people's feet were, as a small BGRA image to stretch over the frame."""
    cells = [max(1, round(_CELLS_ACROSS * side / max(width, height))) for side in (height, width)]
    x, y = feet(people.everyone.box).clip(0, (width, height)).T
    seen = np.histogram2d(y, x, cells, ((0, height), (0, width)))[0]
    # The root keeps paths visible beside a spot where someone stood for long.
    heat = np.sqrt(cv2.GaussianBlur(seen, (0, 0), _BLUR_CELLS).clip(min=0))
    heat /= heat.max() or 1
    colours = cv2.applyColorMap((70 + 185 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return np.dstack([colours, _MOST_OPAQUE * np.minimum(3 * heat, 1)]).astype(np.uint8)


class SearchedHeights(NamedTuple):
    """The sizes of people that a detector searched for, in pixels. By default no limit is known."""

    smallest: float = 0
    largest: float = math.inf

    @property
    def caveat(self) -> str:
        """A sentence on who was left out. Empty if nobody was."""
        limits = [f"under {self.smallest:.0f} px"] * (self.smallest > 0)
        limits += [f"over {self.largest:.0f} px"] * (self.largest < math.inf)
        return f"People {' or '.join(limits)} tall were not searched for." * bool(limits)

    def to_json(self) -> dict[str, int | None]:
        return {
            "min_height": round(self.smallest) or None,
            "max_height": round(self.largest) if self.largest < math.inf else None,
        }
