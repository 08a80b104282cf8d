from dataclasses import replace

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.evaluate import evaluate
from crowdview.formats import FORMATS
from crowdview.project import Project, unnamed_projects
from crowdview.project import commands as c
from tests.formats.support import round_trip
from tests.project.support import (
    BOX,
    assert_same_truth,
    at,
    do,
    keys,
    project_of,
    reopened,
    walk,
)


def keyed(*frames, **options):
    project = Project.new(**options)
    do(project, c.add, frames, [(frame, 20, 30, 60) for frame in frames])
    return project


@pytest.mark.parametrize("make", [lambda: project_of(walk(1, 200)), lambda: keyed(1, 200)])
def test_deleting_one_frame_leaves_the_other_199_where_they_were(make):
    project = make()
    before = project.truth.track(1)
    change = do(project, c.delete, at(project, 61))
    np.testing.assert_array_equal(project.truth.track(1).box, before.box[before.frame != 61])
    assert {60, 62} <= set(keys(project))
    assert (project.truth.box_count, change.go_to) == (199, 61)


def test_deleting_a_tail_or_a_whole_track_takes_its_marks():
    project = project_of(walk(1, 100), walk(1, 9, track=2))
    for frame in (10, 80):
        do(project, c.toggle_outside, 1, frame)
    do(project, c.delete, project.truth.track(1, range(50, 101)))
    assert project.truth.track(1).frame[-1] == 49
    assert project.truth.labels().outside.frame.tolist() == [10]
    do(project, c.delete, project.truth.along(at(project, 1)))
    assert project.truth.tracks().track.tolist() == [2]
    assert not len(project.truth.labels().outside)


def test_a_move_makes_a_keyframe_and_changes_only_the_frames_between_its_neighbours():
    project = keyed(1, 100, 300, 400)
    change = do(project, c.move, at(project, 200), (200, 120, 30, 60))
    assert keys(project) == [1, 100, 200, 300, 400]
    assert change.frames.tolist() == list(range(101, 300))
    assert at(project, 150).box.tolist() == [[150, 70, 30, 60]]
    assert [at(project, n).origin[0] for n in (150, 200)] == [Origin.INTERPOLATED, Origin.DRAWN]


def test_several_boxes_move_row_for_row():
    project = project_of(walk(1, 3, track=2), walk(1, 3), BoxTable.build(2, BOX))
    rows = project.truth.on_frame(2).take(np.array([2, 0, 1]))
    boxes = rows.box + np.array([[1], [2], [3]])
    do(project, c.move, rows, boxes)
    assert [project.truth.pick(2, n).box[0].tolist() for n in rows.id] == boxes.tolist()


def test_a_preview_and_a_click_change_nothing():
    project = keyed(1, 9)
    before, row = project.truth, at(project, 5)
    assert before.after(c.move(before, row, BOX)).pick(5, row.id).box.tolist() == [list(BOX)]
    assert do(project, c.move, row, row.box) is None
    assert (project.truth, project.edit_count) == (before, 1)


def test_looking_makes_no_undo_step_and_no_file():
    project = project_of(walk(1, 9))
    assert [len(project.truth.on_frame(n)) for n in range(1, 11)] == [1] * 9 + [0]
    assert (project.undo_label, project.undo(), project.problem) == (None, None, None)
    project.close()
    assert unnamed_projects() == []


def test_a_resize_drops_the_area_and_cuts_the_visible_box_and_a_move_does_neither():
    given = {"attributes": {"area": 5, "pose": "left"}, "visible_box": (10, 20, 30, 30)}
    project = project_of(BoxTable.build(1, BOX, track=1, **given))
    do(project, c.move, at(project, 1), (15, 20, 30, 60))
    assert at(project, 1).attributes[0] == given["attributes"]
    assert at(project, 1).visible_box.tolist() == [[15, 20, 30, 30]]
    do(project, c.move, at(project, 1), (35, 20, -20, 60))
    assert at(project, 1).attributes[0] == {"pose": "left"}
    assert at(project, 1).visible_box.tolist() == [[15, 20, 20, 30]]
    assert project.truth.original.on_frame(1).attributes[0] == {"area": 5, "pose": "left"}


@pytest.mark.parametrize("box", [(0, 0, 0, 5), (np.nan, 0, 5, 5), (0, 0, np.inf, 5)])
def test_what_is_no_box_is_refused(box):
    with pytest.raises(CrowdviewError, match="box"):
        c.add(Project.new().truth, 1, box)


@pytest.mark.parametrize("format", FORMATS)
def test_one_keyframe_is_one_box_shown_scored_and_exported(format, tmp_path):
    project = keyed(50)
    do(project, c.mark_checked, range(100, 101), True, 100)
    labels = replace(project.truth.labels(), size=(640, 480))
    assert [n for n in range(1, 101) if len(project.truth.on_frame(n))] == [50]
    assert evaluate(labels, labels).ap == 1
    assert round_trip(labels, tmp_path, format).boxes.frame.tolist() == [50]


def test_adopted_boxes_stay_counted_through_a_nudge():
    project = project_of(walk(1, 3))
    do(project, c.adopt, 2, BOX)
    do(project, c.snap, at(project, 1), BOX)
    do(project, c.move, at(project, 1), np.add(BOX, 1))
    assert project.truth.adopted_count == 2


def test_paste_goes_on_with_a_track_where_it_can():
    project = project_of(walk(1, 1), BoxTable.build(1, BOX))
    copied = c.copy(project.truth, project.truth.on_frame(1))
    do(project, c.paste, 2, copied)
    do(project, c.paste, 2, copied, offset=(5, 0))
    assert sorted(project.truth.on_frame(2).track) == [NO_TRACK, NO_TRACK, 1, 2]
    assert at(project, 2, track=2).box[0, 0] == 7


def test_flags_over_a_range_get_keyframes_at_its_edges():
    project = keyed(1, 100)
    before = project.truth.track(1).box
    change = do(project, c.set_occluded, project.truth.track(1, range(20, 31)), True)
    rows = project.truth.track(1)
    assert rows.frame[rows.occluded].tolist() == list(range(20, 31))
    assert (keys(project), change.go_to) == ([1, 20, 31, 100], 20)
    np.testing.assert_array_equal(rows.box, before)


def test_occluding_a_key_is_the_same_after_reopening(tmp_path):
    direct, other = keyed(1, 50, 100), keyed(1, 50, 100)
    other.save_as(tmp_path / "p.crowdview")
    other = reopened(other)
    for project in (direct, other):
        do(project, c.set_occluded, at(project, 50), True)
    assert_same_truth(direct.truth, other.truth)
    assert direct.truth.track(1).occluded.sum() == 1


def test_class_visibility_and_visible_box():
    project = project_of(walk(1, 3))
    do(project, c.set_class, at(project, 3), "car")
    do(project, c.set_visibility, project.truth.track(1), 0.5)
    do(project, c.set_visible_box, project.truth.track(1), (0, 0, 99, 50))
    labels = project.truth.labels()
    assert (labels.classes, labels.people().frame.tolist()) == (("person", "car"), [1, 2])
    assert labels.boxes.visibility.tolist() == [0.5] * 3
    assert labels.boxes.visible_box.tolist() == [[2 * n, 20, 30, 30] for n in (1, 2, 3)]


def test_a_typed_class_means_a_person_here_as_it_will_in_an_export(tmp_path):
    project = project_of(walk(1, 3))
    do(project, c.set_class, at(project, 3), "Pedestrian.")
    labels = project.truth.labels()
    assert len(labels.people()) == len(round_trip(labels, tmp_path, "coco").people()) == 3


def test_an_ignore_region_absorbs_detections():
    project = project_of(walk(1, 5))
    do(project, c.add_region, 1, 5, (200, 0, 200, 200))
    found = project_of(walk(1, 5, score=0.5), walk(1, 5, track=2, x=250, score=0.9)).truth
    assert evaluate(project.truth.labels(), found.labels()).ap == 1


def test_a_locked_track_cannot_change_and_a_hidden_one_is_still_exported():
    project = project_of(walk(1, 9), walk(20, 29, track=2))
    do(project, c.set_locked, at(project, 1), True)
    do(project, c.set_hidden, at(project, 1), True)
    truth, row = project.truth, at(project, 6)
    for refused in (
        lambda: c.move(truth, row, BOX),
        lambda: c.delete(truth, row),
        lambda: c.add(truth, 12, BOX, track=1),
        lambda: c.merge(truth, truth.labels().boxes),
    ):
        with pytest.raises(CrowdviewError, match="Track 1 is locked"):
            refused()
    assert truth.is_hidden(truth.labels().boxes).tolist() == [True] * 9 + [False] * 10


def test_only_checked_frames_and_those_with_boxes_are_labelled():
    project = keyed(5)
    assert do(project, c.mark_checked, range(1, 3), True, 9).frames.tolist() == [1, 2]
    assert project.truth.labels().covered.tolist() == [1, 2, 5]
    assert project.truth.labels([2, 3, 5]).covered.tolist() == [2, 5]
    imported = project_of(walk(1, 2))
    do(imported, c.mark_checked, range(2, 5), False, 6)
    assert imported.truth.labels().covered.tolist() == [1, 2, 5, 6]
    assert imported.undo().frames.tolist() == [2, 3, 4]
    assert imported.truth.labels().covered is None


def test_combined_edits_are_one_step_and_a_stale_edit_is_refused():
    project = project_of(walk(1, 9))
    before, stale = project.truth, c.delete(project.truth, at(project, 1))
    steps = (
        lambda truth: c.split(truth, 1, 5),
        lambda truth: c.move(truth, truth.on_frame(6), BOX),
        lambda truth: c.delete(truth, truth.on_frame(9)),
    )
    do(project, c.combine, "Fix", *steps)
    assert (project.undo_label, project.truth.track(2).frame.tolist()) == ("Fix", [5, 6, 7, 8])
    with pytest.raises(CrowdviewError, match="has changed"):
        project.apply(stale)
    assert project.undo().go_to == 5
    assert_same_truth(project.truth, before)
