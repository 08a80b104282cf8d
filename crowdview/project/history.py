"""The truth and its steps. Each step, undo and redo is one write."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError
from crowdview.project.database import Entries
from crowdview.project.edit import NO_ROWS, Edit, RowDiff, TruthState
from crowdview.project.files import damaged
from crowdview.project.packing import (
    frames_from_json,
    frames_to_json,
    join,
    pack_table,
    split,
    to_bytes,
    unpack_table,
)
from crowdview.project.store import ProjectStore
from crowdview.project.stored_truth import edited_entries, imported_entries, load_truth
from crowdview.project.truth import Truth


@dataclass(frozen=True, eq=False)
class Change:
    """What a step, its undo or its redo did."""

    label: str
    go_to: int | None
    frames: Ints | None
    """The sorted frames that changed. None if the whole truth, and its original, were replaced."""


class History:
    """The truth, with undo and redo.

    Each import starts a generation of truth. Earlier ones stay as they were left, for undo.
    """

    def __init__(self, store: ProjectStore, start: Truth | None = None) -> None:
        """From `start`, or else as the store has it."""
        self._store = store
        self._generation = self.done = self.length = 0
        if start:
            self.begin_with(start)
            return
        with store.decoding():
            head = store.json("head")
            self._generation, self.done, self.length = (
                head[name] for name in ("generation", "done", "length")
            )
            self.truth = load_truth(store, _prefix(self._generation))
            if self.truth.box_count != head["boxes"]:
                raise damaged(store.path)

    @property
    def is_edited(self) -> bool:
        return self.done > 0 and not self._store.json("step", self.done).get("replaces")

    def label(self, step: int) -> str | None:
        return self._store.json("step", step)["label"] if 1 <= step <= self.length else None

    def size(self, step: int) -> float:
        """The rows that a step changes. An import counts as endless."""
        if not 1 <= step <= self.length:
            return 0
        return float(self._store.json("step", step).get("rows", "inf"))

    def begin_with(self, truth: Truth) -> None:
        """Set the first truth, in place of a blank one with no steps."""
        self.truth = truth
        self._store.hold({**imported_entries(_prefix(0), truth), **self._head()})

    def apply(self, edit: Edit) -> Change | None:
        if edit.revision != self.truth.revision:
            raise CrowdviewError("The truth has changed since this edit was made. Make it again.")
        if not edit:
            return None
        described = {
            "label": edit.label,
            "go_to": edit.go_to,
            "rows": edit.size,
            "states": edit.states and [state.to_json() for state in edit.states],
            "rechecked": frames_to_json(edit.rechecked),
        }
        tables = (edit.boxes.removed, edit.boxes.added, edit.outside.removed, edit.outside.added)
        rows = join(*(pack_table(table) if len(table) else b"" for table in tables))
        return self._carry_out(edit, self.done + 1, self._next_step(described, rows))

    def replace(self, truth: Truth, label: str) -> Change:
        imported = imported_entries(_prefix(self._generation + 1), truth)
        entries = self._next_step({"label": label, "replaces": True}, None)
        return self._switch(label, truth, +1, {**entries, **imported})

    def move(self, direction: int) -> Change | None:
        """Undo for -1, and redo for +1."""
        step = max(self.done, self.done + direction)
        if not 1 <= step <= self.length:
            return None
        described = self._store.json("step", step)
        if described.get("replaces"):
            truth = load_truth(self._store, _prefix(self._generation + direction))
            return self._switch(described["label"], truth, direction, {})
        edit = self._edit(step, described)
        return self._carry_out(edit if direction > 0 else edit.inverse(), self.done + direction, {})

    def _next_step(self, described: dict[str, Any], rows: bytes | None) -> Entries:
        """The step's entries, in place of all that could be redone."""
        entries: dict[tuple[str, int], bytes | None] = {}
        if self.done < self.length:
            dropped = range(self.done + 1, self.length + 1)
            entries = {(kind, step): None for kind in ("step", "step-rows") for step in dropped}
            later = self._generation + 1
            while deletions := self._store.deletions(_prefix(later)):
                entries.update(deletions)
                later += 1
        self.length = step = self.done + 1
        return entries | {("step", step): to_bytes(described), ("step-rows", step): rows}

    def _carry_out(self, edit: Edit, done: int, entries: Entries) -> Change:
        truth = self.truth.after(edit)
        blocks = edited_entries(_prefix(self._generation), truth, edit)
        self.truth, self.done = truth, done
        self._store.write({**entries, **blocks, **self._head()})
        return Change(edit.label, edit.go_to, edit.frames)

    def _switch(self, label: str, truth: Truth, direction: int, entries: Entries) -> Change:
        self.truth = truth
        self._generation += direction
        self.done += direction
        self._store.write({**entries, **self._head()})
        return Change(label, None, None)

    def _head(self) -> Entries:
        head = {"generation": self._generation, "done": self.done, "length": self.length}
        return {("head", 0): to_bytes(head | {"boxes": self.truth.box_count})}

    def _edit(self, step: int, described: dict[str, Any]) -> Edit:
        with self._store.decoding():
            parts = split(self._store.read("step-rows", [step])[step])
            tables = [unpack_table(part) if part else NO_ROWS for part in parts]
            states = described["states"]
            return Edit(
                described["label"],
                described["go_to"],
                RowDiff(*tables[:2]),
                RowDiff(*tables[2:]),
                states and (TruthState.from_json(states[0]), TruthState.from_json(states[1])),
                np.asarray(frames_from_json(described["rechecked"])),
            )


def _prefix(generation: int) -> str:
    return f"truth/{generation}/"
