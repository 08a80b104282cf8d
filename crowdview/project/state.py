"""What an edit can change besides rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.project.packing import frames_from_json, frames_to_json


@dataclass(frozen=True, eq=False)
class State:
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
    def from_json(cls, stored: dict[str, Any]) -> "State":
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
