"""What an operator has drawn, marked and written. It lives in the project's records."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import count
from typing import Any

import msgspec
from PySide6.QtCore import QObject, Signal

from crowdview.analytics.events import ANYONE, Rule
from crowdview.analytics.places import Place, PlaceKind
from crowdview.gui.session import Session


class RecordCache(QObject):
    """The project's records of one kind, cached in `values`. Each change is saved at once."""

    changed = Signal()

    def __init__(self, session: Session, kind: str) -> None:
        super().__init__(session)
        self._project, self._kind = session.project, kind
        self.values: dict[int, Any] = session.project.records(kind).all()
        self.changed.connect(session.changed)

    def free_key(self) -> int:
        return max(self.values, default=0) + 1

    def add(self, value: Any) -> int:
        key = self.free_key()
        self.put(key, value)
        return key

    def put(self, key: int, value: Any) -> None:
        self._project.records(self._kind).put(key, value)
        self.values = self.values | {key: value}
        self.changed.emit()

    def remove(self, key: int) -> None:
        self._project.records(self._kind).remove(key)
        self.values = {other: value for other, value in self.values.items() if other != key}
        self.changed.emit()

    def on_frame(self, frame: int) -> list[int]:
        """The keys of the values with this `frame`."""
        return [key for key, value in self.values.items() if value["frame"] == frame]


class RuleRecords(RecordCache):
    """The rules that list events."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "rule")

    def by_key(self) -> dict[int, Rule]:
        return {key: Rule(**value) for key, value in self.values.items()}

    def in_force(self) -> list[Rule]:
        """Return the rules or, if there are none, one that lists anyone in view."""
        return list(self.by_key().values()) or [ANYONE]

    def adopt(self, rule: Rule) -> None:
        if rule not in self.by_key().values():
            self.add(asdict(rule))


class PlaceRecords(RecordCache):
    """The lines and zones. Rules, reviewed marks and added crossings follow a change of name."""

    def __init__(
        self, session: Session, rules: RuleRecords, marks: RecordCache, corrections: RecordCache
    ) -> None:
        super().__init__(session, "place")
        self._rules, self._marks, self._corrections = rules, marks, corrections

    def by_key(self) -> dict[int, Place]:
        return msgspec.convert(self.values, dict[int, Place])

    def all(self) -> list[Place]:
        return list(self.by_key().values())

    def free_name(self, kind: PlaceKind) -> str:
        names = (f"{kind.capitalize()} {number}" for number in count(1))
        return next(name for name in names if not self.is_taken(name))

    def is_taken(self, name: str) -> bool:
        return any(value["name"] == name for value in self.values.values())

    def adopt(self, places: Sequence[Place]) -> None:
        """Add places that are not here yet, renaming any whose name is taken."""
        for place in places:
            if place not in self.all():
                name = self.free_name(place.kind) if self.is_taken(place.name) else place.name
                self.add(asdict(replace(place, name=name)))

    def rename(self, key: int, name: str) -> None:
        old = self.values[key]["name"]
        for rule_key, rule in self._rules.values.items():
            if rule["place"] == old:
                self._rules.put(rule_key, rule | {"place": name})
        for mark_key, mark in self._marks.values.items():
            if mark["rule"]["place"] == old:
                self._marks.put(mark_key, mark | {"rule": mark["rule"] | {"place": name}})
        for added_key, added in self._added_to(key).items():
            self._corrections.put(added_key, added | {"line": name})
        self.put(key, self.values[key] | {"name": name})

    def remove(self, key: int) -> None:
        for rule_key, rule in self._rules.values.items():
            if rule["place"] == self.values[key]["name"]:
                self._rules.remove(rule_key)
        for added_key in self._added_to(key):
            self._corrections.remove(added_key)
        super().remove(key)

    def _added_to(self, key: int) -> dict[int, Any]:
        """The crossings that were added to a line by hand."""
        name, made = self.values[key]["name"], self._corrections.values
        return {each: value for each, value in made.items() if value.get("line") == name}
