"""Review's menus and keys. Those for people are in `people/actions.py`."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QAbstractSpinBox, QLineEdit, QWidget

from crowdview.analytics.places import PlaceKind
from crowdview.core.errors import CrowdviewError
from crowdview.gui.actions import Action
from crowdview.gui.review.canvas import ReviewTool
from crowdview.gui.review.clips import ClipDialog, toggle_preview
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.questions import IntervalDialog, RuleDialog, ask_text
from crowdview.gui.review.records import RecordCache
from crowdview.gui.review.reports import Reports
from crowdview.gui.widgets import confirm, open_dialog


class ReviewCommands:
    """Review's commands that ask the user something first."""

    def __init__(
        self, review: ReviewModel, parent: QWidget, show_menu: Callable[[], object]
    ) -> None:
        self.tool = ReviewTool(review, show_menu)
        self._review, self._parent, self._playhead = review, parent, review.session.playhead

    def set_start(self) -> None:
        question = "When did the recording start? For example 2026-03-14 09:30:00"
        ask_text(
            self._parent, question, str(self._playhead.clock.start or ""), self._review.set_start
        )

    def go_to_time(self) -> None:
        now = self._review.time_text(self._playhead.frame)
        ask_text(self._parent, "Go to which time?", now, self._review.go_to_time)

    def bookmark(self) -> None:
        """Bookmark the frame in view, or remove its bookmark."""
        bookmarks, frame = self._review.bookmarks, self._playhead.frame
        if keys := bookmarks.on_frame(frame):
            self.remove_note(bookmarks, keys[0])
        else:
            bookmarks.add({"frame": frame, "note": ""})

    def write_note(self) -> None:
        """Write a note on this frame's flag or bookmark, or else as a new bookmark."""
        review, frame = self._review, self._playhead.frame
        self._playhead.pause()
        for kept in (review.flags, review.bookmarks):
            if keys := kept.on_frame(frame):
                self.edit_note(kept, keys[-1])
                return
        ask_text(
            self._parent,
            "Note",
            "",
            lambda note: review.bookmarks.add({"frame": frame, "note": note}),
        )

    def edit_note(self, kept: RecordCache, key: int) -> None:
        value = kept.values[key]
        ask_text(
            self._parent, "Note", value["note"], lambda note: kept.put(key, value | {"note": note})
        )

    def remove_note(self, kept: RecordCache, key: int) -> None:
        remove = partial(self._review.history.change, "Remove from the notes", (kept, key, None))
        if note := kept.values[key]["note"]:
            confirm(self._parent, f"Remove the note '{note}'?", "Remove", remove)
        else:
            remove()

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
        ask_text(self._parent, "Name", old, rename)

    def remove_place(self) -> None:
        places, key = self._review.places, self._review.place_key
        if key is not None and key in places.values:
            question = f"Remove '{places.values[key]['name']}', with its rules and added crossings?"
            confirm(self._parent, question, "Remove", partial(places.remove, key))


def review_actions(review: ReviewModel, commands: ReviewCommands, parent: QWidget) -> list[Action]:
    reports = Reports(review, parent)
    return [
        *_watching(review, commands, parent),
        *_counting(review, commands, reports),
        *_handing_over(review, reports, parent),
    ]


def _watching(review: ReviewModel, commands: ReviewCommands, parent: QWidget) -> list[Action]:
    go, act, person = partial(Action, "Go"), partial(Action, "Review"), review.person

    def tab(step: int) -> None:
        if isinstance(parent.focusWidget(), QAbstractSpinBox | QLineEdit):
            parent.focusNextPrevChild(step > 0)  # While typing, Tab keeps its usual meaning.
        else:
            person.choose_next(step)

    return [
        go("Go to a time…", commands.go_to_time, ("G",), starts_group=True),
        go("Set the recording's start time…", commands.set_start, ("Shift+G",)),
        go(
            "Skip empty stretches",
            partial(review.toggle, "skips"),
            ("S",),
            "debug-step-over",
            "transport",
            checked=lambda: review.skips,
        ),
        act("Mark reviewed and go to the next", review.mark_and_go_on, ("R",), repeats=False),
        act(
            "Mark as not reviewed",
            review.unmark,
            ("Shift+R",),
            enabled=lambda: review.current in review.tally.reviewed,
        ),
        act("Next event", partial(review.step, 1), ("Down",)),
        act("Previous event", partial(review.step, -1), ("Up",)),
        act("Add a rule…", lambda: open_dialog(RuleDialog(review, parent))),
        act("Bookmark", commands.bookmark, ("B",), "bookmark-outline", "top", starts_group=True),
        act("Write a note…", commands.write_note, ("N",)),
        act("Choose the next person", partial(tab, 1), ("Tab",), starts_group=True),
        act("Choose the previous person", partial(tab, -1), ("Shift+Tab",)),
        act(
            "Follow this person",
            person.toggle_following,
            ("W",),
            "target-account",
            "top",
            checked=lambda: person.following,
        ),
    ]


def _counting(review: ReviewModel, commands: ReviewCommands, reports: Reports) -> list[Action]:
    act, tool = partial(Action, "Count"), commands.tool
    on_place = partial(act, enabled=lambda: review.place_key in review.places.values)

    def draw(text: str, kind: PlaceKind, key: str, icon: str = "") -> Action:
        start, bar = partial(tool.draw, kind), "top" if icon else ""
        return act(text, start, (key,), icon, bar, checked=lambda: tool.drawing == kind)

    return [
        draw("Draw a line", "line", "L", "vector-line"),
        draw("Draw a zone", "zone", "A", "vector-polygon"),
        draw("Exclude an area", "excluded", "Shift+A"),
        act("Finish drawing", tool.finish, ("Return", "Enter"), enabled=lambda: tool.drawing),
        on_place("Rename…", commands.rename_place, ("F2",), starts_group=True),
        on_place("Remove…", commands.remove_place, ("Del",)),
        act(
            "Heat map",
            partial(review.toggle, "shows_heat"),
            ("H",),
            "fire",
            "top",
            checked=lambda: review.shows_heat,
            starts_group=True,
        ),
        act("Load lines and zones…", reports.load_places, starts_group=True),
        act("Save lines and zones…", reports.save_places, enabled=lambda: review.places.values),
    ]


def _handing_over(review: ReviewModel, reports: Reports, parent: QWidget) -> list[Action]:
    act = partial(Action, "Share", enabled=lambda: review.session.playhead.is_indexed)
    report = partial(Action, "Share", enabled=lambda: review.tally.counts)
    return [
        act("Start the clip here", partial(review.cut, start=True), ("I",)),
        act("End the clip here", partial(review.cut, start=False), ("O",)),
        act("Forget the clip's ends", partial(review.set_clip, None), ("Shift+I",)),
        act(
            "Preview pixelation",
            partial(toggle_preview, review),
            ("P",),
            "blur",
            "top",
            checked=lambda: review.previews,
        ),
        act(
            "Save a clip or a still…",
            lambda: open_dialog(ClipDialog(review, parent)),
            ("E",),
            "movie-open-outline",
            "top",
        ),
        report(
            "Save the counts as CSV…",
            lambda: open_dialog(IntervalDialog(parent, reports.save_counts)),
            ("Shift+E",),
            starts_group=True,
        ),
        report("Save the events as CSV…", reports.save_events),
        report("Save a summary page…", reports.save_summary),
    ]
