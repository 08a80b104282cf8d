import json
from dataclasses import replace

import numpy as np
import pytest

from crowdview.audit.background import BackgroundCheck
from crowdview.audit.checks.missing import find_missing
from crowdview.audit.evidence import Evidence
from crowdview.audit.ranking import audit
from crowdview.core.boxes import iou
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.formats import write_labels
from tests.footage.clips import write_clip
from tests.pipeline.stage import figure, film, picture
from tests.tracking import walkers as figures

FRAMES = np.arange(1, 41)
PLACES = {1: [(10 + 5 * f, 4) for f in FRAMES], 2: [(215 - 5 * f, 92) for f in FRAMES]}


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    pictures = (picture(*places) for places in zip(*PLACES.values(), strict=True))
    return film(tmp_path_factory.mktemp("audit") / "video.mp4", pictures)


def walkers(**columns):
    boxes = [(*place, *figure().shape[1::-1]) for places in PLACES.values() for place in places]
    return BoxTable.build(np.tile(FRAMES, 2), boxes, track=np.repeat([1, 2], 40), **columns)


def findings(video, truth, found=None):
    found = walkers(score=0.95) if found is None else found
    with open_footage(video) as footage:
        return audit(Labels(truth), [Labels(found)], BackgroundCheck(footage))


def stretch(table):
    return (table.track == 1) & (table.frame >= 15) & (table.frame <= 26)


def moved(table):
    return replace(table, box=table.box + np.outer(stretch(table), [18, 0, 0, 0]))


def test_correct_truth_has_no_findings(video):
    assert findings(video, walkers()) == []


@pytest.mark.parametrize(
    ("spoil", "kinds", "first", "last"),
    [
        (lambda t: t.take(t.track == 2), {"unlabelled"}, 1, 40),
        (lambda t: t.take(~stretch(t)), {"gap"}, 15, 26),
        (lambda t: t.take((t.track == 2) | (t.frame > 14)), {"late_start"}, 1, 14),
        (lambda t: t.take((t.track == 2) | (t.frame < 27)), {"early_stop"}, 27, 40),
        (moved, {"off_person", "jump"}, 15, 26),
    ],
)
def test_one_finding_covers_the_whole_stretch_of_an_error(video, spoil, kinds, first, last):
    best = findings(video, spoil(walkers()))[0]
    assert best.kind in kinds
    assert best.frames[[0, -1]] == pytest.approx([first, last], abs=1)


def test_the_command_finds_an_unlabelled_person_from_the_footage(crowdview, video, tmp_path):
    truth = walkers()
    write_labels(Labels(truth.take(truth.track == 2)), tmp_path / "gt.txt", "mot")
    finished = crowdview("audit", video, tmp_path / "gt.txt", "--json")
    best = json.loads(finished.stdout)["findings"][0]
    assert best["kind"] == "unlabelled"
    assert iou(np.array(best["box"]), truth.on_frame(best["frame"]).box[0]) > 0.5


def test_the_background_tells_a_box_on_nobody_from_a_person_whom_the_detector_missed(video):
    ghost = BoxTable.build(FRAMES, [(5, 92, 30, 80)] * 40, track=3)
    truth, found = walkers(), walkers(score=0.95)
    truth = BoxTable.concatenate([truth, ghost]).in_frame_order()
    on_ground, *others = findings(video, truth, found.take(found.track == 2))
    assert (on_ground.kind, on_ground.track) == ("on_nobody", 3)
    assert "Nothing moves there" in on_ground.reason
    (on_person,) = [each for each in others if (each.kind, each.track) == ("on_nobody", 1)]
    assert on_ground.weight > 2 * on_person.weight


def test_a_doubtful_detection_counts_for_less_on_the_bare_background(video):
    still = BoxTable.build(FRAMES, [(225, 4, 28, 80)] * 40, track=3, score=0.5)
    truth, found = walkers(), BoxTable.concatenate([walkers(score=0.5), still]).in_frame_order()
    person, phantom = findings(video, truth.take(truth.track == 2), found)
    assert phantom.box[0] == pytest.approx(225, abs=3)
    assert phantom.weight < 0.7 * person.weight


def shifted(table, by):
    """`by` is added to the boxes of track 1, whole or frame by frame."""
    boxes = table.box.copy()
    boxes[table.track == 1] += by
    return replace(table, box=boxes)


def renumbered(table, numbers):
    """From frame 21 on."""
    later = [numbers.get(track, track) for track in table.track.tolist()]
    return replace(table, track=np.where(table.frame > 20, later, table.track))


def doubled(table):
    copy = shifted(table, [2, 0, 0, 0]).take(stretch(table))
    return BoxTable.concatenate([table, replace(copy, track=np.full(12, 3))]).in_frame_order()


@pytest.mark.parametrize(
    ("spoil", "kind"),
    [
        (lambda t: shifted(t, [18, 0, 0, 0]), "off_person"),
        (lambda t: shifted(t, np.outer(FRAMES == 20, [25, 0, 0, 0])), "jump"),
        (lambda t: renumbered(t, {1: 2, 2: 1}), "identity_switch"),
        (lambda t: renumbered(t, {1: 3}), "identity_switch"),
        (doubled, "duplicate"),
        (lambda t: replace(t, frame=t.frame + 3), "frame_offset"),
        (lambda t: replace(t, box=t.box / 2), "scale"),
    ],
)
def test_each_kind_of_error_comes_first_under_its_own_name(video, spoil, kind):
    assert findings(video, spoil(walkers()))[0].kind == kind


def test_a_smooth_swerve_is_found_where_the_detector_sees_nobody(video):
    swerve = np.interp(FRAMES, [14, 19, 21, 26], [0, 18, 18, 0])
    truth, found = shifted(walkers(), np.outer(swerve, [1, 0, 0, 0])), walkers(score=0.95)
    listed = findings(video, truth, found.take(~stretch(found)))
    assert any("swerves" in each.reason and 20 in each.frames for each in listed)


@pytest.mark.parametrize("shape", [([8, 20, 21, 33], [0, 20, 20, 0]), ([8, 30, 31], [0, 20, 0])])
def test_the_fix_of_a_drift_covers_its_easing_in_and_out(video, shape):
    drift, right = np.interp(FRAMES, *shape), walkers().take(walkers().track == 1).box
    (finding,) = findings(video, shifted(walkers(), np.outer(drift, [1, 0, 0, 0])))
    assert set(FRAMES[drift > 4]) <= set(finding.frames) <= set(FRAMES[drift > 0])
    assert iou(finding.fix.boxes, right[finding.frames - 1]).min() > 0.85


@pytest.mark.parametrize(("sway", "kinds"), [(0, ["duplicate"]), (5, [])])
def test_someone_who_walks_close_behind_another_is_no_duplicate(video, sway, kinds):
    truth = walkers()
    behind = truth.box[truth.track == 2] - [0, 10, 0, 0]
    behind[:, 0] += np.linspace(-sway, sway, 40)
    truth = BoxTable.concatenate([truth, BoxTable.build(FRAMES, behind, track=3)]).in_frame_order()
    listed = findings(video, truth)
    assert [each.kind for each in listed if each.kind == "duplicate"] == kinds


def test_a_detection_far_smaller_than_the_people_around_is_not_likely_one_of_them(video):
    boxes = [(10 + 25 * n, 20 + 5 * n, 24, 80 + 2 * n) for n in range(9)]
    people = BoxTable.build(np.repeat(FRAMES, 9), boxes * 40, track=np.tile(range(9), 40), score=1)

    def is_likely(box):
        found = BoxTable.concatenate([people, BoxTable.build(FRAMES, [box] * 40, track=9, score=1)])
        return any(each.is_likely for each in findings(video, people, found.in_frame_order()))

    assert is_likely((232, 60, 24, 96))
    assert not is_likely((236, 136, 10, 20))


def test_a_size_that_does_not_fit_its_place_is_found_without_a_detection(video):
    boxes = [(10 + 25 * n, 80 + 5 * n, 16, 40 + 2 * n) for n in range(9)]
    tracks = np.tile(np.arange(10, 19), 40)
    small = BoxTable.build(np.repeat(FRAMES, 9), boxes * 40, track=tracks, score=0.9)
    hidden = walkers(visibility=0.0)
    truth = BoxTable.concatenate([small, hidden.take(hidden.track == 1)]).in_frame_order()
    assert [(f.kind, f.track) for f in findings(video, truth, small)] == [("wrong_size", 1)]


def test_a_habit_of_loose_boxes_is_no_error(video):
    truth = walkers()
    loose = replace(truth, box=truth.box + np.array([0, -24, 0, 24]))
    assert findings(video, loose) == []


def test_an_ignored_person_is_not_unlabelled(video):
    assert findings(video, walkers(ignore=np.repeat([True, False], 40))) == []


def test_a_hidden_person_is_not_expected_to_be_detected(video):
    truth, found = walkers(visibility=np.repeat([0.0, 1.0], 40)), walkers(score=0.95)
    assert findings(video, truth, found.take(found.track == 2)) == []


def test_scores_that_are_not_probabilities_serve_too(video):
    truth = walkers()
    truth = truth.take(truth.track == 1)
    small, large = (findings(video, truth, walkers(score=np.repeat([-s, s], 40))) for s in (3, 300))
    assert small[0].kind == "unlabelled"
    assert small[0].weight == pytest.approx(large[0].weight)


def test_someone_behind_a_labelled_person_is_not_expected_to_be_detected(video):
    found = walkers(score=0.95)
    behind = BoxTable.build(FRAMES, found.box[found.track == 2] * [1, 1, 1, 0.5], track=3)
    assert findings(video, BoxTable.concatenate([walkers(), behind]).in_frame_order()) == []


def test_a_gap_is_filled_along_the_detections_where_they_bend(video):
    bend = np.outer(np.interp(FRAMES, [14, 20, 21, 27], [0, 24, 24, 0]), [1, 0, 0, 0])
    found = shifted(walkers(score=0.95), bend)
    gap = findings(video, found.take(~stretch(found)), found)[0]
    assert gap.kind == "gap"
    assert iou(gap.boxes, found.box[stretch(found)]).min() > 0.5


def test_boxes_that_stop_at_the_border_by_habit_are_no_error(video):
    found = walkers(score=0.95)
    leaving = BoxTable.build(FRAMES, [(100, -50, 30, 80)] * 40, track=3, score=0.95)
    cut = replace(leaving, box=leaving.box + np.array([0, 50, 0, -50]))
    truth, found = (BoxTable.concatenate([found, t]).in_frame_order() for t in (cut, leaving))
    assert findings(video, truth, found) == []


def test_nothing_is_missing_from_a_track_that_should_go(video):
    assert [each.kind for each in findings(video, doubled(walkers()))] == ["duplicate"]


def test_one_error_that_several_checks_see_is_listed_once(video):
    assert len(findings(video, moved(walkers()))) == 1


def test_detections_without_tracks_are_linked_into_one_finding_for_each_person(video):
    truth, found = walkers(), replace(walkers(score=0.95), track=np.full(80, -1))
    (finding,) = findings(video, truth.take(truth.track == 2), found)
    assert finding.kind == "unlabelled"
    assert iou(finding.boxes, truth.box[truth.track == 1]).min() > 0.9


def test_an_extension_onto_somebody_in_other_clothes_counts_for_less(tmp_path):
    boxes = [figures.box_at(10 + 4 * f) for f in FRAMES]
    found = BoxTable.build(FRAMES, boxes, track=1, score=0.95)

    def extension(later):
        clothes = [figures.RED] * 20 + [later] * 20
        pictures = (figures.picture(each) for each in zip(boxes, clothes, strict=True))
        clip = write_clip(tmp_path / f"{later[0][0]}.mp4", pictures, fps=10)
        return findings(clip, found.take(slice(20)), found)[0]

    same, other = extension(figures.RED), extension(figures.BLUE)
    assert same.kind == other.kind == "early_stop"
    assert other.weight < 0.7 * same.weight
    assert "look different" in other.reason


def test_a_track_is_extended_for_hundreds_of_frames_both_ways():
    frames = np.arange(1, 501)
    boxes = np.array([20, 50, 30, 80]) + np.outer(frames, [1, 0, 0, 0])
    found = BoxTable.build(frames, boxes, score=0.9)
    truth = BoxTable.build(frames, boxes, track=1).take(slice(240, 260))
    evidence = Evidence(Labels(truth), found, frames, (640, 480))
    listed = find_missing(evidence, evidence.free, set())
    spans = [(each.kind, *each.frames[[0, -1]]) for each in listed]
    assert spans == [("late_start", 1, 240), ("early_stop", 261, 500)]
