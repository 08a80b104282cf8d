import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from crowdview.gui.annotate.strip import AnnotateStrip
from crowdview.gui.annotate.views import track_panel
from crowdview.gui.annotate.views.crops import GAP, WIDTH, CropStrip
from crowdview.gui.annotate.views.track_panel import TrackPanel
from tests.gui.annotate.annotator import SHIFT, still
from tests.gui.labels import FOUND, MISSED, centre
from tests.gui.user import LEFT, NO_KEYS

BOX, OTHER = (40, 20, 30, 50), (120, 20, 30, 50)


def keys(annotator, track):
    rows = annotator.truth.track(track)
    return rows.frame[rows.keyframe].tolist()


def test_a_track_is_made_by_dragging_its_ghost_ten_frames_on(annotator):
    annotator.start()
    annotator.press("N")
    annotator.drag((40, 20), (70, 70))
    annotator.press("V")
    annotator.drag((55, 45), (75, 45))
    annotator.press("V", "K")
    assert keys(annotator, 1) == [1, 11, 21]
    assert annotator.is_near(1, (50, 20, 30, 50), frame=6)
    annotator.press("E", "K")
    assert keys(annotator, 1) == [1, 21]
    assert annotator.is_near(1, (50, 20, 30, 50), frame=11)
    annotator.press("O")
    assert annotator.truth.track(1).frame.tolist() == [*range(1, 11), 21]
    annotator.press("O", "Shift+N")
    annotator.drag((120, 20), (150, 70))
    assert annotator.is_near(1, OTHER, frame=11)
    annotator.press("R", "Ctrl+B")
    annotator.answer(30)
    assert annotator.truth.track(1).frame.tolist() == list(range(1, 31))


def test_one_frame_the_tail_or_the_whole_track_is_deleted(annotator):
    annotator.start({1: still(BOX)})
    annotator.select(1)
    annotator.go_to(61)
    annotator.press("Del")
    assert annotator.truth.box_count == 119
    annotator.press("G")
    assert annotator.truth.box_count == 120
    annotator.press("Shift+Del")
    assert annotator.truth.box_count == 60
    annotator.press("Ctrl+Del")
    assert annotator.truth.box_count == 0


def test_a_swap_leaves_earlier_frames_and_the_score_alone(annotator):
    annotator.start({1: still(FOUND), 2: still(MISSED)}, detections=True)
    before = annotator.ap()
    annotator.go_to(50)
    annotator.select(1, 2)
    annotator.press("W")
    assert annotator.is_near(1, FOUND, frame=49)
    assert annotator.is_near(1, MISSED, frame=50)
    assert annotator.ap() == before


def test_a_split_track_is_merged_again_from_two_frames(annotator):
    annotator.start({1: still(BOX)})
    annotator.go_to(40)
    annotator.select(1)
    annotator.press("Alt+M")
    assert annotator.selected() == [2]
    assert annotator.truth.tracks().first.tolist() == [1, 40]
    annotator.press("C")
    annotator.click(*centre(BOX), SHIFT)
    annotator.press("M")
    assert annotator.truth.tracks().boxes.tolist() == [120]
    assert annotator.selected() == [1]


def test_a_straight_track_thins_to_two_keys_in_one_step(annotator):
    annotator.start({1: {frame: (frame, 20, 30, 50) for frame in range(1, 101)}})
    annotator.menu("Thin every track…")
    annotator.answer(1)
    assert keys(annotator, 1) == [1, 100]
    annotator.press("Ctrl+Z")
    assert len(keys(annotator, 1)) == 100
    assert annotator.session.project.undo_label is None


def test_only_labelled_frames_are_scored(annotator):
    annotator.start(detections=True)
    status = annotator.shown(AnnotateStrip).status
    annotator.press("N")
    annotator.drag((10, 50), (30, 90))
    annotator.press("Y", "Esc")
    assert status.text().startswith("Not labelled")
    assert annotator.session.scene().matches is None
    annotator.press("Shift+Y")
    assert status.text() == "Checked: nobody here"
    assert annotator.session.scene().false_alarms.sum() == 2
    annotator.menu("Mark frames as checked…")
    annotator.answer(3, 9)
    annotator.press("U")
    assert annotator.session.playhead.frame == 10


def test_the_list_the_lanes_and_the_crops_lead_to_a_track(annotator):
    annotator.start({1: still(BOX), 2: still(OTHER, range(31, 91))})
    table, strip = annotator.shown(TrackPanel).table, annotator.shown(CropStrip)
    annotator.wait(lambda: table.model().rowCount() == 2)

    def click_cell(row, column):
        place = table.visualRect(table.model().index(row, column)).center()
        QTest.mouseClick(table.viewport(), LEFT, NO_KEYS, place)

    click_cell(1, track_panel.NAME)
    annotator.wait(lambda: len(strip.crops))
    assert strip.crops.frame[[0, -1]].tolist() == [31, 90]
    QTest.mouseClick(strip, LEFT, NO_KEYS, QPoint(3 * (WIDTH + GAP) + 9, 20))
    annotator.settle()
    assert (annotator.session.playhead.frame, annotator.selected()) == (strip.crops.frame[3], [2])
    for _ in range(2):
        annotator.wheel(strip, QPoint(20, 180), 1)
        annotator.settle()
    assert set(np.diff(strip.crops.frame)) == {1}
    click_cell(1, track_panel.LOCK)
    assert annotator.truth.state.locked == {2}

    timeline = annotator.session_view.transport.timeline
    first_lane = QPoint(round(timeline.axis().x(100.5)), timeline.height() - 32)
    QTest.mouseClick(timeline, LEFT, NO_KEYS, first_lane)
    annotator.settle()
    assert (annotator.session.playhead.frame, annotator.selected()) == (100, [1])
    assert [index.row() for index in table.selectionModel().selectedRows()] == [0]
