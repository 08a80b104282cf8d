import numpy as np

from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import SearchedHeights
from crowdview.analytics.privacy import Pixelation, person_at
from tests.analytics.walks import TIMES, walk

NOISE = np.random.default_rng(0).integers(0, 256, (301, 403, 3), np.uint8)


def together(*walks):
    return ScoredBoxes.concatenate(walks).in_frame_order()


def clear(image, left, top, right, bottom):
    """The share of that area that is as it was."""
    return (image == NOISE).all(axis=2)[top:bottom, left:right].mean()


def test_a_faint_box_is_covered_with_a_margin_and_on_the_frames_around():
    pixelate = Pixelation(walk([100], first=50, track=-1, score=0.01), TIMES)
    for frame in (40, 50, 60):
        assert clear(pixelate(frame, NOISE), 70, 92, 130, 208) < 0.001
        assert clear(pixelate(frame, NOISE), 150, 0, 403, 301) == 1
    assert "on 69 of 100 frames" in pixelate.caution(range(1, 101), SearchedHeights())


def test_faces_that_differ_give_the_same_output():
    other = NOISE.copy()
    other[96:112, 96:112] = NOISE[96:112, 96:112][::-1, ::-1]
    pixelate = Pixelation(walk([100]), TIMES)
    assert np.array_equal(pixelate(1, NOISE), pixelate(1, other))


def test_boxes_over_the_edge_and_areas_added_by_hand():
    by_hand = np.array([[380.5, 280.5, 99, 99]])
    image = Pixelation(walk([0], y=60), TIMES, by_hand)(1, NOISE)
    assert max(clear(image, 0, 0, 20, 60), clear(image, 380, 280, 403, 301)) < 0.01


def test_an_area_added_by_hand_brings_back_no_detail():
    large = walk([100], y=290, height=280)
    with_area = Pixelation(large, TIMES, np.array([[96.0, 32, 20, 20]]))
    assert np.array_equal(with_area(1, NOISE), Pixelation(large, TIMES)(1, NOISE))


def test_everyone_but_one_still_covers_whoever_overlaps_them():
    echo = walk([102] * 3, track=-1, score=0.1)
    found = together(walk([100] * 3, score=0.9), walk([300, 300, 130], track=2, score=0.2), echo)
    pixelate = Pixelation(found, TIMES, spared=person_at(found, TIMES, 1, (100, 150)))
    assert clear(pixelate(1, NOISE), 80, 100, 120, 200) == 1
    assert clear(pixelate(1, NOISE), 280, 100, 320, 200) < 0.001
    assert clear(pixelate(3, NOISE), 110, 100, 150, 200) < 0.001


def test_the_spared_person_is_covered_where_they_are_only_guessed_at():
    found = walk([100] * 3, score=[0.9, 0.2, 0.9])
    assert clear(Pixelation(found, TIMES, spared=found)(2, NOISE), 80, 100, 120, 200) < 0.001


def test_a_track_number_that_is_used_again_later_is_not_spared():
    found = together(walk([100] * 3), walk([300] * 3, first=500))
    assert person_at(found, TIMES, 1, (100, 150)).frame.tolist() == [1, 2, 3]
