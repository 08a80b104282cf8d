"""What an operator has said of who is who: joins, splits, flags, added crossings and subjects.

None of it changes a run. It is applied at each count, and finds its people by where they stood,
since track numbers do not outlast a change of run or of cut-off.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import People
from crowdview.core.arrays import Ints
from crowdview.core.boxes import iou
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK

NOT_FOUND = -1
_SAME_PERSON, _APART = 0.5, 0.2
"""The IoU above which two boxes are on one person, and that under which they are not."""
_MOST_FRAMES_APART = 5
"""The ends of a broken track may stray for this many frames."""


class Anchor(msgspec.Struct, frozen=True):
    """A person, by their box on one frame."""

    frame: Annotated[int, msgspec.Meta(ge=1)]
    box: tuple[float, float, float, float]


class Split(Anchor, frozen=True, tag="split", tag_field="kind"):
    """From this frame on, the track is someone else."""


class Join(Anchor, frozen=True, tag="join", tag_field="kind"):
    """This person and the other are one, who stayed in the scene in between."""

    other: Anchor


class AddedCrossing(Anchor, frozen=True, tag="crossing", tag_field="kind"):
    """A crossing that no track shows. Its box only says where to look."""

    line: str
    forward: bool


class Subject(msgspec.Struct, frozen=True):
    """The tracks that an operator has confirmed as one person. It changes no count."""

    name: str
    appearances: list[Anchor]


def anchor_at(boxes: ScoredBoxes, row: int) -> Anchor:
    return Anchor(int(boxes.frame[row]), tuple(boxes.box[row].tolist()))


def rows_at(boxes: ScoredBoxes, anchors: Sequence[Anchor]) -> Ints:
    """The row of each anchor's person among boxes in any order, or `NOT_FOUND`."""
    result = np.full(len(anchors), NOT_FOUND)
    rows = np.flatnonzero(np.isin(boxes.frame, [anchor.frame for anchor in anchors]))
    rows = rows[np.argsort(boxes.frame[rows], kind="stable")]
    frames = boxes.frame[rows]
    for place, anchor in enumerate(anchors):
        there = rows[slice(*np.searchsorted(frames, [anchor.frame, anchor.frame + 1]))]
        overlap = iou(boxes.box[there], np.array(anchor.box))
        if overlap.max(initial=0) > _SAME_PERSON:
            result[place] = there[overlap.argmax()]
    return result


def person_of(people: People, anchor: Anchor) -> int | None:
    """The number of an anchor's person, if they count and have a track."""
    there = people.everyone.between(anchor.frame, anchor.frame)
    there = there.take(there.track != NO_TRACK)
    (row,) = rows_at(there, [anchor])
    return None if row == NOT_FOUND else int(there.track[row])


def seen_together(path: ScoredBoxes, others: ScoredBoxes) -> Ints:
    """The tracks among `others` that are seen in another place at the same time as `path`.

    They cannot be the same person. Boxes that only fill a hole prove nothing.
    """
    path = path.take(path.score > -np.inf).in_frame_order()
    others = others.take(np.isin(others.frame, path.frame) & (others.score > -np.inf))
    apart = iou(path.box[np.searchsorted(path.frame, others.frame)], others.box) < _APART
    tracks, frames = np.unique(others.track[apart], return_counts=True)
    return tracks[frames > _MOST_FRAMES_APART]


@dataclass(frozen=True)
class Corrections:
    """All that changes the counts of one footage."""

    edits: Sequence[Split | Join] = ()
    """In the order in which they were made."""
    flags: Sequence[Anchor] = ()
    """These people do not count. Flags apply after the edits."""
    crossings: Sequence[AddedCrossing] = ()

    @classmethod
    def of_records(cls, corrections: Mapping[int, Any], flags: Mapping[int, Any]) -> Self:
        """Read a project's records of the kinds `correction` and `flag`."""
        stored = [corrections[key] for key in sorted(corrections)]
        try:
            made = msgspec.convert(stored, list[Split | Join | AddedCrossing])
            flagged = msgspec.convert(list(flags.values()), list[Anchor])
        except msgspec.ValidationError as error:
            raise CrowdviewError(f"A correction in the project cannot be read: {error}.") from error
        edits = [each for each in made if not isinstance(each, AddedCrossing)]
        return cls(edits, flagged, [each for each in made if isinstance(each, AddedCrossing)])

    def __len__(self) -> int:
        return len(self.edits) + len(self.flags) + len(self.crossings)

    @property
    def caveat(self) -> str:
        """A sentence for a report. Empty if there are no corrections."""
        return f"Corrected by hand in {len(self)} place{'s' * (len(self) > 1)}." * bool(self)

    def applied_to(self, people: People) -> People:
        """Split, join and leave out people. A correction that finds nobody does nothing."""
        people = _edited(people, self.edits) if self.edits else people
        return _without(people, self.flags) if self.flags else people


def _edited(people: People, edits: Sequence[Split | Join]) -> People:
    paths, track, last = people.paths, people.paths.track.copy(), people.last_number
    changed: dict[int, Ints] = {}

    def rows_with(row: int) -> Ints:
        person = int(track[row])
        return changed[person] if person in changed else np.r_[people.rows_of(person)]

    def give(rows: Ints, person: int) -> None:
        track[rows], changed[person] = person, rows

    others = rows_at(paths, [each.other if isinstance(each, Join) else each for each in edits])
    for edit, row, other in zip(edits, rows_at(paths, edits), others, strict=True):
        if NOT_FOUND in (row, other):
            continue
        own = rows_with(row)
        if isinstance(edit, Split):
            later = paths.frame[own] >= edit.frame
            if not later.all():
                give(own[~later], int(track[row]))
                give(own[later], last := last + 1)
        elif track[row] != track[other]:
            theirs = rows_with(other)
            if not len(seen_together(paths.take(own), replace(paths, track=track).take(theirs))):
                give(np.append(own, theirs), int(min(track[row], track[other])))
    paths = replace(paths, track=track).take(np.lexsort((-paths.score, paths.frame, track)))
    # Where joined tracks share a frame, the better box stays.
    is_first = np.ones(len(paths), bool)
    is_first[1:] = (np.diff(paths.track) != 0) | (np.diff(paths.frame) != 0)
    return replace(people, paths=paths.take(is_first), last_number=last)


def _without(people: People, flags: Sequence[Anchor]) -> People:
    everyone, count = ScoredBoxes.concatenate([people.paths, people.loose]), len(people.paths)
    rows = rows_at(everyone, flags)
    rows = rows[rows != NOT_FOUND]
    wrong = np.isin(everyone.track, everyone.track[rows[rows < count]])
    wrong[rows] = True
    return replace(
        people,
        paths=people.paths.take(~wrong[:count]),
        loose=people.loose.take(~wrong[count:]),
        flagged=everyone.take(wrong).in_frame_order(),
    )
