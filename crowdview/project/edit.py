"""The record of one change to the truth, which can be inverted: rows and state."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.table import NO_TRACK, BoxTable, differs
from crowdview.project.packing import frames_from_json, frames_to_json

NO_ROWS = BoxTable.build()


@dataclass(frozen=True, eq=False)
class RowDiff:
    """Rows removed from a table and rows added. A changed box is in both, under one id."""

    removed: BoxTable = NO_ROWS
    added: BoxTable = NO_ROWS

    @classmethod
    def between(cls, old: BoxTable, new: BoxTable) -> "RowDiff":
        """The diff from `old` to `new`, which leaves out the rows that are the same in both."""
        _, before, after = np.intersect1d(old.id, new.id, assume_unique=True, return_indices=True)
        same = np.ones(len(before), bool)
        for name, column in old.columns().items():
            same &= ~differs(column[before], getattr(new, name)[after])
        return cls(_without(old, before[same]), _without(new, after[same]))

    def __bool__(self) -> bool:
        return bool(len(self.removed) or len(self.added))

    @property
    def frames(self) -> Ints:
        return np.union1d(self.removed.frame, self.added.frame)

    def inverse(self) -> "RowDiff":
        return RowDiff(self.added, self.removed)

    def then(self, later: "RowDiff") -> "RowDiff":
        """This diff followed by a later one, as one."""
        first_touched = later.removed.take(~np.isin(later.removed.id, self.added.id))
        still_there = self.added.take(~np.isin(self.added.id, later.removed.id))
        return RowDiff.between(
            BoxTable.concatenate([self.removed, first_touched]),
            BoxTable.concatenate([still_there, later.added]),
        )


def _without(table: BoxTable, rows: Ints) -> BoxTable:
    return table.take(np.delete(np.arange(len(table)), rows)).in_frame_order()


@dataclass(frozen=True, eq=False)
class TruthState:
    """What an edit can change besides rows."""

    classes: tuple[str, ...]
    person_classes: frozenset[str]
    checked: Ints | None
    """The sorted frames that count as labelled even if empty. None means all of them."""
    locked: frozenset[int] = frozenset()
    """As `owners` names them, like `hidden`."""
    hidden: frozenset[int] = frozenset()

    def to_json(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "person_classes": sorted(self.person_classes),
            "checked": frames_to_json(self.checked),
            "locked": sorted(self.locked),
            "hidden": sorted(self.hidden),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "TruthState":
        return cls(
            tuple(stored["classes"]),
            frozenset(stored["person_classes"]),
            frames_from_json(stored["checked"]),
            frozenset(stored["locked"]),
            frozenset(stored["hidden"]),
        )


def owners(rows: BoxTable) -> Ints:
    """Each row's track or, for a box without one, a negative number of its own."""
    return np.where(rows.track == NO_TRACK, NO_TRACK - 1 - rows.id, rows.track)


@dataclass(frozen=True, eq=False)
class Edit:
    """One undo step, as a command makes it. It is false if it changes nothing."""

    label: str
    """For a menu, after "Undo"."""
    go_to: int
    """The frame to show when it is undone or redone."""
    boxes: RowDiff = field(default_factory=RowDiff)
    outside: RowDiff = field(default_factory=RowDiff)
    states: tuple[TruthState, TruthState] | None = None
    """Before and after."""
    rechecked: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The frames that it marks or unmarks as checked."""
    revision: int | None = None
    """That of the truth which it was made for."""

    def __bool__(self) -> bool:
        return bool(self.boxes or self.outside or self.states)

    @property
    def size(self) -> int:
        """The rows that it removes and adds."""
        return sum(len(diff.removed) + len(diff.added) for diff in (self.boxes, self.outside))

    @property
    def frames(self) -> Ints:
        """The sorted frames that it changes."""
        return np.unique(np.concatenate([self.boxes.frames, self.outside.frames, self.rechecked]))

    def inverse(self) -> "Edit":
        return replace(
            self,
            boxes=self.boxes.inverse(),
            outside=self.outside.inverse(),
            states=self.states and (self.states[1], self.states[0]),
            revision=None,
        )

    def then(self, later: "Edit") -> "Edit":
        """Combine two edits. `later` was made for the truth as this edit leaves it."""
        states = [*(self.states or ()), *(later.states or ())]
        return replace(
            self,
            go_to=self.go_to if self else later.go_to,
            boxes=self.boxes.then(later.boxes),
            outside=self.outside.then(later.outside),
            states=changed_states(states[0], states[-1]) if states else None,
            rechecked=np.union1d(self.rechecked, later.rechecked),
        )


def changed_states(before: TruthState, after: TruthState) -> tuple[TruthState, TruthState] | None:
    """The pair of states, or None if they are equal."""
    return None if before is after or before.to_json() == after.to_json() else (before, after)
