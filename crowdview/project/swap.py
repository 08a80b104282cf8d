"""Rows taken out of a table and rows put in: the part of an edit that can be inverted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Flags, Ints
from crowdview.core.table import BoxTable

NO_ROWS = BoxTable.build()


@dataclass(frozen=True, eq=False)
class Swap:
    """A changed box is in both tables, under one id."""

    removed: BoxTable = NO_ROWS
    added: BoxTable = NO_ROWS

    @classmethod
    def between(cls, old: BoxTable, new: BoxTable) -> "Swap":
        """Without the rows that are the same in both."""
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

    def inverse(self) -> "Swap":
        return Swap(self.added, self.removed)

    def then(self, later: "Swap") -> "Swap":
        first_touched = later.removed.take(~np.isin(later.removed.id, self.added.id))
        still_there = self.added.take(~np.isin(self.added.id, later.removed.id))
        return Swap.between(
            BoxTable.concatenate([self.removed, first_touched]),
            BoxTable.concatenate([still_there, later.added]),
        )


def differs(old: NDArray[Any], new: NDArray[Any]) -> Flags:
    """Row by row, with NaN equal to NaN."""
    unequal = old != new
    if old.dtype.kind == "f":
        unequal &= ~(np.isnan(old) & np.isnan(new))
    return unequal.any(axis=1) if unequal.ndim > 1 else unequal


def _without(table: BoxTable, rows: Ints) -> BoxTable:
    return table.take(np.delete(np.arange(len(table)), rows)).in_frame_order()
