import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdview.analytics.geometry import ScoredBoxes, inside
from crowdview.analytics.people import heat_map
from crowdview.analytics.places import Place
from tests.analytics.walks import DOOR, HALL, count, walk

JITTER = [102, 98, 103, 97, 101, 99] * 3
UNSEEN = [np.nan]


def door(*walks, **options):
    line = count(*walks, **options).lines["door"]
    return line.forward, line.backward


@pytest.mark.parametrize(
    ("xs", "expected"),
    [
        ([50, 150], (1, 0)),
        ([150, 50], (0, 1)),
        ([50, 150, 50, 150], (2, 1)),
        ([50, 100, 100, 150], (1, 0)),
        ([50, 100, 50], (0, 0)),
        ([99, 101], (1, 0)),
        ([50, *JITTER, 150], (1, 0)),
        ([50, *JITTER], (1, 0)),
        ([50, 150, *JITTER], (1, 0)),
        ([50, *JITTER, 50], (0, 0)),
        (JITTER, (0, 0)),
        ([50, *UNSEEN * 130, 150], (1, 0)),
        ([50, *UNSEEN * 200, 150], (0, 0)),
    ],
)
def test_crossings(xs, expected):
    assert door(walk(xs)) == expected


def test_feet_cross_one_line_while_the_head_touches_another_and_then_jitter():
    a, b = Place("line", "A", ((0, 200), (200, 200))), Place("line", "B", ((0, 100), (200, 100)))
    ys = [160, 180, 199, *np.add(JITTER, 100)]
    counts = count(walk([100] * len(ys), ys), places=(a, b)).to_json()["lines"]
    assert counts == {"A": {"forward": 1, "backward": 0}, "B": {"forward": 0, "backward": 0}}


def test_walking_round_the_end_of_a_line_is_no_crossing():
    assert door(walk([50, 150, 150, 50], [350, 350, 200, 200])) == (0, 1)


@given(st.lists(st.lists(st.sampled_from([20, 60, 140, 250, 350]), min_size=1), min_size=1))
def test_clear_steps_are_counted_exactly(paths):
    counts = count(*(walk(xs, track=number) for number, xs in enumerate(paths)))
    steps = np.concatenate([np.diff((np.array(xs) > 100).astype(int)) for xs in paths]).tolist()
    entries = sum(np.sum(np.diff([0, *np.equal(xs, 250).astype(int)]) == 1) for xs in paths)
    line = counts.lines["door"]
    assert (line.forward, line.backward) == (steps.count(1), steps.count(-1))
    assert len(counts.zones["hall"].visits) == entries


def test_a_visit_outlasts_jitter_and_a_short_occlusion():
    stay = [150, *np.add(JITTER, 100), 250, *UNSEEN * 30, 250, 350]
    hall = count(walk(stay), walk([250] * 25, track=2, first=10)).zones["hall"]
    assert hall.peak == 2
    assert [visit.seconds for visit in hall.visits] == pytest.approx([2, 1])


def test_a_track_is_judged_whole():
    xs = np.linspace(50, 150, 40)
    faint_at_the_door = walk(xs, score=np.where(abs(xs - 100) < 15, 0.2, 0.8))
    one_bright_moment = walk(xs[::-1], track=2, score=np.where(xs < 60, 0.9, 0.3))
    flicker = walk([90, 110], track=3, score=0.9)
    assert door(faint_at_the_door, one_bright_moment, flicker) == (1, 0)


def test_a_faint_start_that_rides_on_someone_else_crosses_nothing():
    xs = np.linspace(50, 180, 40)
    shadow = walk([*xs[:25] + 2, *[400] * 40], track=2, score=[0.2] * 25 + [0.9] * 40)
    assert door(walk(xs, score=0.9), shadow) == (1, 0)


def test_loose_boxes_are_present_but_cross_nothing():
    counts = count(walk([50, 250, 250], track=-1, score=[0.9, 0.9, 0.1]))
    assert counts.picture.present[:3].tolist() == [1, 1, 0]
    assert (counts.lines["door"].forward, counts.zones["hall"].peak) == (0, 1)


def test_people_who_stand_in_an_excluded_area_are_left_out():
    poster = Place("excluded", "poster", ((0, 0), (400, 0), (400, 150), (0, 150)))
    walks = walk([50, 150], 140), walk([150, 50], 200, track=2)
    assert door(*walks, places=(DOOR, HALL, poster)) == (0, 1)


def test_a_crossing_within_an_excluded_area_does_not_count():
    strip = Place("excluded", "strip", ((80, 150), (120, 150), (120, 250), (80, 250)))
    xs = np.linspace(50, 150, 20)
    assert door(walk(xs), walk(xs[::-1], 100, track=2), places=(DOOR, strip)) == (0, 1)


def test_someone_who_only_wobbles_out_of_an_excluded_area_is_left_out():
    desk = Place("excluded", "desk", ((0, 0), (100, 0), (100, 300), (0, 300)))
    assert count(walk(JITTER), places=[desk]).picture.peak == 0
    assert count(walk([*JITTER, 150]), places=[desk]).picture.peak == 1


def test_a_concave_zone_holds_its_outline_and_not_its_notch():
    corners = ((0, 0), (10, 0), (10, 10), (5, 5), (0, 10))
    points = np.array([(5, 2), (5, 8), (10, 5), (5, 5), (11, 5), (2, 5)], float)
    assert inside(points, corners).tolist() == [True, False, True, True, False, True]


def test_nobody_at_all():
    counts = count(ScoredBoxes.none())
    assert counts.to_json()["zones"]["hall"]["visits"] == counts.picture.peak == 0
    assert not heat_map(counts.people, 400, 300)[..., 3].any()


def test_the_heat_is_at_the_feet():
    opacity = heat_map(count(walk([300] * 9)).people, 400, 300)[..., 3]
    assert (opacity[80, 120] > 0, opacity[50, 120], opacity[80, 40]) == (True, 0, 0)
