from dataclasses import replace

import numpy as np
import pytest

from crowdview.core.boxes import to_corners
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable
from crowdview.evaluate import evaluate
from crowdview.project import Project
from crowdview.project import commands as c
from tests.formats.support import round_trip
from tests.project.support import (
    BOX,
    assert_same_rows,
    assert_same_truth,
    at,
    do,
    keys,
    labels_of,
    project_of,
    walk,
)


def test_swapping_crossing_tracks_leaves_earlier_frames_and_ap_alone():
    project = project_of(walk(1, 100), walk(1, 100, track=2, x=200, speed=-2))
    do(project, c.thin, [1, 2], 1)
    found, before = labels_of(walk(1, 80, x=9, score=np.arange(80))), project.truth
    change = do(project, c.swap, 1, 2, 50)
    after = project.truth
    assert_same_rows(after.labels(range(1, 49)).boxes, before.labels(range(1, 49)).boxes)
    assert after.on_frame(49).track.tolist() == [1, 2]
    assert (at(project, 100).box[0, 0], change.go_to) == (0, 50)
    assert 0 < evaluate(after.labels(), found).ap == evaluate(before.labels(), found).ap


def test_thinning_a_straight_track_leaves_two_keys_in_one_step():
    project = project_of(walk(1, 100))
    before = project.truth
    do(project, c.thin, [1], 1)
    assert (keys(project), project.edit_count, project.truth.box_count) == ([1, 100], 1, 100)
    project.undo()
    assert_same_truth(project.truth, before)


@pytest.mark.parametrize("tolerance", [0, 1, 5])
def test_thinning_keeps_every_edge_within_the_tolerance(tolerance):
    rows = BoxTable.concatenate([walk(1, 150), walk(160, 300), walk(1, 99, track=2)])
    rows.box[:] += np.random.default_rng(0).normal(0, 0.3, rows.box.shape).cumsum(axis=0)
    project = project_of(rows)
    before = project.truth.labels().boxes
    do(project, c.thin, [1, 2], tolerance)
    after = project.truth.labels().boxes
    assert np.abs(to_corners(after.box) - to_corners(before.box)).max() <= tolerance + 1e-9
    assert {1, 150, 160, 300} <= set(keys(project))
    assert after.keyframe.mean() <= {0: 1, 1: 0.4, 5: 0.05}[tolerance]


def test_toggling_a_keyframe():
    project = Project.new()
    do(project, c.add, [1, 5, 9], [BOX, (50, 20, 30, 60), BOX])
    do(project, c.toggle_keyframe, at(project, 3))
    do(project, c.toggle_keyframe, at(project, 5))
    assert (keys(project), at(project, 6).box[0, 0]) == ([1, 3, 9], 20)
    assert project.truth.keyframes_around(1, 3) == (1, 9)
    with pytest.raises(CrowdviewError, match="starts or stops"):
        c.toggle_keyframe(project.truth, at(project, 9))


def test_two_keys_and_an_outside_mark_export_as_three_marks(tmp_path):
    project = Project.new()
    do(project, c.add, [1, 11], [BOX, (50, 20, 30, 60)])
    do(project, c.toggle_outside, 1, 11)
    do(project, c.mark_checked, range(1, 21), True, 20)
    back = round_trip(project.truth.labels(), tmp_path, "cvat")
    assert back.boxes.frame[back.boxes.keyframe].tolist() == [1, 10]
    assert (back.outside.frame.tolist(), len(back.boxes)) == ([11], 10)


def test_outside_lasts_until_the_next_key_and_can_be_taken_back():
    project = project_of(walk(1, 100))
    do(project, c.thin, [1], 0)
    do(project, c.toggle_outside, 1, 40)
    assert project.truth.track(1).frame.tolist() == [*range(1, 40), 100]
    do(project, c.add, 90, BOX, track=1)
    assert project.truth.track(1).frame.tolist() == [*range(1, 40), *range(90, 101)]
    do(project, c.toggle_outside, 1, 40)
    assert (project.truth.box_count, len(project.truth.outside)) == (100, 0)


def test_split_and_merge_move_no_box_and_invent_none():
    project = project_of(walk(1, 100), walk(110, 120, track=7))
    do(project, c.thin, [1], 0)
    boxes = project.truth.labels().boxes.box
    do(project, c.split, 1, 41)
    assert (keys(project), keys(project, 8)) == ([1, 40], [41, 100])
    do(project, c.merge, project.truth.labels([1, 50, 110]).boxes)
    np.testing.assert_array_equal(project.truth.track(1).box, boxes)
    assert do(project, c.fill_gaps, 1).frames.tolist() == list(range(101, 110))


def test_impossible_track_edits_say_why():
    truth = project_of(walk(1, 10), walk(8, 20, track=2)).truth
    for message, refused in {
        "track 1 and track 2 are both on frame 8": lambda: c.merge(truth, truth.on_frame(9)),
        "two or more tracks": lambda: c.merge(truth, truth.track(1)),
        "one part empty": lambda: c.split(truth, 1, 1),
        "no track 3": lambda: c.swap(truth, 1, 3, 5),
        "already has a box on frame 5": lambda: c.add(truth, 5, BOX, track=1),
        "Select a box": lambda: c.delete(truth, truth.on_frame(99)),
        "count from 1": lambda: c.add(truth, 0, BOX),
    }.items():
        with pytest.raises(CrowdviewError, match=message):
            refused()


@pytest.mark.parametrize("to_frame", [2, 90])
def test_propagating_a_lone_box_makes_it_a_track(to_frame):
    project = project_of(BoxTable.build(20, BOX))
    do(project, c.propagate, project.truth.on_frame(20), to_frame)
    rows, ends = project.truth.track(1), sorted([20, to_frame])
    assert (keys(project), project.truth.box_count) == (ends, ends[1] - ends[0] + 1)
    assert (rows.box == BOX).all()
    assert rows.on_frame(20).id.tolist() == [1]


def test_tracks_keep_to_the_step_of_the_labelled_frames():
    rows = walk(1, 10)
    rows = replace(rows, frame=rows.frame * 3)
    project = project_of(rows, covered=np.arange(3, 61, 3))
    do(project, c.thin, [1], 0.5)
    do(project, c.add, 42, BOX, track=1)
    assert keys(project) == [3, 30, 42]
    assert project.truth.track(1).frame.tolist() == list(range(3, 43, 3))


def test_the_track_list():
    project = project_of(walk(5, 200, track=3), walk(1, 2), BoxTable.build(1, BOX))
    do(project, c.thin, [3], 1)
    tracks = project.truth.tracks()
    found = np.column_stack([tracks.track, tracks.first, tracks.last, tracks.boxes])
    assert found.tolist() == [[1, 1, 2, 2], [3, 5, 200, 196]]
    assert tracks.keyframes.tolist() == [2, 2]
    assert not len(Project.new().truth.tracks())
