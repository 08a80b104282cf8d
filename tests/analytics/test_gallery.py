from dataclasses import replace

import numpy as np
import pytest

from crowdview.analytics.colours import COLOURS, colour_shares, white_balanced
from crowdview.analytics.gallery import MOST_SAMPLES, Gallery, sample_rows
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.tracking.appearance import Appearance
from tests.analytics.walks import walk


def name_of(blue, green, red):
    colour = np.array([blue, green, red], float)
    return max(COLOURS, key=lambda name: colour_shares(colour, name))


def test_tracks_are_sampled_sparsely_along_their_length_on_shared_frames():
    walks = [walk([0] * 250, track=n, first=1 + 7 * n) for n in range(100)]
    paths = ScoredBoxes.concatenate(walks)
    samples = paths.take(sample_rows(paths))
    assert set(np.bincount(samples.track)) <= {15, 16}
    assert not (samples.frame % 16).any()


@pytest.mark.parametrize("step", [1, 2, 3, 25])
@pytest.mark.parametrize("length", [1, 20, 21, 500])
def test_every_track_is_sampled_whatever_frames_it_is_labelled_on(length, step):
    path = walk([0] * length)
    rows = sample_rows(replace(path, frame=1 + step * np.arange(length)))
    assert min(length, 6) <= len(rows) <= MOST_SAMPLES
    assert np.ptp(rows) >= 0.7 * (length - 1)


def test_the_best_view_is_the_clearest_and_directions_are_by_displacement():
    paths = ScoredBoxes.concatenate([walk([0, 100, 200]), walk([9, 9, 9], [300, 200, 100], 4)])
    seen = replace(Appearance.unseen(3), visibility=np.float32([[0.2] * 3, [0.5] * 3, [0.9] * 3]))
    gallery = Gallery.of(paths, np.arange(3), seen)
    assert (gallery.frame.tolist(), gallery.described.tolist()) == ([3, 2], [True, False])
    ways = [gallery.track[gallery.going(way)].tolist() for way in ("left", "right", "up")]
    assert ways == [[], [1], [4]]
    assert not gallery.wearing([(None, "black")])[1]


def test_each_swatch_has_its_own_name():
    for name, colour in COLOURS.items():
        assert name_of(*bytes.fromhex(colour.swatch[1:])[::-1]) == name


def test_dark_and_faded_colours_keep_their_hue():
    assert name_of(22, 18, 75) == "red"
    assert name_of(95, 65, 45) == "blue"
    assert name_of(32, 26, 28) == "black"


def test_only_a_tint_that_ground_and_clothes_share_is_taken_out():
    clothes = np.float32([(70, 28, 18), (72, 30, 22), (66, 26, 20), (85, 40, 130)])
    for ground, expected in (((230, 160, 130), "black"), ((40, 140, 60), "blue")):
        balanced = white_balanced(clothes, np.float32([(0, 0, 0), ground]))
        assert name_of(*balanced[0]) == expected
    assert name_of(*balanced[3]) == "red"
