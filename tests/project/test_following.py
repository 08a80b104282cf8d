import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK
from crowdview.project import Truth, commands
from crowdview.project.commands.following import lay_path, next_own_key

BOX = np.array([0.0, 0, 20, 50])


def laid(truth, frame, first, last, sway=10, gone=(False, False)):
    frames = np.arange(first, last + 1)
    boxes = BOX + np.outer(sway * np.sin((frames - frame) / 4), [1, 0, 0, 0])
    return truth.after(lay_path(truth, truth.on_frame(frame), frames, boxes, gone))


def bounds(truth, frame):
    return [next_own_key(truth, truth.on_frame(frame), way).frame.tolist() for way in (-1, 1)]


@pytest.fixture
def truth():
    blank = Truth.of()
    return laid(blank.after(commands.add(blank, 20, BOX)), 20, 1, 60)


def test_only_the_annotators_own_keyframes_bound_following(truth):
    assert bounds(truth, 30) == [[20], []]
    rows = truth.track(1)
    proposed = rows.frame[rows.keyframe & (rows.frame > 30)][0]
    between = rows.frame[~rows.keyframe & (rows.frame > 30)][0]
    for frame, edit in (
        (proposed, commands.move(truth, truth.on_frame(proposed), BOX + 3)),
        (between, commands.toggle_keyframe(truth, truth.on_frame(between))),
        (proposed, commands.set_occluded(truth, truth.track(1, range(proposed, 61)), True)),
        (between - 1, commands.toggle_outside(truth, 1, between)),
    ):
        assert bounds(truth.after(edit), 25) == [[20], [frame]]


def test_following_again_keeps_own_keyframes_and_what_lies_beyond(truth):
    truth = truth.after(commands.move(truth, truth.on_frame(40), BOX + 3))
    old, new = truth.track(1), laid(truth, 40, 20, 50, sway=-30).track(1)
    same = (old.frame <= 20) | (old.frame == 40) | (old.frame > 50)
    assert np.array_equal(new.id, old.id)
    assert np.allclose(new.box[same], old.box[same])
    assert not np.allclose(new.box[~same], old.box[~same], atol=5)


def test_earlier_boxes_go_once_the_person_is_seen_to_leave(truth):
    assert laid(truth, 20, 1, 50, gone=(False, True)).track(1).frame.tolist() == [*range(1, 51)]


def test_a_lone_box_gets_a_track_and_keeps_its_class():
    truth = Truth.of()
    truth = truth.after(commands.add(truth, 5, BOX, track=NO_TRACK))
    truth = truth.after(commands.set_class(truth, truth.on_frame(5), "pram"))
    truth = laid(truth, 5, 1, 9)
    assert truth.box_count == len(truth.track(1)) == 9
    assert {truth.state.classes[index] for index in truth.track(1).class_index} == {"pram"}


def test_a_locked_track_is_refused(truth):
    truth = truth.after(commands.set_locked(truth, truth.on_frame(20), True))
    with pytest.raises(CrowdviewError, match="locked"):
        laid(truth, 20, 1, 60, sway=3)
