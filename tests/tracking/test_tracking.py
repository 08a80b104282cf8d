import weakref
from functools import cache

import cv2
import numpy as np
import pytest

from crowdview.core.boxes import iou
from crowdview.core.scores import to_probability
from crowdview.methods.crowd.constants import CALIBRATED_DEFAULTS, CrowdConstants
from crowdview.methods.crowd.frame import ACCEPTED
from crowdview.methods.scene import thumbnail
from crowdview.methods.trace import Trace
from crowdview.tracking.appearance import STRIPE_LENGTH, STRIPES
from crowdview.tracking.chunks import Chunks, ChunkTracker, TrackNumbering
from crowdview.tracking.observation import Observation, camera_shift
from crowdview.tracking.tracker import Tracking
from tests.methods.scenes import person, question

LENGTH = STRIPES * STRIPE_LENGTH
RED, BLUE = (20, 20, 230), (230, 60, 20)
VIEW, OTHER_VIEW = np.random.default_rng(0).integers(0, 256, (2, 60, 80, 3), np.uint8)


def track(people_at, seconds, fps, view_at=lambda _: VIEW, limits=None, stride=1):
    """`people_at(time)` gives x, y, gain and the shade of the clothes for each person seen."""

    def observe(frame, time):
        seen = sorted(people_at(time), key=lambda one: -one[2])
        found = question(*(detected(*one[:3]) for one in seen)).hypotheses
        if (frame - 1) % stride:
            return Observation.skipped(frame, time, (1600, 480))
        looks = np.array([look(one[3]) for one in seen], np.float32).reshape(-1, LENGTH)
        return Observation(frame, time, (1600, 480), found, looks, 100, view_at(time))

    return run_tracker(observe, seconds, fps, limits)


def look(shade):
    """An embedding. Shades that differ by a half are as unlike as strangers."""
    stripe = np.zeros(STRIPE_LENGTH)
    stripe[:2] = np.cos(3 * shade), np.sin(3 * shade)
    return np.tile(stripe, STRIPES) / 2


def track_in_pictures(people_at, seconds, fps, pan_at=lambda _: 0):
    """As `track`, but colours and camera motion are measured from pixels.

    Each person is x, y, gain, colour and height, with x on the ground and not in the picture.
    """

    def observe(frame, time):
        pan, image, seen = round(pan_at(time)), ground().copy(), people_at(time)
        for x, y, _, colour, height in seen:
            draw_figure(image, round(x), y, height, colour)
        found = (detected(x - pan, y, gain, height) for x, y, gain, _, height in seen)
        trace = Trace(question(*found), CrowdConstants())
        trace.decide(trace.undecided(), ACCEPTED)
        return Observation.of(
            frame, time, trace, view := image[:, pan : pan + 640], thumbnail(view)
        )

    return run_tracker(observe, seconds, fps)


def draw_figure(image, x, y, height, colour):
    width = height // 3
    cv2.circle(image, (x + width // 2, y + height // 12), height // 12, (110, 130, 180), -1)
    cv2.rectangle(image, (x + 3, y + height // 6), (x + width - 3, y + height // 2), colour, -1)
    for leg in (x + width // 3, x + 2 * width // 3):
        cv2.line(image, (leg, y + height // 2), (leg, y + height - 5), colour, width // 4)


@cache
def ground():
    noise = np.random.default_rng(0).integers(0, 256, (48, 90, 3), np.uint8)
    return cv2.resize(noise, (900, 480))


def detected(x, y, gain, height=120):
    return person(x, y, to_probability(gain - CrowdConstants.one_frame_doubt), height=height)


def run_tracker(observe, seconds, fps, limits=None):
    count = round(seconds * fps)
    chunks, numbering, final = Chunks.of(count, fps), TrackNumbering(), {}
    tracker = ChunkTracker(chunks, limits or CrowdConstants(), chunks.covering(chunks.frames))
    for frame in range(1, count + 1):
        for chunk in tracker.add(observe(frame, (frame - 1) / fps)):
            final |= numbering.add(chunk)
    assert sorted(final) == list(range(1, count + 1))
    return {(frame - 1) / fps: found for frame, found in final.items()}


def on(found, x, y):
    return found.take(iou(found.box, np.array([x, y, 40, 120])) > 0.6)


@pytest.mark.parametrize("fps", [2, 7, 30])
def test_a_walker_is_carried_through_a_second_behind_something(fps):
    final = track(lambda t: [] if 3.6 < t < 4.6 else [(90 * t, 100, 1, 0.3)], 12, fps)
    for time, found in final.items():
        assert len(found) == len(on(found, 90 * time, 100)) == 1
        assert found.track[0] == 1
        assert found.filled[0] == (3.6 < time < 4.6)
        assert found.score[0] > 0.5


@pytest.mark.parametrize("hidden_at", [2, 4.5, 6.9])
def test_someone_keeps_their_track_through_five_seconds_unseen(hidden_at):
    """Wherever the gap lies among the chunks. A stranger who comes out instead gets their own."""

    def tracks(shade_after):
        def people(time):
            shade = shade_after if time > hidden_at else 0.2
            return [] if hidden_at < time < hidden_at + 5 else [(60 * time, 100, 1, shade)]

        final = track(people, 15, 5)
        return [*final[1].track, *final[14].track]

    assert tracks(0.2) == [1, 1]
    assert tracks(0.8) == [1, 2]


def test_skipped_frames_get_their_boxes_from_the_tracks():
    final = track(lambda t: [(90 * t, 100, 1, 0.3), (1200, 9, -0.6, 0.8)], 8, 25, stride=3)
    for time, found in final.items():
        assert found.box[:, 0] == pytest.approx([90 * time, 1200], abs=4)
        assert found.track.tolist() == [1, -1]
        assert not found.filled.any()


def test_people_who_move_too_fast_for_the_stated_rate_are_followed_all_the_same():
    """Five frames a second, played at 25. One turns back, which the stated rate would not allow."""

    def x(time):
        return 700 + 200 * np.sin(2.5 * time)

    def people(time):
        return [(x(time), 100, 1, 0.3), (200 + 500 * time, 300, 1, 0.8)]

    final = track(people, 2.4, 25)
    assert len({on(found, x(time), 100).track[0] for time, found in final.items()}) == 1


def test_the_links_that_competed_say_why_one_won():
    def observe(frame):
        found = question(detected(300, 100, 1), detected(312, 100, 0.9)).hypotheses
        looks = np.array([look(0.2), look(0.8)])
        return Observation(frame, frame / 5, (1600, 480), found, looks, 100, VIEW)

    tracking = Tracking([*map(observe, range(1, 5))], [(0, 0)] * 3, CrowdConstants())
    taken, lost = sorted(
        (c for c in tracking.link_costs(2) if c.box[0] == 300), key=lambda c: -c.taken
    )
    assert (taken.taken, lost.taken, taken.track, lost.track) == (True, False, 0, 1)
    assert taken.appearance < 0 < lost.appearance
    assert taken.motion < lost.motion


def test_snapshots_of_one_place_are_not_linked_into_tracks():
    """Two spots are taken on every other frame, by look-alikes. A video would fill the gaps."""
    final = track(lambda t: [(x + 300 * (round(7 * t) % 2), 100, 1, 0.3) for x in (50, 900)], 3, 7)
    tracks = np.concatenate([found.track for found in final.values()])
    assert [len(found) for found in final.values()] == [2] * 21
    assert len(set(tracks[tracks >= 0])) == len(tracks[tracks >= 0])


@pytest.mark.parametrize("fps", [2, 25])
def test_two_who_cross_keep_their_identities(fps):
    final = track(lambda t: [(100 + 70 * t, 100, 1, 0.2), (700 - 70 * t, 104, 0.9, 0.7)], 9, fps)
    apart = {time: found for time, found in final.items() if abs(time - 4.3) > 0.4}
    assert {on(found, 100 + 70 * time, 100).track[0] for time, found in apart.items()} == {1}
    assert {on(found, 700 - 70 * time, 104).track[0] for time, found in apart.items()} == {2}


def test_someone_who_stands_for_minutes_keeps_one_identity():
    final = track(lambda _: [(300, 100, 0.8, 0.3)], 300, 2)
    assert {tuple(found.track) for found in final.values()} == {(1,)}


def test_weak_detections_continue_a_track_but_start_none():
    final = track(
        lambda t: [(60 * t, 100, 1 if 2 < t < 4 else -0.1, 0.3), (900, 9, -0.1, 0.3)], 6, 10
    )
    for time, found in final.items():
        assert on(found, 900, 9).track.tolist() == [-1]
        assert on(found, 60 * time, 100).track.tolist() == [1]


def test_a_steady_faint_track_counts_in_the_open_but_not_on_top_of_someone():
    final = track(lambda _: [(300, 100, 1, 0.3), (312, 100, 0.2, 0.3), (900, 9, 0.2, 0.8)], 4, 5)
    assert final[2].track[np.argsort(final[2].box[:, 0])].tolist() == [1, -1, 2]


def test_one_confident_flash_stays_under_the_cut_off():
    final = track(lambda t: [(300, 100, 1, 0.3)] * (t == 2), 4, 10)
    assert final[2].score[0] < 0.5


def test_jitter_is_smoothed():
    random = np.random.default_rng(0)
    final = track(lambda t: [(60 * t + random.normal(0, 4), 100, 1, 0.3)], 4, 25)
    assert np.std([found.box[0, 0] - 60 * time for time, found in final.items()]) < 1.5


def test_no_track_crosses_a_cut():
    final = track(lambda _: [(300, 100, 1, 0.3)], 4, 10, lambda t: VIEW if t < 2 else OTHER_VIEW)
    assert all(found.track.tolist() == [1 + (time >= 2)] for time, found in final.items())


def test_seeking_about_strands_no_frames():
    chunks, held = Chunks.of(90_000, 25), weakref.WeakSet()
    tracker = ChunkTracker(chunks, CrowdConstants(), chunks.covering(chunks.frames))
    nobody = question().hypotheses
    for start in range(1, 90_000, 3000):
        for frame in range(start, start + 60):
            held.add(seen := Observation(frame, 0, (80, 60), nobody, np.empty((0, 9)), 1, VIEW))
            tracker.add(seen)
    assert len(held) == 60


def test_clothes_tell_apart_two_who_change_places_unseen():
    def people(time):
        left, right = (RED, BLUE) if time < 1.5 else (BLUE, RED)
        return [] if 1 < time < 2.5 else [(300, 100, 1, left, 120), (345, 100, 1, right, 120)]

    final = track_in_pictures(people, 4, 4)
    assert on(final[0], 300, 100).track.tolist() == on(final[3.5], 345, 100).track.tolist() == [1]


def test_height_tells_apart_two_who_change_places_unseen():
    def people(time):
        tall, short = (300, 345) if time < 1.5 else (345, 305)
        return [] if 1 < time < 2.5 else [(tall, 100, 1, RED, 120), (short, 120, 1, RED, 80)]

    final = track_in_pictures(people, 4, 4)
    tallest = [found.track[found.box[:, 3].argmax()] for found in (final[0], final[3.5])]
    assert tallest == [1, 1]


def test_a_shaking_camera_neither_breaks_a_track_nor_blurs_its_boxes():
    def pan(time):
        return 60 * (round(4 * time) % 3)

    final = track_in_pictures(lambda _: [(300, 100, 1, RED, 120)], 3, 4, pan)
    for time, found in final.items():
        assert found.track.tolist() == [1]
        assert found.box[0] == pytest.approx([300 - pan(time), 100, 40, 120], abs=4)


def test_motion_tells_apart_two_in_like_clothes_who_cross_unseen():
    def people(time):
        both = [(100 + 80 * time, 100, 1, 0.3), (500 - 80 * time, 100, 0.9, 0.3)]
        return [] if 2 < time < 3 else both

    assert on(track(people, 4, 5)[3.8], 404, 100).track.tolist() == [1]


def test_a_track_prefers_a_sure_detection_to_a_slightly_nearer_weak_one():
    final = track(
        lambda t: [(300 + 4 * (t > 2), 100, 1, 0.3)] + [(300, 100, 0, 0.3)] * (t > 2), 4, 5
    )
    assert final[3].track.tolist() == [1, -1]


def test_someone_gone_for_longer_than_the_longest_gap_is_not_carried():
    limits = CrowdConstants(longest_gap=2)
    final = track(lambda t: [] if 0.5 < t < 3 else [(300, 100, 1, 0.3)], 4, 10, limits=limits)
    assert [final[time].track.tolist() for time in (0, 1.8, 3.5)] == [[1], [], [2]]


def test_a_track_lends_its_score_to_a_weak_frame_and_a_loose_box_loses_some():
    final = track(lambda t: [(300, 100, 0 if t == 2 else 1.5, 0.3), (900, 9, -0.2, 0.3)], 4, 10)
    assert on(final[2], 300, 100).score[0] > to_probability(1)
    assert on(final[2], 900, 9).score[0] < to_probability(-0.45)


def test_a_track_is_carried_just_past_its_end_with_a_falling_score():
    final = track(lambda t: [(60 * t, 100, 1, 0.3)] * (t <= 2), 4, 10)
    assert on(final[2.2], 132, 100).filled.tolist() == [True]
    assert final[2.3].score[0] < final[2.1].score[0] < final[2].score[0]
    assert not len(final[2.6])


def test_nobody_is_filled_in_beyond_the_border():
    final = track(lambda t: [(200 - 100 * t, 100, 1, 0.3)] * (t <= 2), 4, 10)
    assert [len(final[time]) for time in (2.1, 2.3)] == [1, 0]


def test_a_filled_box_does_not_double_a_better_one():
    final = track(lambda t: [(300, 100, 2, 0.1)] + [(302, 100, 1, 0.9)] * (t != 2), 4, 10)
    assert [len(final[time]) for time in (1.9, 2)] == [2, 1]


def test_jitter_in_height_is_smoothed():
    final = track_in_pictures(lambda t: [(300, 100, 1, RED, 114 + 12 * (round(4 * t) % 2))], 3, 4)
    assert final[1.5].box[0, 3] == pytest.approx(120, abs=2)


def test_a_box_keeps_its_width_through_a_stride():
    def observe(frame, time):
        found = question(detected(300, 100, 1)).hypotheses
        found.box[0, ::2] += np.array([-5, 10]) * (-1) ** frame
        return Observation(frame, time, (1600, 480), found, np.zeros((1, LENGTH)), 100, VIEW)

    assert run_tracker(observe, 3, 4)[1.5].box[0, 2] == pytest.approx(40, abs=2)


def test_a_track_behind_a_surer_person_is_doubted_less_than_one_in_the_open():
    people = [(300, 104, 1.5, 0.1), (315, 100, 0.5, 0.8), (900, 100, 0.5, 0.8)]
    found = track(lambda _: people, 3, 5, limits=CALIBRATED_DEFAULTS)[1]
    assert on(found, 315, 100).score[0] > on(found, 900, 100).score[0] + 0.03


def test_a_lone_walker_on_plain_ground_is_not_taken_for_the_camera():
    def view(x):
        # Faint level bands, which say nothing of a sideways shift.
        image = np.tile(
            np.random.default_rng(0).integers(120, 140, (120, 1, 1), np.uint8), (160, 3)
        )
        image[40:80, x : x + 14] = 0
        return Observation(1, 0, (640, 480), question().hypotheses, np.empty((0, 9)), 1, image)

    assert camera_shift(view(70), view(76)) == (0, 0)


def test_a_blank_frame_is_a_cut_and_not_a_jump_of_the_camera():
    seen, blank = (
        Observation(1, 0, (640, 480), question().hypotheses, np.empty((0, 9)), 1, image)
        for image in (VIEW, np.zeros_like(VIEW))
    )
    assert (camera_shift(seen, blank), camera_shift(blank, seen)) == (None, None)
