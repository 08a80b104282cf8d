"""Review's menus and keys."""

from functools import partial

from PySide6.QtWidgets import QWidget

from crowdview.analytics.places import Kind
from crowdview.gui.actions import Action
from crowdview.gui.review.asking import IntervalDialog, RuleDialog
from crowdview.gui.review.commands import Commands
from crowdview.gui.review.model import Review
from crowdview.gui.review.sharing.clip_dialog import ClipDialog, toggle_preview
from crowdview.gui.review.sharing.reports import Reports
from crowdview.gui.widgets import open_dialog


def review_actions(review: Review, commands: Commands, parent: QWidget) -> list[Action]:
    reports = Reports(review, parent)
    return [
        *_watching(review, commands, parent),
        *_counting(review, commands, reports),
        *_handing_over(review, reports, parent),
    ]


def _watching(review: Review, commands: Commands, parent: QWidget) -> list[Action]:
    go, act, person = partial(Action, "Go"), partial(Action, "Review"), review.person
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
        act("Choose the next person", partial(person.choose_next, 1), ("Tab",), starts_group=True),
        act("Choose the previous person", partial(person.choose_next, -1), ("Shift+Tab",)),
        act(
            "Follow this person",
            person.toggle_following,
            ("W",),
            "target-account",
            "top",
            checked=lambda: person.following,
        ),
        act("Flag this box as wrong", commands.flag, ("X",), "flag-outline", "top"),
    ]


def _counting(review: Review, commands: Commands, reports: Reports) -> list[Action]:
    act, tool = partial(Action, "Count"), commands.tool
    on_place = partial(act, enabled=lambda: review.place_key in review.places.values)

    def draw(text: str, kind: Kind, key: str, icon: str = "") -> Action:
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


def _handing_over(review: Review, reports: Reports, parent: QWidget) -> list[Action]:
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
