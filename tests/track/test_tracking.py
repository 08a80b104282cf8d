import weakref

import numpy as np
import pytest

from crowdview.core.boxes import iou
from crowdview.decide.crowd.calibration import ONE_FRAME_DOUBT, probability
from crowdview.decide.crowd.constants import CrowdConstants
from crowdview.track.chunks import Chunks, ChunkTracker
from crowdview.track.numbering import Numbering
from crowdview.track.sighting import Sighting
from tests.decide.scenes import person, question

VIEW, OTHER_VIEW = np.random.default_rng(0).integers(0, 256, (2, 60, 80, 3), np.uint8)


def track(people_at, seconds, fps, view_at=lambda _: VIEW):
    """`people_at(time)` gives x, y, gain and the shade of the clothes for each person seen."""
    count = round(seconds * fps)
    chunks, numbering, final = Chunks.of(count, fps), Numbering(), {}
    tracker = ChunkTracker(chunks, CrowdConstants(), chunks.covering(chunks.frames))
    for frame in range(1, count + 1):
        time = (frame - 1) / fps
        seen = sorted(people_at(time), key=lambda one: -one[2])
        found = question(
            *(person(x, y, probability(gain - ONE_FRAME_DOUBT)) for x, y, gain, _ in seen)
        ).hypotheses
        colours = np.array([[one[3]] * 9 for one in seen]).reshape(-1, 9)
        sighting = Sighting(frame, time, (1600, 480), found, colours, 100, view_at(time))
        for chunk in tracker.add(sighting):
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
            held.add(seen := Sighting(frame, 0, (80, 60), nobody, np.empty((0, 9)), 1, VIEW))
            tracker.add(seen)
    assert len(held) == 60
