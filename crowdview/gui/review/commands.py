"""What Review's keys and buttons do, where that needs a question first."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError
from crowdview.gui.review.asking import ask
from crowdview.gui.review.kept import Kept
from crowdview.gui.review.model import Review
from crowdview.gui.review.tool import ReviewTool
from crowdview.gui.widgets import confirm


class Commands:
    def __init__(self, review: Review, parent: QWidget) -> None:
        self.tool = ReviewTool(review)
        self._review, self._parent, self._playhead = review, parent, review.session.playhead

    def set_start(self) -> None:
        question = "When did the recording start? For example 2026-03-14 09:30:00"
        ask(self._parent, question, str(self._playhead.clock.start or ""), self._review.set_start)

    def go_to_time(self) -> None:
        now = self._review.time_text(self._playhead.frame)
        ask(self._parent, "Go to which time?", now, self._review.go_to_time)

    def bookmark(self) -> None:
        """Or take away the bookmark that is here."""
        bookmarks, frame = self._review.bookmarks, self._playhead.frame
        if keys := bookmarks.on_frame(frame):
            self.remove_note(bookmarks, keys[0])
        else:
            bookmarks.add({"frame": frame, "note": ""})

    def write_note(self) -> None:
        """On this frame's flag or bookmark, or else as a new bookmark."""
        review, frame = self._review, self._playhead.frame
        self._playhead.pause()
        for kept in (review.flags, review.bookmarks):
            if keys := kept.on_frame(frame):
                self.edit_note(kept, keys[-1])
                return
        ask(
            self._parent,
            "Note",
            "",
            lambda note: review.bookmarks.add({"frame": frame, "note": note}),
        )

    def edit_note(self, kept: Kept, key: int) -> None:
        value = kept.values[key]
        ask(self._parent, "Note", value["note"], lambda note: kept.put(key, value | {"note": note}))

    def remove_note(self, kept: Kept, key: int) -> None:
        if note := kept.values[key]["note"]:
            confirm(self._parent, f"Remove the note '{note}'?", "Remove", partial(kept.remove, key))
        else:
            kept.remove(key)

    def flag(self) -> None:
        person = self._review.person
        if person.box() is None and len(person.in_view()) == 1:
            person.choose_next(1)
        if (box := person.box()) is None:
            self._review.session.notes.say("Choose the wrong box first: click it, or press Tab.")
        else:
            self._review.flags.toggle(self._playhead.frame, box)

    def rename_place(self) -> None:
        places, key = self._review.places, self._review.place_key
        if key is None or key not in places.values:
            return

        def rename(name: str) -> None:
            if name != old:
                if not name or places.is_taken(name):
                    raise CrowdviewError("Give it a name that no other line or zone has.")
                places.rename(key, name)

        old = places.values[key]["name"]
        ask(self._parent, "Name", old, rename)

    def remove_place(self) -> None:
        places, key = self._review.places, self._review.place_key
        if key is not None and key in places.values:
            question = f"Remove '{places.values[key]['name']}', with any rules about it?"
            confirm(self._parent, question, "Remove", partial(places.remove, key))
