"""The default scan skips much of each frame. That must not cost people."""

import cv2
import numpy as np
import pytest

from crowdview.core.parts import PartType
from crowdview.detectors.network import NetworkDetector
from crowdview.footage import VideoWriter, open_footage
from crowdview.methods.scene import SceneModel, thumbnail
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from crowdview.pipeline.study import FrameStudy
from tests.pipeline.stage import best_on, detect, film, picture


def walker(frame):
    return 4 * frame - 20, 70


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    """One person stands still throughout. Another enters at the border and walks past them."""
    pictures = (picture((150, 30), walker(frame)) for frame in range(1, 61))
    return film(tmp_path_factory.mktemp("street") / "street.mp4", pictures)


@pytest.fixture(scope="module")
def found(street):
    return detect(street)


def same(one, other, but=()):
    return all(
        np.array_equal(column, other.columns()[name], equal_nan=True)
        for name, column in one.columns().items()
        if name not in but
    )


def test_someone_who_never_moves_keeps_one_track(found):
    scores, tracks = zip(*(best_on(found[frame], 150, 30) for frame in found), strict=True)
    assert min(scores) > 0.5
    assert len(set(tracks)) == 1


def test_someone_who_enters_at_the_border_is_found_and_followed(found):
    scores, tracks = zip(*(best_on(found[f], *walker(f)) for f in range(4, 61)), strict=True)
    assert min(scores) > 0.5
    assert len(set(tracks)) == 1


def test_someone_who_appears_after_a_long_empty_stretch_and_a_change_of_light(tmp_path):
    dusk = [picture((60 + 5 * step, 60), brightness=0.35) for step in range(10)]
    found = detect(film(tmp_path / "dusk.mp4", [picture()] * 200 + dusk))
    assert all(found[frame].score.max(initial=0) < 0.5 for frame in range(1, 195))
    assert all(best_on(found[201 + step], 60 + 5 * step, 60)[0] > 0.5 for step in range(10))


def test_a_head_above_a_wall_is_scanned_as_by_the_exact_scan(tmp_path):
    pictures = [picture(wall_from=74)] * 23 + [picture((100, 60), wall_from=74)]
    with open_footage(film(tmp_path / "wall.mp4", pictures)) as footage:
        scores = []
        for exact in (False, True):
            pipeline, image = FramePipeline(Settings(model="dpm", exact=exact)), footage.read(24)
            floors = np.where(np.array(PartType) == PartType.HEAD_SHOULDER, -1.5, np.inf)
            with DetectionRunner(footage, pipeline, reuse=False) as job:
                context = pipeline.context(job.scene(24), image, thumbnail(image))
            assert context.foreground is not None
            heads = pipeline.scan(image, context, None, floors)
            scores.append(best_on(heads, 100, 60)[0])
    assert scores[0] != 0
    assert scores[0] == pytest.approx(scores[1], abs=0.05)


def test_a_panning_camera_keeps_people_and_their_tracks(tmp_path):
    pictures = (picture((200 - 7 * frame, 50), pan=7 * frame) for frame in range(1, 26))
    found = detect(film(tmp_path / "pan.mp4", pictures))
    scores, tracks = zip(*(best_on(found[f], 200 - 7 * f, 50) for f in found), strict=True)
    assert min(scores) > 0.5
    assert len(set(tracks)) == 1


def test_results_do_not_depend_on_the_number_of_workers(street, found):
    alone = detect(street, workers=1)
    assert all(same(alone[frame], found[frame]) for frame in found)


def test_some_frames_get_the_boxes_and_scores_of_the_whole_run(street, found):
    some = detect(street, range(44, 47))
    assert list(some) == [44, 45, 46]
    assert all(same(some[frame], found[frame], but=["track"]) for frame in some)


@pytest.mark.parametrize("method", ["crowd", "paper", "full-body"])
def test_a_study_accepts_what_detection_writes(street, method):
    with (
        open_footage(street) as footage,
        DetectionRunner(footage, FramePipeline(Settings(method))) as job,
    ):
        (written,) = job.results(range(42, 43))
        trace = FrameStudy(job, 42).trace()
    assert len(written.detections) >= 2
    assert same(trace.detections, written.detections, but=["track"])
    assert not len(trace.undecided())


def test_the_same_view_at_another_size_is_not_measured_against_the_background():
    image = cv2.resize(picture(), (390, 300))
    scene, doubled = SceneModel(image), cv2.resize(image, None, fx=2, fy=2)
    assert scene.context(image, thumbnail(image)).foreground is not None
    assert scene.context(doubled, thumbnail(doubled)).foreground is None


def pixels_scanned(monkeypatch, path, **settings):
    """The pixels that the network is shown, and the run's detections."""
    shown, respond = [], NetworkDetector.respond

    def counted(self, picture, floor):
        shown.append(picture.size)
        return respond(self, picture, floor)

    with monkeypatch.context() as patch, open_footage(path) as footage:
        patch.setattr(NetworkDetector, "respond", counted)
        with DetectionRunner(footage, FramePipeline(Settings(**settings)), reuse=False) as job:
            job.scene(1)
            shown.clear()
            found = dict(job.results(range(1, footage.frame_count + 1)))
            return sum(shown), found


def test_the_network_looks_again_only_where_something_changed(street, found, monkeypatch):
    usual, exact = (pixels_scanned(monkeypatch, street, exact=e)[0] for e in (False, True))
    assert usual < 0.7 * exact


def at_25(path, pixels_a_frame):
    with VideoWriter(path, *picture().shape[1::-1], 25) as writer:
        for frame in range(15):
            writer.write(picture((10 + pixels_a_frame * frame, 60)))
    return path


def test_frames_are_skipped_only_where_people_move_little_between_them(tmp_path):
    def scanned(path, **settings):
        with (
            open_footage(path) as footage,
            DetectionRunner(footage, FramePipeline(Settings(**settings))) as job,
        ):
            return [each.frame for each in job.observations(range(1, 8)) if each.is_scanned]

    slow, every = at_25(tmp_path / "slow.mp4", 2), list(range(1, 8))
    assert scanned(slow) == [1, 3, 5, 7]
    assert scanned(at_25(tmp_path / "fast.mp4", 12)) == every
    assert scanned(slow, exact=True) == scanned(slow, changed={"longest_gap": 0}) == every


def test_a_skipped_frame_has_its_people_and_a_study_says_where_they_are_from(tmp_path):
    path = at_25(tmp_path / "slow.mp4", 2)
    with open_footage(path) as footage, DetectionRunner(footage, FramePipeline(Settings())) as job:
        found, trace = dict(job.results(range(1, 16))), FrameStudy(job, 8).trace()
    scores, tracks = zip(*(best_on(found[f], 8 + 2 * f, 60) for f in found), strict=True)
    assert min(scores) > 0.5
    assert len(set(tracks)) == 1
    assert sorted(trace.detections.score) == sorted(found[8].score)
    assert "skips this frame" in trace.step(trace.step_count - 1).sentence


def test_someone_of_40_pixels_in_4k_is_found_with_confidence_where_they_move():
    background = np.full((2160, 3840, 3), 175, np.uint8)
    image = background.copy()
    image[1000:1088, 2000:2128] = cv2.resize(picture((100, 60)), None, fx=0.5, fy=0.5)
    pipeline = FramePipeline(Settings())
    context = pipeline.context(SceneModel(background), image, thumbnail(image))
    found = pipeline.trace(image, context).detections
    assert found.score.max() > 0.8
    assert found.box[found.score.argmax(), 1::2] == pytest.approx([1030, 40], abs=4)


def test_the_first_guess_has_each_clear_person_once():
    found = FramePipeline(Settings()).first_guess(picture((40, 60), (150, 30)))
    assert sorted(found.box[:, 1]) == pytest.approx([30, 60], abs=5)
    assert FramePipeline(Settings("paper")).first_guess(picture()) is None
