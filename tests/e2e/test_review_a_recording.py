"""An operator's whole job, on the first second and a half of the demo scene."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from crowdview.analytics.geometry import feet, inside
from crowdview.demo import camera, save_demo
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.gui.review.clips import ClipDialog
from crowdview.gui.review.events_panel import EventsPanel
from crowdview.gui.review.model import ReviewModel
from crowdview.gui.review.questions import IntervalDialog, RuleDialog
from crowdview.pipeline.counting import count_labels

FRAMES = 36
LINE = (330, 412), (700, 438)
EXCLUDED = (500, 180), (700, 180), (700, 280), (500, 280)


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "FRAME_COUNT", FRAMES)
    return save_demo(tmp_path / "demo")


def enter(user, kind, text=""):
    """Type into a dialog that has just opened, and press Enter."""
    dialog = user.shown(kind)
    QTest.keyClicks(dialog.focusWidget(), text)
    QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)


def detail(image, box):
    """The share of neighbouring pixels in a box that differ."""
    x, y, width, height = box.round().astype(int)
    return np.mean(np.abs(np.diff(image[y : y + height, x : x + width, 1].astype(int))) > 6)


def test_from_opening_footage_to_a_masked_clip_and_counts(user, demo, tmp_path):
    user.press("Ctrl+O")
    user.choose(demo.video)
    user.wait(lambda: user.session_view and user.session.playhead.is_indexed)
    session, review = user.session, user.session.findChild(ReviewModel)
    truth = read_labels(demo.truth, role="truth").labels

    user.press("L")
    user.drag(*LINE)
    user.press("Shift+A")
    for corner in EXCLUDED:
        user.click(*corner)
    user.press("Return")
    user.menu("Add a rule…")
    user.pick(user.shown(RuleDialog).kind, "Someone crosses")
    user.push("Add", user.shown(RuleDialog))
    true = count_labels(truth, session.playhead.times, review.places.all()).lines["Line 1"]
    assert len(true.crossings) > 1
    user.wait(lambda: session.runs.shown and session.runs.shown.finished)
    user.wait(lambda: len(review.tally.events) == len(true.crossings))

    user.press(*"R" * (len(true.crossings) + 1))
    assert session.notes.all[-1] == "Every event is reviewed."
    assert user.shown(EventsPanel).status.text().startswith(f"{len(true.crossings)} of ")

    user.press("Home", "V", "I", "V", "O")
    assert not inside(feet(review.person.in_view().box), EXCLUDED).any()
    user.press("E")
    enter(user, ClipDialog, "e")
    user.choose(tmp_path / "clip.mp4")
    user.wait((tmp_path / "clip.mp4").exists)
    with open_footage(tmp_path / "clip.mp4") as clip, open_footage(demo.video) as original:
        assert clip.frame_count == 11
        masked, clear, people = clip.read(1), original.read(11), truth.boxes.on_frame(11)
    plain = people.box[(people.visibility > 0.9) & (people.box[:, :2] > 0).all(axis=1)]
    assert len(plain) > inside(feet(plain), EXCLUDED).sum() > 0
    assert all(detail(masked, box) < detail(clear, box) / 2 for box in plain)

    user.settle()
    user.press("Shift+E")
    enter(user, IntervalDialog)
    user.choose(tmp_path / "counts.csv")
    user.wait((tmp_path / "counts.csv").exists)
    (row,) = csv.DictReader((tmp_path / "counts.csv").read_text("utf-8-sig").splitlines())
    counted = int(row["Line 1 forward"]), int(row["Line 1 backward"])
    assert (row["Analysed %"], counted) == ("100", (true.forward, true.backward))
