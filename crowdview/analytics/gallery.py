"""A gallery: one row for each person, with their best view and their pooled appearance.

A query is only an array of embeddings, so it can be ranked against any footage's gallery.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from crowdview.analytics.colours import Garment, colour_shares
from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import ScoredBoxes, feet
from crowdview.analytics.people import first_rows
from crowdview.analytics.places import Place, of_kind
from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.table import Columns
from crowdview.tracking.appearance import Appearance, pooled, similarity

MOST_SAMPLES = 20
DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
"""On the picture."""
_LEAST_WALK, _LEAST_SHARE_OF_WALK = 0.5, 0.45
"""To have gone in a direction: in the person's heights, and as a share of their displacement."""
_WAYS = {"forward": True, "backward": False}
_WEARS = 0.25
"""The share of a colour from which someone may be wearing it. It is low so that none is missed."""
_LEAST_SEEN = 0.05
"""The visibility of a garment under which its colour is unknown."""


def sample_rows(paths: ScoredBoxes) -> Ints:
    """Choose up to `MOST_SAMPLES` rows along each track. `paths` are by track and then by frame.

    A track is sampled at the multiples of a power of two. So tracks share their frames, and one
    that grows keeps half of its samples. Boxes that only fill a hole are left out.
    """
    person = np.diff(paths.track, prepend=paths.track[:1]).astype(bool).cumsum()
    seen = paths.score > -np.inf
    rows, done, stride = np.flatnonzero(seen), [person[:0]], 1
    while len(rows):
        is_few = (np.bincount(person[rows]) <= MOST_SAMPLES)[person[rows]]
        done.append(rows[is_few])
        rows, stride = rows[~is_few], 2 * stride
        # A track's first row is off the grid, and usually a poor view.
        same_person = np.diff(person[rows], prepend=-1) == 0
        on_grid = paths.frame[rows] % stride == 0
        rows = rows[on_grid | (same_person & (np.diff(paths.frame[rows] // stride, prepend=0) > 0))]
    return np.sort(np.concatenate(done))


@dataclass(frozen=True, eq=False)
class Gallery(Columns):
    """One row for each person, in the order of their numbers."""

    track: Ints
    first: Ints
    last: Ints
    frame: Ints
    """That of their best view."""
    box: Boxes
    walk: Floats
    """Shape (n, 2): from their first position to their last, in their own heights."""
    embedding: Floats
    colours: Floats
    visibility: Floats
    """These three are as in `Appearance`, and zero for someone who is not described yet."""

    @classmethod
    def of(cls, paths: ScoredBoxes, rows: Ints, appearance: Appearance) -> Self:
        """Pool the `appearance` of some `rows` of `paths`, which are by track and then by frame."""
        starts = first_rows(paths.track)
        ends = np.append(starts, len(paths))[1:] - 1
        best, person = (starts + ends) // 2, np.searchsorted(starts, rows, "right") - 1
        sure = paths.score[rows].clip(0.1, 1)
        quality = appearance.visibility.mean(axis=1) * sure * np.sqrt(paths.box[rows, 3])
        order = np.lexsort((-quality, person))
        chosen = order[first_rows(person[order])]
        best[person[chosen]] = rows[chosen]
        looks = pooled(appearance, person)
        looks = Appearance.concatenate([looks, Appearance.unseen(len(starts) - len(looks))])
        walk = (feet(paths.box[ends]) - feet(paths.box[starts])) / paths.box[best, 3:].clip(min=1)
        spans = paths.frame[starts], paths.frame[ends]
        view = paths.frame[best], paths.box[best]
        return cls(paths.track[starts], *spans, *view, walk, **looks.columns())

    @classmethod
    def none(cls) -> Self:
        return cls.of(ScoredBoxes.none(), np.zeros(0, np.int64), Appearance.unseen())

    def rows_of(self, tracks: Sequence[int] | Ints) -> Ints:
        """The rows of those of these people who are in the gallery."""
        return np.flatnonzero(np.isin(self.track, tracks))

    @property
    def described(self) -> Flags:
        return np.asarray(self.visibility.any(axis=1))

    def likeness(self, query: Floats) -> Floats:
        """Each person's similarity to the closest of some embeddings, from -1 to 1."""
        return np.asarray(similarity(self.embedding, query).max(axis=1, initial=-1))

    def wearing(self, clothes: Sequence[tuple[Garment | None, str]]) -> Floats:
        """How well each person fits all of some garments and colours, from 0 to 1.

        It is 0 for those who plainly do not. A garment of None is either one.
        """
        fit = np.ones(len(self))
        for garment, colour in clothes:
            shares = colour_shares(self.colours, colour) * (self.visibility[:, 1:] > _LEAST_SEEN)
            share = shares.max(axis=1) if garment is None else shares[:, garment]
            fit *= np.where(share >= _WEARS, share, 0)
        return fit

    def going(self, direction: str) -> Flags:
        """Who ended up well on their way in one of the `DIRECTIONS`."""
        least = np.maximum(_LEAST_WALK, _LEAST_SHARE_OF_WALK * np.hypot(*self.walk.T))
        return np.asarray(self.walk @ DIRECTIONS[direction] >= least)


@dataclass(frozen=True)
class Whereabouts:
    """Who has been in which zone, and across which line, by the names of `place_choices`."""

    people_at: dict[str, set[int]] = field(default_factory=dict)
    places: Sequence[str] = ()
    """The names of the zones and lines themselves."""

    @classmethod
    def of(cls, counts: Counts) -> Self:
        track = counts.people.paths.track
        at = {name: {int(track[v.row]) for v in zone.visits} for name, zone in counts.zones.items()}
        for name, line in counts.lines.items():
            at[name] = {each.person for each in line.crossings}
            for way, forward in _WAYS.items():
                at[f"{name} {way}"] = {c.person for c in line.crossings if c.forward == forward}
        return cls(at, [*counts.zones, *counts.lines])

    def of_person(self, person: int) -> list[str]:
        """Their zones, and their lines with the direction."""
        names = []
        for name in self.places:
            ways = [way for way in _WAYS if person in self.people_at.get(f"{name} {way}", ())]
            if person in self.people_at[name]:
                names.append(" ".join([name, *(ways if len(ways) < 2 else ["both ways"])]))
        return names


def place_choices(places: Sequence[Place]) -> list[str]:
    """The zones, and each line as crossed either way, forward and backward."""
    ways = ["", *(f" {way}" for way in _WAYS)]
    lines = [line.name + way for line in of_kind(places, "line") for way in ways]
    return [zone.name for zone in of_kind(places, "zone")] + lines


@dataclass(frozen=True)
class GalleryFilter:
    """Whom to list. An empty field lets everyone pass."""

    first: int | None = None
    last: int | None = None
    """They are in view at some time between these frames."""
    place: str = ""
    direction: str = ""
    top: str = ""
    trousers: str = ""

    def passes(self, gallery: Gallery, whereabouts: Whereabouts) -> Flags:
        clothes = zip(Garment, (self.top, self.trousers), strict=True)
        result = gallery.wearing([(garment, colour) for garment, colour in clothes if colour]) > 0
        result &= (gallery.last >= (self.first or 0)) & (gallery.first <= (self.last or np.inf))
        if self.place:
            result &= np.isin(gallery.track, list(whereabouts.people_at.get(self.place, ())))
        if self.direction:
            result &= gallery.going(self.direction)
        return result
