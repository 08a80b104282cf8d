import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMenu

from crowdview.analytics.places import Place
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.people.cards import button_of
from crowdview.gui.review.people.edits import CrossingDialog
from crowdview.gui.review.people.listing import Listing
from crowdview.gui.review.people.panel import PeoplePanel
from crowdview.tracking.appearance import AppearanceModel
from tests.gui.debug.support import open_tab
from tests.gui.labels import centre, write_mot
from tests.gui.review.test_reviewing import answer, line_counts
from tests.gui.user import LEFT, NO_KEYS
from tests.pipeline.dressed import box_of


def open_people(user):
    user.press("Ctrl+1")
    review = user.session.findChild(ReviewModel)
    user.wait(lambda: review.tally.counts)
    open_tab(user, "People")
    user.settle()
    return review


@pytest.fixture
def people(user, dressed):
    """Person 5 stops short of the door, and 30 starts beyond it."""
    user.open(dressed[0], detections=[dressed[1]])
    user.session.findChild(ReviewModel).places.adopt([Place("line", "door", ((105, 90), (105, 0)))])
    return open_people(user)


def listed(user):
    listing = user.session.findChild(Listing)
    return listing.state.gallery.track[listing.rows].tolist()


def click_card(user, person, *, button=False):
    grid = user.shown(PeoplePanel).grid
    cell = grid.visualRect(grid.cards.index(listed(user).index(person)))
    QTest.mouseClick(grid.viewport(), LEFT, NO_KEYS, (button_of(cell) if button else cell).center())
    user.settle()


def click_person(user, track, frame):
    user.session.playhead.seek(frame)
    user.settle()
    user.click(*centre(box_of(track, frame)))
    user.settle()


def test_cards_tell_of_each_person_and_filters_narrow_them(user, people):
    hall = Place("zone", "<b>hall</b>", ((100, 100), (220, 100), (220, 180), (100, 180)))
    people.places.adopt([hall])
    user.settle()
    panel = user.shown(PeoplePanel)
    assert listed(user) == [5, 7, 30, 12]
    words = panel.grid.cards.index(1).data().splitlines()
    assert words[:4] == ["Person 7", "0:00:00 to 0:00:00", "0.6 s  ←", "<b>hall</b>"]
    filters = panel.filters
    for choice, text, expected in (
        (filters.top, "Red", [5, 30]),
        (filters.trousers, "Black", [7, 12]),
        (filters.direction, "Going left", [7, 12]),
        (filters.place, "<b>hall", [7]),
    ):
        user.pick(choice, text)
        assert listed(user) == expected
        user.push("Clear filters")
    click_card(user, 12)
    assert people.person.number == 12
    assert 17 <= user.session.playhead.frame <= 24


def test_the_time_filter_takes_clock_times(user, review):
    open_people(user)
    filters = user.shown(PeoplePanel).filters
    review.set_start("2026-03-14 09:30")
    user.type(filters.start, "9:30:02")
    assert listed(user) == [2]
    user.type(filters.start, " ")
    user.type(filters.end, "9:30:00")
    assert listed(user) == [1]
    user.type(filters.end, "noon")
    assert (listed(user), filters.end.text()) == ([1], "09:30:00")
    assert "not a time" in user.session.notes.all[-1]


def test_a_confirmed_candidate_makes_a_subject_that_is_kept(user, people, tmp_path, monkeypatch):
    at = user.on_canvas(*centre(box_of(5, 1)))
    QTest.mouseClick(user.session_view.canvas, Qt.MouseButton.RightButton, NO_KEYS, at)
    QTest.keyClick(user.shown(QMenu), Qt.Key.Key_Down)
    QTest.keyClick(user.shown(QMenu), Qt.Key.Key_Return)
    user.settle()
    assert (listed(user), people.subjects.members) == ([5, 30, 12, 7], {})
    click_card(user, 30, button=True)
    click_card(user, 12, button=True)
    click_card(user, 12, button=True)
    user.push("Name…")
    answer(user, "Red coat")
    assert line_counts(people) == [(0, 0)]
    user.press("Ctrl+S")
    user.choose(tmp_path / "kept.crowdview")
    user.window.show_welcome()

    monkeypatch.delattr(AppearanceModel, "describe")
    user.open(tmp_path / "kept.crowdview")
    assert open_people(user).subjects.members == {1: [5, 30]}
    assert user.session.findChild(Listing).state.gallery.described.all()
    timeline = user.session_view.transport.timeline
    assert ["Red coat" in timeline.describe(f) for f in (4, 11, 15)] == [True, False, True]


def test_counts_follow_joins_splits_and_flags_and_their_undoing(user, people):
    click_card(user, 5)
    user.press("M")
    click_person(user, 7, 3)
    assert "in view at the same time" in user.session.notes.all[-1]
    click_card(user, 5)
    user.push("Join")
    click_person(user, 30, 13)
    assert (line_counts(people), listed(user)) == ([(1, 0)], [5, 7, 12])
    user.press("X")
    assert (line_counts(people), listed(user)) == ([(0, 0)], [7, 12])
    user.press("F", "X")
    assert line_counts(people) == [(1, 0)]
    user.press("D")
    user.press("Alt+M")
    assert (line_counts(people), listed(user)) == ([(0, 0)], [5, 7, 31, 12])
    user.press(*["Ctrl+Z"] * 4)
    assert listed(user) == [5, 7, 30, 12]
    user.press("Ctrl+Shift+Z")
    assert line_counts(people) == [(1, 0)]


def test_a_join_over_a_long_absence_asks_first(user, numbered_clip, tmp_path, monkeypatch):
    monkeypatch.setattr("crowdview.gui.review.people.edits.LONGEST_OCCLUSION", 2)
    rows = [(f, 1 + f // 100, (9, 9, 16, 36), 0.9) for f in (*range(1, 9), *range(110, 119))]
    user.open(numbered_clip, detections=[write_mot(tmp_path / "det.txt", rows)])
    review = open_people(user)
    user.press("]", "M", "]", "M")
    user.push("Make one subject")
    assert (review.subjects.members, review.corrections.values) == ({1: [1, 2]}, {})


def test_a_missed_crossing_is_added_and_follows_its_line(user, people):
    user.press("K")
    user.pick(user.shown(CrossingDialog).way, "Backward")
    user.push("Add")
    people.places.rename(1, "gate")
    user.settle()
    assert people.tally.counts.to_json()["lines"] == {"gate": {"forward": 0, "backward": 1}}
    user.press("Ctrl+Z")
    assert line_counts(people) == [(0, 0)]
