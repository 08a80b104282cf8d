import numpy as np
import pytest

from crowdview.core.boxes import share_inside
from crowdview.demo.scene import DemoScene
from crowdview.tracking.appearance import Appearance, bundled_model, pooled, similarity


@pytest.fixture(scope="module")
def two_frames():
    scene = DemoScene()
    return scene.render(20), scene.render(90)


def in_view(truth):
    inside = share_inside(truth.box, np.array([0, 0, 960, 540])) > 0.99
    return truth.take(inside & (truth.visibility > 0.9))


def test_people_of_the_demo_are_known_again_three_seconds_later(two_frames):
    looks, tracks = [], []
    for image, truth in two_frames:
        looks.append(bundled_model().describe(image, in_view(truth).box, truth.box).embedding)
        tracks.append(in_view(truth).track)
    stays = np.isin(*tracks)
    guesses = tracks[1][similarity(*looks).argmax(axis=1)]
    assert stays.sum() >= 8
    assert np.mean(guesses[stays] == tracks[0][stays]) >= 0.85


def test_what_a_nearer_box_or_the_border_hides_counts_for_less(two_frames):
    image, truth = two_frames[0]
    box = in_view(truth).box[:1]
    in_front = box + box[:, 3:] * [0, 0.5, 0, 0]
    clear, covered = (bundled_model().describe(image, box, each) for each in (box, in_front))
    assert covered.visibility[0] / clear.visibility[0] == pytest.approx([1, 1, 0.15], abs=0.02)
    outside = bundled_model().describe(image, box - [2000, 0, 0, 0])
    assert not outside.embedding.any()
    assert similarity(outside.embedding, clear.embedding) == 0


def test_an_unseen_view_does_not_change_what_a_track_looks_like(two_frames):
    image, truth = two_frames[0]
    seen = bundled_model().describe(image, in_view(truth).box[:1])
    both = pooled(Appearance.concatenate([seen, Appearance.unseen(1)]), np.array([0, 0]))
    assert both.colours == pytest.approx(seen.colours, abs=0.01)
    assert similarity(both.embedding, seen.embedding) > 0.95
