import threading

import numpy as np
import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest

from crowdview.core.boxes import iou
from crowdview.gui.annotate.following import FollowingCard
from crowdview.gui.annotate.views.crops import CropStrip
from crowdview.pipeline import following
from tests.footage.clips import write_clip
from tests.gui.labels import centre
from tests.tracking.walkers import RED, box_at, picture

FRAMES = range(1, 61)


def walker(frame):
    """Swerves, and is behind the wall from about frame 30 to 52."""
    return box_at(10 + 3.4 * frame, 24 + 10 * np.sin(frame / 9))


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walker")
    return {
        name: write_clip(
            folder / f"{name}.mp4", (picture((walker(f), RED), wall=wall) for f in FRAMES), fps=4
        )
        for name, wall in (("open", None), ("wall", slice(110, 195)))
    }


def draw(annotator, frame):
    box = walker(frame)
    annotator.go_to(frame)
    annotator.press("N")
    annotator.drag(box[:2], box[:2] + box[2:])


def on_the_walker(annotator):
    rows = annotator.truth.track(1)
    return set(rows.frame[iou(rows.box, np.array([walker(f) for f in rows.frame])) > 0.6])


def card(annotator):
    return annotator.window.findChild(FollowingCard)


def test_one_box_becomes_a_thinned_track_in_one_undo_step(annotator, clips):
    annotator.start(footage=clips["open"])
    draw(annotator, 20)
    drawn = annotator.box(1)
    annotator.go_to(40)
    before = annotator.pixels()
    annotator.press("P")
    assert "Drag the dashed box" in annotator.last_note()

    annotator.go_to(20)
    annotator.press("P")
    annotator.go_to(40)
    assert annotator.truth.box_count == 1
    assert not np.array_equal(annotator.pixels(), before)
    assert card(annotator).title.text().startswith("60 boxes")
    annotator.wait(lambda: len(annotator.window.findChild(CropStrip).crops) > 1)

    annotator.press("P")
    assert on_the_walker(annotator) == set(FRAMES)
    assert 3 <= annotator.truth.track(1).keyframe.sum() <= 12
    assert np.array_equal(annotator.box(1, 20), drawn)
    assert not card(annotator).isVisible()
    annotator.press("Ctrl+Z")
    assert annotator.truth.box_count == 1


def test_it_says_where_it_lost_the_person_and_carries_on_from_a_correction(annotator, clips):
    annotator.start(footage=clips["wall"])
    draw(annotator, 10)
    annotator.press("P")
    assert card(annotator).stops[0].text() == "1: start of the footage"
    stop, reason = card(annotator).stops[1].text().split(": ")
    assert reason == "lost from sight"
    assert 23 <= int(stop) <= 31
    annotator.push("Accept")
    annotator.press("Shift+P")
    annotator.wait(lambda: annotator.session.playhead.frame == int(stop))

    annotator.go_to(56)
    annotator.drag(centre(annotator.box(1, int(stop))), centre(walker(56)))
    corrected = annotator.box(1)
    annotator.press("P")
    assert card(annotator).stops[0].text().endswith("unseen, so guessed")
    annotator.press("P")
    assert on_the_walker(annotator) >= {*range(1, 24), *range(55, 61)}
    assert np.array_equal(annotator.box(1, 56), corrected)


def test_a_stretch_of_an_imported_track_is_followed_again(annotator, clips):
    imported = {f: np.add(walker(f), [25 * (20 < f < 36), 0, 0, 0]) for f in FRAMES}
    annotator.start({1: imported}, footage=clips["open"])
    annotator.go_to(18)
    annotator.select(1)
    before = annotator.truth.track(1)
    annotator.press("P")
    assert "Follow a stretch again" in annotator.last_note()
    annotator.press("Alt+P")
    annotator.answer(25, 40)
    assert "include frame 18" in annotator.last_note()

    annotator.press("Alt+P")
    annotator.answer(18, 40)
    annotator.press("P")
    after, outside = annotator.truth.track(1), (before.frame <= 18) | (before.frame > 40)
    assert on_the_walker(annotator) == set(FRAMES)
    assert np.array_equal(after.id, before.id)
    for column in ("box", "keyframe", "origin"):
        assert np.array_equal(getattr(after, column)[outside], getattr(before, column)[outside])
    annotator.press("Ctrl+Z")
    assert np.array_equal(annotator.truth.track(1).origin, before.origin)
    assert np.array_equal(annotator.truth.track(1).box, before.box)


def test_a_proposal_is_rejected_or_dropped_without_a_trace(annotator, clips):
    annotator.start(footage=clips["open"])
    draw(annotator, 20)
    for leave in (lambda: annotator.push("Reject"), lambda: annotator.press("Ctrl+Right")):
        annotator.press("P")
        assert card(annotator).isVisible()
        leave()
        assert not card(annotator).isVisible()
        assert annotator.truth.box_count == 1
    assert "proposal was dropped" in annotator.last_note()


def test_a_proposal_outlasts_an_edit_to_something_else(annotator, clips):
    annotator.start(footage=clips["open"])
    draw(annotator, 20)
    annotator.press("P")
    annotator.press("Shift+Y")
    annotator.press("P")
    assert annotator.truth.box_count == len(FRAMES)
    assert annotator.truth.is_checked([20])[0]


def test_the_window_answers_while_following_and_escape_cancels(annotator, clips, monkeypatch):
    annotator.start(footage=clips["open"])
    draw(annotator, 20)
    gate, read, found = threading.Event(), [], following._found

    def slowly(run, frame):
        read.append(frame)
        gate.wait(10)
        return found(run, frame)

    monkeypatch.setattr(following, "_found", slowly)
    QTest.keySequence(annotator.window, QKeySequence("P"))
    annotator.wait(lambda: read)
    assert card(annotator).title.text() == "Following, at frame 20"
    annotator.press("Esc")
    gate.set()
    annotator.wait(lambda: all(t.name != "crowdview-task" for t in threading.enumerate()))
    assert read == [20]
    assert annotator.truth.box_count == 1
    assert not card(annotator).isVisible()
