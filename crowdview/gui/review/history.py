"""Undo and redo in Review, of changes to the project's records."""

from typing import Any, NamedTuple

from crowdview.gui.review.records import RecordCache
from crowdview.gui.session.notes import Notes

Put = tuple[RecordCache, int, Any]
"""A record, and its value. None means that there is no such record."""


class _Step(NamedTuple):
    label: str
    before: list[Put]
    after: list[Put]


class RecordHistory:
    """The steps made since the footage was opened. The truth has a history of its own."""

    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._done: list[_Step] = []
        self._undone: list[_Step] = []

    @property
    def undo_label(self) -> str | None:
        return self._done[-1].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1].label if self._undone else None

    def change(self, label: str, *puts: Put) -> None:
        """Change some records as one step."""
        before = [(kept, key, kept.values.get(key)) for kept, key, _ in puts]
        self._done.append(_Step(label, before, list(puts)))
        self._undone.clear()
        _put(list(puts))

    def add(self, label: str, kept: RecordCache, value: Any) -> None:
        self.change(label, (kept, kept.free_key(), value))

    def undo(self) -> None:
        self._move(self._done, self._undone, "Undone")

    def redo(self) -> None:
        self._move(self._undone, self._done, "Redone")

    def _move(self, source: list[_Step], target: list[_Step], verb: str) -> None:
        step = source.pop()
        now = [(kept, key, kept.values.get(key)) for kept, key, _ in step.after]
        # The audit may have removed a flag since, and another may have taken its key.
        if all(_is_same(a[2], b[2]) for a, b in zip(now, step.after, strict=True)):
            target.append(_Step(step.label, now, step.before))
            _put(step.before)
            self._notes.say(f"{verb}: {step.label}.")
        else:
            self._notes.say(f"'{step.label}' has been changed since, and stays as it is.")


def _is_same(one: Any, other: Any) -> bool:
    """Whether two values are one record, which may have gained a note or a renamed line."""
    if one is None or other is None:
        return one is other
    return all(one[field] == other.get(field) for field in one if field not in ("note", "line"))


def _put(puts: list[Put]) -> None:
    for kept, key, value in puts:
        if value is None:
            kept.remove(key)
        else:
            kept.put(key, value)
