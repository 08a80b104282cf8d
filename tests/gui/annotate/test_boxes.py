import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QInputDialog, QLineEdit

from crowdview.core.table import Origin
from crowdview.gui.annotate.views.box_panel import BoxPanel
from crowdview.gui.annotate.views.display import AdjustmentPanel
from tests.gui.annotate.annotator import SHIFT, still
from tests.gui.labels import FOUND, MISSED, STRAY, centre
from tests.gui.user import NO_KEYS

BOX, OTHER = (40, 20, 30, 50), (120, 20, 30, 50)


def test_truth_starts_from_nothing_by_a_drag_or_by_two_clicks(annotator):
    annotator.start()
    annotator.press("N")
    annotator.hold((5, 5), (30, 30))
    annotator.press("Esc")
    annotator.let_go((30, 30))
    assert annotator.session.truth.source is None
    assert annotator.truth.is_blank

    annotator.press("N")
    annotator.drag((70, 70), (40, 20))
    assert annotator.selected() == [1]
    annotator.press("N")
    annotator.click(120, 20)
    annotator.click(150, 70)
    assert annotator.is_near(1, BOX)
    assert annotator.is_near(2, OTHER)
    assert set(annotator.truth.on_frame(1).origin) == {Origin.DRAWN}
    annotator.press("Ctrl+Z", "Ctrl+Z")
    assert annotator.truth.is_blank


def test_a_box_is_resized_from_every_edge_and_corner_and_moved_past_the_image(annotator):
    annotator.start({1: still(BOX)})
    for across, x in enumerate((40, 55, 70)):
        for down, y in enumerate((20, 45, 70)):
            annotator.drag((x, y), (x + 6, y + 4))
            moves = np.array([across == 0, down == 0, across == 2, down == 2])
            corners = (40, 20, 70, 70) + np.array([6, 4, 6, 4]) * (moves | (not moves.any()))
            assert annotator.is_near(1, (*corners[:2], *(corners[2:] - corners[:2])))
            annotator.press("Ctrl+Z")
    annotator.drag((55, 45), (2, 45))
    assert annotator.is_near(1, (-13, 20, 30, 50))


def test_a_drag_lands_where_the_pointer_does(annotator):
    annotator.start({1: still(BOX, [1, 2])})
    annotator.wheel(annotator.session_view.canvas, annotator.on_canvas(55, 45), 1)
    annotator.drag((55, 45), (75, 50))
    annotator.drag((90, 75), (95, 80))
    assert annotator.session_view.devicePixelRatioF() == float(os.environ.get("QT_SCALE_FACTOR", 1))
    assert np.allclose(annotator.box(1), (60, 25, 35, 55), atol=0.25)


@pytest.mark.parametrize("factor", ["1.5", "2"])
def test_the_same_drag_gives_the_same_box_on_a_denser_screen(factor):
    test = f"{__file__}::test_a_drag_lands_where_the_pointer_does"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    environment = os.environ | {"QT_SCALE_FACTOR": factor}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_any_box_in_a_pile_is_picked_and_dragged(annotator):
    annotator.start({1: still((20, 5, 80, 85)), 2: still(BOX), 3: still(BOX)})
    picked = []
    for _ in range(3):
        annotator.click(55, 45)
        picked += annotator.selected()
    assert picked == [2, 3, 1]
    annotator.drag((55, 45), (65, 45))
    assert annotator.is_near(1, (30, 5, 80, 85))
    assert annotator.is_near(2, BOX)


def test_many_are_moved_nudged_copied_and_deleted_together(annotator):
    annotator.start({1: still(BOX, [1, 2]), 2: still(OTHER, [1, 2])})
    annotator.hold((30, 5), (160, 80), SHIFT)
    annotator.let_go((160, 80))
    assert annotator.selected() == [1, 2]
    annotator.drag((55, 45), (60, 45))
    annotator.press("Ctrl+Down", "Ctrl+Shift+Left", "Alt+Right")
    assert annotator.is_near(1, (35, 21, 31, 50))
    assert annotator.is_near(2, (115, 21, 31, 50))
    annotator.press("Ctrl+C", "Ctrl+V")
    assert annotator.selected() == [3, 4]
    assert not annotator.is_near(3, annotator.box(1))
    annotator.press("Del", "Tab")
    annotator.click(*centre(OTHER), SHIFT)
    annotator.press("Ctrl+X")
    assert len(annotator.truth.on_frame(1)) == 0


def test_locked_boxes_stay_and_hidden_ones_cannot_be_seen_or_picked(annotator):
    annotator.start({1: still(BOX)})
    annotator.select(1)
    annotator.press("L", "Del")
    assert "locked" in annotator.last_note()
    annotator.drag((55, 45), (65, 45))
    assert annotator.is_near(1, BOX)
    annotator.press("L", "H", "Esc")
    annotator.click(*centre(BOX))
    assert annotator.selected() == []
    annotator.press("Shift+H")
    annotator.click(*centre(BOX))
    assert annotator.selected() == [1]


def test_looking_around_changes_nothing(annotator):
    annotator.start({1: still(BOX)})
    before = annotator.truth
    annotator.select(1)
    annotator.press("F", "V", "R", "E", "D", "Tab")
    annotator.hold((55, 45), (90, 45))
    annotator.press("F")
    annotator.let_go((90, 45))
    assert annotator.session.truth.source is annotator.truth is before
    assert annotator.session.project.undo_label is None


def test_marks_and_score_follow_a_drag_before_it_is_saved(annotator):
    annotator.start({1: still(FOUND), 2: still(MISSED)}, detections=True)
    before = annotator.ap()
    annotator.hold(centre(MISSED), centre(STRAY))
    assert not annotator.session.scene().missed.any()
    assert (during := annotator.ap()) > before
    assert annotator.session.project.undo_label is None
    annotator.let_go(centre(STRAY))
    assert annotator.ap() == during
    annotator.go_to(50)
    annotator.press("Ctrl+Z")
    assert (annotator.session.playhead.frame, annotator.ap()) == (1, before)
    annotator.press("Ctrl+Shift+Z")
    assert annotator.ap() == during


def test_detections_are_adopted_and_snapped_to(annotator):
    annotator.start({1: still((13, 47, 20, 40))}, detections=True)
    annotator.select(1)
    annotator.press("S")
    annotator.point_at(*centre(STRAY))
    annotator.press("A")
    assert annotator.is_near(1, FOUND)
    assert annotator.is_near(2, STRAY)
    annotator.press("Esc", "A")
    assert "already" in annotator.last_note()
    assert annotator.truth.adopted_count == 2
    annotator.click(*centre(STRAY))
    annotator.press("V", "A")
    assert len(annotator.truth.track(2)) == 11, "the selected track goes on"
    annotator.press("Ctrl+Z")

    annotator.menu("Start the truth from this run")
    annotator.push("Replace")
    assert annotator.truth.adopted_count == annotator.truth.box_count == 240
    annotator.press("Ctrl+Z")
    assert annotator.truth.adopted_count == 2


def test_fields_are_set_over_a_range_of_frames(annotator):
    annotator.start({1: still(BOX)})
    annotator.select(1)
    annotator.session.view.panel_wanted.emit("Box")
    panel = annotator.shown(BoxPanel)
    annotator.wait(panel.scope.isVisible)
    annotator.type(panel.numbers[0], "42")
    annotator.pick(panel.scope, "Frames")
    annotator.focus()
    annotator.type(panel.last, "5")
    annotator.type(panel.visibility, "40")
    annotator.session_view.canvas.setFocus()
    annotator.press("Q", "I", "B")
    annotator.drag((42, 20), (72, 45))
    QTest.keyClick(panel.kind, Qt.Key.Key_Down)
    dialog = annotator.shown(QInputDialog)
    QTest.keyClicks(dialog.findChild(QLineEdit), "cyclist")
    annotator.push("OK", dialog)
    rows, first_five = annotator.truth.track(1), np.arange(120) < 5
    assert rows.box[0, 0] == 42
    assert np.allclose(rows.visible_box[4], (40, 20, 30, 25), atol=0.4)
    for flags in (rows.occluded, rows.ignore, rows.visibility == 0.4, rows.class_index == 1):
        assert (flags == first_five).all()

    annotator.press("I", "Esc")
    annotator.drag((55, 45), (65, 45))
    assert annotator.is_near(1, (52, 20, 30, 50)), "a box of another class is still edited"


def test_an_area_to_ignore_absorbs_a_false_alarm(annotator):
    annotator.start({1: still(FOUND)}, detections=True)
    annotator.press("Shift+I")
    annotator.answer(1, 10)
    annotator.drag((100, 40), (140, 94))
    assert not annotator.session.scene().false_alarms.any()
    annotator.go_to(11)
    assert annotator.session.scene().false_alarms.any()


def test_the_right_button_offers_what_can_be_done(annotator):
    annotator.start({1: still(BOX)})
    place = annotator.on_canvas(*centre(BOX))
    QTest.mouseClick(annotator.session_view.canvas, Qt.MouseButton.RightButton, NO_KEYS, place)
    menu = QApplication.activePopupWidget()
    (item,) = [item for item in menu.actions() if item.text().startswith("Delete the whole")]
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, NO_KEYS, menu.actionGeometry(item).center())
    assert annotator.truth.box_count == 0


def test_brightness_changes_only_the_picture(annotator):
    annotator.start()
    before, image = annotator.pixels().mean(), annotator.session.playhead.still.image.copy()
    annotator.press(*["Ctrl+."] * 5)
    assert annotator.pixels().mean() > before + 2
    assert (annotator.session.playhead.still.image == image).all()
    annotator.session.view.panel_wanted.emit("Picture")
    assert annotator.shown(AdjustmentPanel).brightness.value() == 50
    annotator.push("Reset")
    assert annotator.pixels().mean() == before
