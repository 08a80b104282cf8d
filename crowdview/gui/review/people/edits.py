"""The operator's say on who is who. Each edit is one step of Review's history."""

from collections.abc import Callable
from functools import partial

import msgspec
import numpy as np
from PySide6.QtWidgets import QComboBox, QDialog, QFormLayout, QWidget

from crowdview.analytics.clock import duration_text
from crowdview.analytics.corrections import (
    NOT_FOUND,
    AddedCrossing,
    Anchor,
    Join,
    Split,
    anchor_at,
    rows_at,
    seen_together,
)
from crowdview.analytics.counts import LineCount
from crowdview.analytics.people import LONGEST_OCCLUSION
from crowdview.core.errors import CrowdviewError
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.people.listing import Listing
from crowdview.gui.review.questions import ask_text
from crowdview.gui.widgets import STRETCH, ask, button, column, confirm, label, open_dialog, row

_AROUND_A_CROSSING = 0.1
"""Half the side of the box that marks an added crossing, as a share of the picture's height."""


class PeopleEdits:
    """Finds, confirms, names, joins, splits and flags the chosen person."""

    def __init__(self, review: ReviewModel, listing: Listing, parent: QWidget) -> None:
        self._review, self._listing, self._parent = review, listing, parent
        self._subjects, self._history = review.subjects, review.history
        self._say = review.session.notes.say
        review.person.clicked.connect(self._finish_join)

    def find_similar(self) -> None:
        if (person := self._chosen()) is not None:
            self._listing.search_for(person)

    def toggle_same(self, person: int | None = None) -> None:
        """Confirm a candidate, or the chosen person, as the one searched for, or take that back."""
        listing, person = self._listing, self._chosen() if person is None else person
        if person is None or not listing.confirmed:
            return
        if person not in listing.confirmed:
            self._unite(listing.confirmed[0], person)
        elif (key := listing.subject_key) is not None:
            subject = self._subjects.by_key[key]
            kept = [a for a in subject.appearances if self._subjects.person_of(a) != person]
            if others := [each for each in listing.confirmed if each != person]:
                listing.query = listing.anchor_of(others[0])
            put = self._subjects.put_for(key, subject.name, kept)
            self._history.change(f"Take person {person} out of {subject.name}", put)

    def name(self, person: int | None = None) -> None:
        """Name a person's subject, or the chosen person's. It is made if there is none."""
        if (person := self._chosen() if person is None else person) is not None:
            self._ask_name(*self._subject_with(person))

    def rename_subject(self, key: int) -> None:
        subject = self._subjects.by_key[key]
        self._ask_name(key, subject.name, subject.appearances)

    def remove_subject(self, key: int) -> None:
        name = self._subjects.by_key[key].name
        self._history.change(f"Remove {name}", (self._subjects, key, None))

    def join(self) -> None:
        """Start a join at the chosen person. A click, or choosing another and this, ends it."""
        if self._review.joining:
            self._finish_join()
        elif (person := self._chosen()) is not None:
            self._review.joining = self._listing.anchor_of(person)
            self._review.session.changed.emit()

    def split(self) -> None:
        path, frame = self._review.person.path, self._review.session.playhead.frame
        if (person := self._chosen()) is None:
            return
        if not path.frame[0] < frame <= path.frame[-1]:
            self._say("Go to the first frame on which the track is on someone else.")
            return
        start = anchor_at(path, int(np.searchsorted(path.frame, frame)))
        self._correct(f"Split person {person}", Split(start.frame, start.box))
        self._say("Split. From this frame on it is another person.")

    def flag(self) -> None:
        """Flag the chosen person as wrong, or take their flags back."""
        chosen, flags = self._review.person, self._review.flags
        if chosen.box() is None and len(chosen.in_view()) == 1:
            chosen.choose_next(1)
        if (box := chosen.box()) is None:
            self._say("Choose the wrong box first: click it, or press Tab.")
            return
        rows = rows_at(chosen.path, msgspec.convert(list(flags.values.values()), list[Anchor]))
        if own := [key for key, at in zip(flags.values, rows, strict=True) if at != NOT_FOUND]:
            self._history.change("Take back a flag", *((flags, key, None) for key in own))
            self._say("They count again.")
        else:
            frame = self._review.session.playhead.frame
            flag = {"frame": frame, "box": box.tolist(), "note": ""}
            self._history.add("Flag as wrong", flags, flag)
            self._say("Flagged as wrong. They no longer count, on any frame.")

    def add_crossing(self) -> None:
        review, counts = self._review, self._review.tally.counts
        if not (counts and counts.lines):
            self._say("Draw a line first: press L.")
            return
        review.session.playhead.pause()
        frame, box = review.session.playhead.frame, review.person.box()

        def add(line: LineCount, forward: bool) -> None:
            reach = _AROUND_A_CROSSING * review.session.footage.height
            middle = np.r_[np.mean(line.line.points, axis=0) - reach, 2 * reach, 2 * reach]
            where = tuple((middle if box is None else box).tolist())
            self._correct("Add a crossing", AddedCrossing(frame, where, line.line.name, forward))

        picked = review.places.values.get(review.place_key or 0, {}).get("name", "")
        open_dialog(
            CrossingDialog(self._parent, counts.lines, picked, review.time_text(frame), add)
        )

    def _chosen(self) -> int | None:
        """The chosen person's number. If there is none, it says why."""
        chosen = self._review.person
        if not len(chosen.path):
            self._say("Choose a person first: click them or their card, or press Tab.")
        elif chosen.is_flagged:
            self._say("They are flagged as wrong. Press X to take that back.")
        elif chosen.number is None:
            self._say("This box is not followed from frame to frame. Try one a little later.")
        return chosen.number

    def _correct(self, label: str, correction: Split | Join | AddedCrossing) -> None:
        record = msgspec.to_builtins(correction) | {"note": ""}
        self._history.add(label, self._review.corrections, record)

    def _finish_join(self) -> None:
        review, counts = self._review, self._review.tally.counts
        if not (review.joining and counts) or (second := review.person.number) is None:
            return
        start, review.joining = review.joining, None
        first, end = self._subjects.person_of(start), self._listing.anchor_of(second)
        review.session.changed.emit()
        if first is None or first == second:
            return
        one, other = counts.people.path_of(first), counts.people.path_of(second)
        if len(seen_together(one, other)):
            self._say("These two are in view at the same time. Split off the wrong part first.")
            return

        def join() -> None:
            self._correct(f"Join persons {first} and {second}", Join(start.frame, start.box, end))
            self._say(f"Joined, as person {min(first, second)}.")

        returns, leaves = max(one.frame[0], other.frame[0]), min(one.frame[-1], other.frame[-1])
        gap = counts.people.times[returns - 1] - counts.people.times[leaves - 1]
        if gap <= LONGEST_OCCLUSION:
            join()
            return
        question = (
            f"They are out of sight for {duration_text(gap)} in between. A join counts them as "
            "having stayed, and as crossing any line on the straight way. If they left and came "
            "back, make them one subject, which changes no count."
        )
        unite = partial(self._unite, first, second)
        ask(self._parent, question, {"Make one subject": unite, "Join": join})

    def _subject_with(self, person: int) -> tuple[int, str, list[Anchor]]:
        """The key, name and appearances of a person's subject, or of a new one for them."""
        subjects = self._subjects
        if (key := subjects.key_of.get(person)) is None:
            return subjects.free_key(), subjects.free_name(), [self._listing.anchor_of(person)]
        return key, subjects.by_key[key].name, subjects.by_key[key].appearances

    def _unite(self, person: int, other: int) -> None:
        subjects = self._subjects
        if not (self._is_counted(person) and self._is_counted(other)):
            return
        if person not in subjects.key_of and other in subjects.key_of:
            person, other = other, person
        key, name, appearances = self._subject_with(person)
        other_key, other_name, more = self._subject_with(other)
        put = subjects.put_for(key, name, [*appearances, *more])
        if other not in subjects.key_of:
            self._history.change(f"Confirm person {other} as {name}", put)
        elif other_key != key:
            label, gone = f"Merge {other_name} into {name}", (subjects, other_key, None)
            question = f"That is '{other_name}'. Make all their appearances part of '{name}'?"
            confirm(self._parent, question, "Merge", lambda: self._history.change(label, put, gone))

    def _is_counted(self, person: int) -> bool:
        """A card or a question may be older than the latest count."""
        counts = self._review.tally.counts
        return bool(counts and len(counts.people.path_of(person)))

    def _ask_name(self, key: int, old: str, appearances: list[Anchor]) -> None:
        def rename(name: str) -> None:
            others = (each.name for k, each in self._subjects.by_key.items() if k != key)
            if not name or name in others:
                raise CrowdviewError("Give a name that no other subject has.")
            self._history.change(f"Name {name}", self._subjects.put_for(key, name, appearances))

        ask_text(self._parent, "The subject's name", old, rename)


class CrossingDialog(QDialog):
    """Asks which line was crossed on the frame in view, and which way."""

    def __init__(
        self,
        parent: QWidget,
        lines: dict[str, LineCount],
        picked: str,
        time: str,
        then: Callable[[LineCount, bool], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add a missed crossing")
        self._lines, self.line, self.way = lines, QComboBox(), QComboBox()
        self.line.addItems(list(lines))
        self.line.setCurrentText(picked)
        self.way.addItems(["Forward", "Backward"])
        form = QFormLayout()
        form.addRow("At", label(time))
        form.addRow("&Line", self.line)
        form.addRow("&Direction", self.way)
        add = button("Add", self.accept, "primary")
        add.setDefault(True)
        buttons = row(STRETCH, button("Cancel", self.reject), add)
        self.setLayout(column(form, 8, buttons, margin=16))
        self.line.currentIndexChanged.connect(self._name_the_ways)
        self.accepted.connect(lambda: then(self._chosen(), self.way.currentIndex() == 0))
        self._name_the_ways()
        self.way.setFocus()

    def _chosen(self) -> LineCount:
        return self._lines[self.line.currentText()]

    def _name_the_ways(self) -> None:
        self.way.setItemText(0, f"Forward: with the arrow, {self._chosen().forward_way}")
