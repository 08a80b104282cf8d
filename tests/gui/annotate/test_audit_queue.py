"""Three people cross the numbered clip, and a detector sees them all."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from crowdview.audit import ranking
from crowdview.formats import read_labels, write_labels
from crowdview.gui.annotate.audit.card import AFTER, FindingCard
from crowdview.gui.annotate.audit.panel import QueuePanel
from crowdview.gui.annotate.audit.queue import AuditQueue
from crowdview.gui.annotate.views.crops import CropStrip
from tests.gui.labels import centre, write_mot
from tests.gui.user import LEFT, NO_KEYS

FRAMES, STRETCH = range(1, 121), range(41, 53)
PEOPLE = {
    track: {frame: (left + frame / 8, 25, 20, 45) for frame in FRAMES}
    for track, left in ((1, 15), (2, 75), (3, 135))
}
GAP = {1: {frame: box for frame, box in PEOPLE[1].items() if frame not in STRETCH}}
SHIFT = {2: {f: (x + 12 * (f in STRETCH), *rest) for f, (x, *rest) in PEOPLE[2].items()}}


def written(path, tracks, score=1):
    rows = [(f, t, box, score) for t, boxes in tracks.items() for f, box in boxes.items()]
    return write_mot(path, sorted(rows))


@pytest.fixture
def start(annotator, numbered_clip, tmp_path):
    def start(errors):
        truth = written(tmp_path / "gt.txt", PEOPLE | errors)
        annotator.open(numbered_clip, truth, [written(tmp_path / "det.txt", PEOPLE, 0.9)])
        annotator.press("Ctrl+3", "F7")
        return at_rest(annotator)

    return start


def at_rest(annotator):
    queue = annotator.window.session_view.findChild(AuditQueue)
    annotator.wait(lambda: not queue.auditor.busy)
    annotator.settle()
    return queue


def listed(annotator):
    at_rest(annotator)
    view = annotator.shown(QueuePanel).list
    return [view.topLevelItem(row).text(0) for row in range(view.topLevelItemCount())]


def click_row(annotator, title):
    view = annotator.shown(QueuePanel).list
    item = view.topLevelItem(listed(annotator).index(title))
    QTest.mouseClick(view.viewport(), LEFT, NO_KEYS, view.visualItemRect(item).center())
    annotator.settle()


def test_a_fix_is_shown_then_applied_as_one_undo_step(annotator, start):
    start(GAP | SHIFT)
    assert sorted(listed(annotator)) == ["Gap", "Off person"]
    click_row(annotator, "Gap")
    card, spoilt = annotator.shown(FindingCard), annotator.ap()
    assert annotator.session.playhead.frame in STRETCH
    assert "Track 1 has no box here" in card.reason.text()
    assert [(len(look.before), len(look.after)) for look in card.comparison.crops] == [(0, 1)] * 3
    assert (annotator.pixels() == tuple(bytes.fromhex(AFTER[0][1:]))).all(axis=2).sum() > 200
    assert annotator.session.project.undo_label is None
    QTest.mouseClick(card.comparison, LEFT, NO_KEYS, card.comparison.tile(0, 0).center().toPoint())
    annotator.wait(lambda: annotator.session.playhead.frame == 42)

    annotator.press("Return")
    assert annotator.is_near(1, PEOPLE[1][45], 45)
    assert (listed(annotator), card.title.text()) == (["Off person"], "Off person")
    annotator.push("Apply")
    assert (listed(annotator), annotator.ap()) == ([], 1)
    assert "Export the truth" in annotator.shown(QueuePanel).hint.text()

    annotator.press("Ctrl+Z", "Ctrl+Z")
    assert (sorted(listed(annotator)), annotator.ap()) == (["Gap", "Off person"], spoilt)
    assert (card.title.text(), annotator.session.project.undo_label) == ("Gap", None)


def test_the_queue_is_narrowed_to_one_kind(annotator, start):
    start(GAP | SHIFT)
    panel, card = annotator.shown(QueuePanel), annotator.shown(FindingCard)
    assert panel.status.text() == "2 likely, from 1 run"
    assert card.comparison.tile(0, 0).height() > 200

    def choose(text):
        panel.kinds.showPopup()
        view = panel.kinds.view()
        view.setCurrentIndex(view.model().index(panel.kinds.findText(text), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        return listed(annotator)

    assert (choose("Off person"), card.title.text()) == (["Off person"], "Off person")
    annotator.press("X")
    assert (listed(annotator), choose("Gap")) == ([], ["Gap"])
    assert choose("Jump") == []
    assert "of this kind" in panel.hint.text()
    annotator.press("Shift+X")
    assert (len(listed(annotator)), panel.kinds.currentText()) == (2, "All kinds")


def test_a_dismissal_outlasts_edits_and_reopening_and_can_be_taken_back(annotator, start, tmp_path):
    start(GAP | SHIFT)
    click_row(annotator, "Gap")
    annotator.press("X")
    annotator.press("Return")
    assert listed(annotator) == []
    annotator.press("Ctrl+S")
    annotator.choose(tmp_path / "kept")
    annotator.press("Ctrl+W")
    annotator.open(tmp_path / "kept.crowdview")
    annotator.press("Ctrl+3", "F7")
    assert listed(annotator) == []
    annotator.push("1 dismissed")
    click_row(annotator, "Gap")
    annotator.push("Bring back")
    annotator.press("Return")
    assert annotator.is_near(1, PEOPLE[1][45], 45)


def test_a_stale_fix_is_not_applied_while_the_others_still_are(annotator, start, monkeypatch):
    queue, go_on = start(GAP | SHIFT), threading.Event()
    titles, audit = listed(annotator), ranking.audit
    click_row(annotator, "Off person")
    monkeypatch.setattr(ranking, "audit", lambda *given: go_on.wait(60) and audit(*given))

    def press(key):
        QTest.keySequence(annotator.window, key)
        annotator.wait(lambda: queue.proposal)

    try:
        press("Ctrl+Left")
        assert "has changed" in annotator.shown(FindingCard).fix.text()
        press("Return")
        assert annotator.session.project.undo_label == "Move box"
        press("Up" if titles[0] == "Gap" else "Down")
        press("Return")
        assert annotator.session.project.undo_label == "Add boxes to track 1"
    finally:
        go_on.set()
    assert listed(annotator) == ["Off person"]


def test_flags_come_first_and_borrow_a_fix(annotator, start):
    start(SHIFT)
    for frame, track in ((10, 3), (45, 2)):
        annotator.press("Ctrl+1", "0")
        annotator.go_to(frame)
        annotator.click(*centre(PEOPLE[track][frame]))
        annotator.press("X")
    annotator.press("Ctrl+3")
    assert listed(annotator) == ["Flagged", "Flagged: off person"]
    click_row(annotator, "Flagged")
    assert (annotator.session.playhead.frame, annotator.selected()) == (10, [3])
    annotator.press("X")
    annotator.press("Return")
    assert annotator.is_near(2, PEOPLE[2][45], 45)
    annotator.press("X")
    assert (listed(annotator), annotator.session.project.records("flag").all()) == ([], {})
    annotator.press("Shift+X")
    assert (listed(annotator), annotator.session.playhead.frame) == (["Flagged"], 45)


def test_nothing_is_applied_unasked_or_to_a_locked_track(annotator, start):
    start(SHIFT)
    field = annotator.session_view.transport.frame_box
    field.setFocus()
    QTest.keyClick(annotator.window.windowHandle(), Qt.Key.Key_Return)
    annotator.session.view.panel_wanted.emit("Tracks")
    annotator.press("Return", "X")
    assert annotator.session.project.undo_label is None
    annotator.press("F7")
    annotator.press("L")
    assert listed(annotator) == ["Off person"]
    annotator.press("Return")
    assert "locked" in annotator.shown(FindingCard).fix.text()
    assert np.allclose(annotator.box(2, 45), SHIFT[2][45])


def test_following_and_the_queue_take_turns(annotator, start):
    start({1: {1: PEOPLE[1][1]}} | SHIFT)
    click_row(annotator, "Off person")
    annotator.press("0")
    annotator.go_to(1)
    annotator.click(*centre(PEOPLE[1][1]))
    annotator.press("Return", "X")
    assert annotator.session.project.undo_label is None

    annotator.press("P")
    annotator.press("Down")
    assert (annotator.session.playhead.frame, annotator.selected()) == (1, [1])
    annotator.click(*centre(PEOPLE[3][1]))
    strip = annotator.shown(CropStrip)
    annotator.wait(lambda: set(strip.crops.track) == {1})
    annotator.press("Return")
    annotator.press("Return")
    assert len(annotator.truth.track(1)) == len(FRAMES)
    assert np.allclose(annotator.box(2, 45), SHIFT[2][45])

    assert listed(annotator) == ["Off person"]
    annotator.press("F7")
    annotator.press("Return")
    assert annotator.is_near(2, PEOPLE[2][45], 45)


def test_an_edit_ends_the_audit_that_is_under_way(annotator, start, monkeypatch):
    start(SHIFT)
    audit, begun, finished = ranking.audit, [], []

    def slow_at_first(*given):
        begun.append(given)
        for _ in range(300 if len(begun) == 1 else 1):
            findings = audit(*given)
        finished.append(len(begun))
        return findings

    monkeypatch.setattr(ranking, "audit", slow_at_first)
    QTest.keySequence(annotator.window, "Ctrl+Left")
    annotator.wait(lambda: begun)
    QTest.keySequence(annotator.window, "Ctrl+Left")
    assert (listed(annotator), finished) == (["Off person"], [2])


def test_an_empty_queue_says_what_is_lacking(annotator, tmp_path):
    annotator.start()
    annotator.press("F7")
    hint = annotator.shown(QueuePanel).hint
    assert "no truth" in hint.text()
    annotator.press("N")
    annotator.drag((20, 20), (40, 60))
    assert "Detect" in hint.text()


@pytest.mark.parametrize(
    ("analysed", "advice"),
    [(range(101, 121), "Nothing has been audited"), (range(1, 31), "on the 30 of 120 frames")],
)
def test_an_empty_queue_says_how_much_was_audited(
    annotator, numbered_clip, tmp_path, analysed, advice
):
    truth = read_labels(written(tmp_path / "all.txt", PEOPLE)).labels
    labelled = replace(
        truth, boxes=truth.boxes.take(truth.boxes.frame <= 60), covered=np.arange(1, 61)
    )
    write_labels(labelled, tmp_path / "gt.json", "coco")
    found = {track: {f: boxes[f] for f in analysed} for track, boxes in PEOPLE.items()}
    annotator.open(numbered_clip, tmp_path / "gt.json", [written(tmp_path / "d.txt", found, 0.9)])
    annotator.press("Ctrl+3", "F7")
    assert listed(annotator) == []
    assert advice in annotator.shown(QueuePanel).hint.text()
