from dataclasses import replace

import numpy as np
import pytest

from crowdview.core.boxes import iou
from crowdview.core.table import BoxTable
from crowdview.tracking.following import SearchFrame, StopReason
from crowdview.tracking.following.search import follow_path
from tests.tracking.walkers import BLUE, RED, box_at, picture

FPS = 10


def red(frame):
    return box_at(10 + 4 * frame)


def blue(frame):
    return box_at(210 - 4 * frame, 26)


def view(frame, figures, found=(), labelled=(), wall=None):
    found = BoxTable.build(frame, found, score=0.9)
    return SearchFrame(
        frame, frame / FPS, picture(*figures, wall=wall), found, np.reshape(labelled, (-1, 4))
    )


def least_overlap(result, walker):
    return iou(result.boxes, np.array([walker(frame) for frame in result.frames])).min()


def test_it_finds_the_person_again_after_someone_passes_in_front():
    def crossing(f):
        found = [blue(f)] if abs(f - 25) < 4 else [red(f), blue(f)]
        return view(f, [(red(f), RED), (blue(f), BLUE)], found)

    result = follow_path(map(crossing, range(5, 46)), red(5))
    assert (result.stop, result.stop_frame) == (StopReason.FOOTAGE, 45)
    assert least_overlap(result, red) > 0.7


def test_it_does_not_pass_to_someone_who_walks_in_front_and_takes_over_the_detectors_track():
    def passing(f):
        own = red(min(f, 12))
        other = red(f) + np.array([max(12 - f, 0) * -6, 2, 0, 0])
        found = [other] if 11 <= f <= 16 else [own, other] if f < 11 else [other, own]
        seen = view(f, [(own, RED), (other, BLUE)], found)
        return replace(seen, found=replace(seen.found, track=np.arange(len(found))))

    result = follow_path(map(passing, range(5, 36)), red(5))
    assert result.stop_frame == 35
    assert iou(result.boxes[-1], red(12)) > 0.7


def test_frames_that_are_skipped_get_boxes_too():
    views = (view(f, [(red(f), RED)], [red(f)]) for f in range(31, 0, -2))
    result = follow_path(views, red(31))
    assert result.frames.tolist() == list(range(31, 0, -1))
    assert least_overlap(result, red) > 0.8


def test_someone_drawn_on_the_way_out_is_followed_no_further():
    def leaving(f):
        return view(f, [(box_at(228), RED)], [box_at(228)])

    views, inside = map(leaving, range(20, 30)), (view(1, [(red(1), RED)]), red(1))
    result = follow_path(views, box_at(228), examples=[inside])
    assert (result.stop, result.stop_frame) == (StopReason.EDGE, 20)


def test_it_does_not_go_on_with_a_double_who_is_labelled():
    def double(f):
        return red(f) + np.array([0, 3, 0, 0])

    def follow(*, labelled):
        views = (
            view(f, [(red(f), RED)], [red(f)])
            if f < 15
            else view(f, [(double(f), RED)], [double(f)], [double(f)] * labelled)
            for f in range(1, 46)
        )
        return follow_path(views, red(1))

    assert follow(labelled=False).stop_frame == 45
    result = follow(labelled=True)
    assert (result.stop, result.stop_frame) == (StopReason.TAKEN, 14)


def test_the_drawn_box_sets_the_shape_and_detections_may_run_out():
    loose = np.array([-3, -3, 6, 6])
    views = (view(f, [(red(f), RED)], [red(f)] * (f < 20)) for f in range(1, 41))
    result = follow_path(views, red(1) + loose)
    assert result.stop_frame == 40
    assert least_overlap(result, lambda f: red(f) + loose) > 0.75


def test_it_reads_no_further_than_the_edge_of_the_picture():
    frames = iter(range(30, 90_000))
    result = follow_path((view(f, [(red(f), RED)]) for f in frames), red(30))
    assert result.stop is StopReason.EDGE
    assert 50 <= result.stop_frame < next(frames) < 60


def test_a_goal_chooses_between_two_who_look_alike():
    def walker(f, way):
        return box_at(110 + way * max(f - 10, 0) * 3)

    def parting(f):
        both = [walker(f, -1), walker(f, 1)]
        return view(f, [(box, RED) for box in both], both)

    for way in (-1, 1):
        result = follow_path(
            map(parting, range(1, 36)), walker(1, way), (parting(35), walker(35, way))
        )
        assert result.stop is StopReason.KEY
        assert least_overlap(result, lambda f, way=way: walker(f, way)) > 0.7


def test_someone_whose_feet_are_out_of_the_picture_is_followed():
    def near(f):
        return box_at(10 + 4 * f, 64)

    result = follow_path((view(f, [(near(f), RED)], [near(f)]) for f in range(1, 31)), near(1))
    assert result.stop_frame == 30
    assert least_overlap(result, near) > 0.8


@pytest.mark.parametrize("box", [(50, 40, 0.3, 0.3), (-900, 5, 20, 48), (-5e4, -5e4, 1e5, 1e5)])
def test_any_box_gives_boxes_that_can_be_saved(box):
    result = follow_path(
        (view(f, [(red(f), RED)], [red(f)]) for f in range(1, 9)), np.array(box, float)
    )
    assert np.isfinite(result.boxes).all()
    assert (result.boxes[:, 2:] > 0).all()


@pytest.mark.parametrize("way", [-1, 1])
@pytest.mark.parametrize("cue", ["clothes", "track", "label"])
def test_one_cue_decides_between_two_who_come_out_of_hiding(cue, way):
    own, other = box_at(110 + 22 * way), box_at(110 - 20 * way)

    def scene(f):
        boxes = [box_at(110)] if f < 10 else [] if f < 22 else [own, other]
        figures = zip(boxes, [RED, BLUE if cue == "clothes" else RED], strict=False)
        seen = view(f, figures, boxes, boxes[1:] if cue == "label" else ())
        tracks = np.arange(len(boxes)) if cue == "track" else seen.found.track
        return replace(seen, found=replace(seen.found, track=tracks))

    result = follow_path(map(scene, range(1, 36)), box_at(110))
    assert iou(result.boxes[-1], own) > 0.7
