"""The project's subjects, and which of the people counted belong to each."""

from collections.abc import Sequence
from itertools import count

import msgspec
from PySide6.QtCore import Signal

from crowdview.analytics.corrections import Anchor, Subject, person_of
from crowdview.gui.review.history import Put
from crowdview.gui.review.live_counts import LiveCounts
from crowdview.gui.review.records import RecordCache
from crowdview.gui.session import Session

_COLOURS = ("#F28FC4", "#3DDC97", "#F0E442", "#B79CFF", "#2FF3E0", "#FFB48A")


class Subjects(RecordCache):
    """The subjects by key. Their people are found again after each recount."""

    resolved = Signal()

    def __init__(self, session: Session, tally: LiveCounts) -> None:
        super().__init__(session, "subject")
        self.by_key: dict[int, Subject] = {}
        self.members: dict[int, list[int]] = {}
        """By subject: the numbers of its people, in order of time."""
        self.key_of: dict[int, int] = {}
        """By person."""
        self._tally = tally
        self.changed.connect(self._resolve)
        tally.changed.connect(self._resolve)
        self._resolve()

    def name_of(self, person: int) -> str:
        """Their subject's name, or else their number in words."""
        key = self.key_of.get(person)
        return f"Person {person}" if key is None else self.by_key[key].name

    def colour(self, key: int) -> str:
        return _COLOURS[(key - 1) % len(_COLOURS)]

    def free_name(self) -> str:
        taken = {subject.name for subject in self.by_key.values()}
        return next(name for number in count(1) if (name := f"Subject {number}") not in taken)

    def put_for(self, key: int, name: str, appearances: Sequence[Anchor]) -> Put:
        """The change that stores a subject, or removes it if it has no appearance."""
        subject = Subject(name, list(appearances))
        return self, key, msgspec.to_builtins(subject) if appearances else None

    def person_of(self, anchor: Anchor) -> int | None:
        return person_of(self._tally.counts.people, anchor) if self._tally.counts else None

    def spans(self, key: int) -> list[tuple[int, int]]:
        """The first and last frame of each of a subject's people."""
        counts = self._tally.counts
        paths = map(counts.people.path_of, self.members[key]) if counts else ()
        return [(int(path.frame[0]), int(path.frame[-1])) for path in paths]

    def _resolve(self) -> None:
        self.by_key = msgspec.convert(self.values, dict[int, Subject])
        self.members, self.key_of = {}, {}
        for key, subject in sorted(self.by_key.items()):
            found = map(self.person_of, sorted(subject.appearances, key=lambda each: each.frame))
            self.members[key] = [person for person in dict.fromkeys(found) if person is not None]
            self.key_of = dict.fromkeys(self.members[key], key) | self.key_of
        self.resolved.emit()
