import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from crowdview.gui.review.events_panel import EventsPanel
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.panels import RunChooser
from crowdview.gui.review.questions import RuleDialog, TextDialog
from tests.gui.labels import write_mot, write_truth


def answer(user, text):
    dialog = user.shown(TextDialog)
    QTest.keyClicks(dialog.field, text)
    QTest.keyClick(dialog.field, Qt.Key.Key_Return)
    user.settle()


def line_counts(review):
    return [(line.forward, line.backward) for line in review.tally.counts.lines.values()]


def test_review_opens_unless_there_is_truth(user, numbered_clip, tmp_path):
    assert user.open(numbered_clip).view.workspace == "Review"
    assert user.session_view.transport.timeline.describe(5).endswith("Not analysed yet")
    assert user.open(numbered_clip, write_truth(tmp_path / "gt.txt")).view.workspace == "Debug"


def test_one_key_goes_through_the_events(user, review):
    user.press("R", "R")
    assert user.session.playhead.frame == 101
    assert user.shown(EventsPanel).status.text() == "1 of 2 reviewed"
    user.press("R")
    assert user.session.notes.all[-1] == "Every event is reviewed."
    user.press("Up", "Shift+R")
    assert [event.first for event in review.tally.reviewed] == [101]


def test_a_line_is_recounted_when_it_moves(user, review):
    user.press("L")
    user.drag((96, 94), (96, 60))
    assert line_counts(review) == [(1, 1)]
    user.drag((96, 94), (96, 80))
    assert line_counts(review) == [(0, 0)]


def test_an_excluded_area_hides_people(user, review):
    user.press("Shift+A")
    for corner in ((2, 80), (190, 80), (190, 94), (2, 94)):
        user.click(*corner)
    user.press("Return")
    assert review.tally.events == []
    assert "Nobody" in user.session_view.transport.timeline.describe(1)
    assert not len(review.person.in_view())


def test_review_names_its_run_only_where_there_is_a_choice(user, review, numbered_clip, tmp_path):
    assert not user.shown(EventsPanel).findChild(RunChooser).choice.isVisible()
    other = write_mot(tmp_path / "other.txt", [(f, 1, (9, 9, 16, 36), 0.9) for f in range(50, 70)])
    session = user.open(numbered_clip, detections=[tmp_path / "det.txt", other])
    review = session.findChild(ReviewModel)
    user.press("Ctrl+1")
    choice = user.shown(RunChooser).choice
    user.pick(choice, "other")
    user.wait(lambda: [event.first for event in review.tally.events] == [50])
    user.press("Ctrl+Tab")
    assert choice.currentText() == "det.txt"
    user.wait(lambda: len(review.tally.events) == 2)


def test_everything_is_there_on_reopening(user, review, tmp_path):
    user.press("A")
    for corner in ((120, 80), (190, 80), (190, 94), (120, 94), (120, 80)):
        user.click(*corner)
    user.menu("Add a rule…")
    user.push("Add", user.shown(RuleDialog))
    user.press("R", "R", "F2")
    answer(user, "<b>till</b>")
    user.press("Shift+G")
    answer(user, "2026-03-14 09:30")
    user.press("G")
    answer(user, "9:30:02")
    user.press("N")
    answer(user, "a dog")
    review.flags.add({"frame": 101, "box": [0, 0, 9, 9], "note": ""})
    user.press("Ctrl+S")
    user.choose(tmp_path / "kept.crowdview")
    user.window.show_welcome()

    again = user.open(tmp_path / "kept.crowdview").findChild(ReviewModel)
    user.wait(lambda: again.tally.events)
    events = [(e.rule.text, e in again.tally.reviewed) for e in again.tally.events]
    assert events == [("Someone enters <b>till</b>", True), ("Someone enters <b>till</b>", False)]
    assert list(again.bookmarks.values.values()) == [{"frame": 51, "note": "a dog"}]
    assert again.flags.marks() == [(101, "Flagged as wrong")]
    user.press("Home")
    assert user.session_view.transport.clock.text() == "09:30:00"


def test_a_flag_shows_in_the_other_workspaces(user, review):
    user.press("V")
    user.click(96, 70)
    user.press("X", "Home")
    for key in ("Ctrl+2", "Ctrl+3"):
        user.press(key, "F8")
        assert user.session.playhead.frame == 11
        assert (user.pixels() == (0xFF, 0x7A, 0x59)).all(axis=2).any()
    user.press("Shift+F8")
    assert user.session.project.records("flag").all() == {}


def test_playing_skips_empty_stretches_both_ways(user, review):
    playhead, seen = user.session.playhead, []
    playhead.moved.connect(lambda: seen.append(playhead.frame))
    user.press("S", ".", ".", ".")
    for keys, end in ((["Space"], 120), (["Shift+Space", "Space"], 1)):
        user.press(*keys)
        user.wait(lambda end=end: playhead.frame == end and not playhead.playing)
    assert not set(seen) & set(range(47, 75))
    assert min(np.diff(seen)) < -25 < 25 < max(np.diff(seen))


def test_the_view_keeps_up_with_the_person_followed(user, review):
    user.press("W", "V")
    centre = user.on_canvas(96, 72) - user.session_view.canvas.rect().center()
    assert centre.manhattanLength() < 40


def test_pointing_at_the_timeline_shows_that_frame(user, review):
    timeline, hover_preview = (
        user.session_view.transport.timeline,
        user.session_view.transport.hover_preview,
    )
    QTest.mouseMove(timeline, QPoint(int(timeline.axis().x(60.5)), 25))
    user.wait(lambda: hover_preview.isVisible() and not hover_preview.picture.pixmap().isNull())
    assert hover_preview.text.text() == "0:00:02 · frame 60\nNobody"
