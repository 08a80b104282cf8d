"""The record of one change to the truth."""

from dataclasses import dataclass, field, replace

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.project.state import State
from crowdview.project.swap import Swap


@dataclass(frozen=True, eq=False)
class Edit:
    """Made by a command, and false if it changes nothing."""

    label: str
    """For a menu, after "Undo"."""
    go_to: int
    """The frame to show when it is undone or redone."""
    boxes: Swap = field(default_factory=Swap)
    outside: Swap = field(default_factory=Swap)
    states: tuple[State, State] | None = None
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
        return sum(len(swap.removed) + len(swap.added) for swap in (self.boxes, self.outside))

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
        """Both as one. `later` was made for the truth as this edit leaves it."""
        states = [*(self.states or ()), *(later.states or ())]
        return replace(
            self,
            go_to=self.go_to if self else later.go_to,
            boxes=self.boxes.then(later.boxes),
            outside=self.outside.then(later.outside),
            states=changed_states(states[0], states[-1]) if states else None,
            rechecked=np.union1d(self.rechecked, later.rechecked),
        )


def changed_states(before: State, after: State) -> tuple[State, State] | None:
    return None if before is after or before.to_json() == after.to_json() else (before, after)
