import copy
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from crowdview.core.boxes import to_corners
from crowdview.demo import camera, gait
from crowdview.demo.scene import DemoScene
from crowdview.demo.scenery import PLANTER_CENTRE, PLANTER_RADIUS


@pytest.fixture(scope="module")
def scene():
    return DemoScene()


def silhouette(scene, frame, track):
    """Where a walker shows in the picture, found by painting it in two colours."""
    pictures = []
    for brightness in (0, 9):
        walker = scene.walkers[track - 1]
        rest = replace(walker.body.rest, colours=np.full_like(walker.body.rest.colours, brightness))
        repainted = copy.copy(scene)
        repainted.walkers = list(scene.walkers)
        repainted.walkers[track - 1] = replace(walker, body=replace(walker.body, rest=rest))
        pictures.append(repainted.render(frame)[0][..., 1].astype(float))
    return (pictures[1] - pictures[0]) / 255


def alone(scene, track):
    emptied = copy.copy(scene)
    emptied.walkers = [scene.walkers[track - 1]]
    emptied.scenery = replace(scene.scenery, cover=np.zeros_like(scene.scenery.cover))
    return emptied


def test_boxes_and_visibility_agree_with_the_pixels(scene):
    truth = scene.render(100)[1]
    corners = to_corners(truth.box)
    inside = (corners[:, :2] > 30).all(axis=1) & (corners[:, 2:] < (960, 540)).all(axis=1)
    truth = truth.take(inside)
    assert truth.visibility.min() < 0.8
    for row in np.argsort(truth.visibility)[[0, 1, 2, -1]]:
        track = truth.track[row]
        whole = silhouette(alone(scene, track), 100, 1)
        rows, columns = np.nonzero(whole > 0.05)
        extent = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        assert to_corners(truth.box[row]) == pytest.approx(extent, abs=1.2)
        shown = silhouette(scene, 100, track).sum() / whole.sum()
        assert truth.visibility[row] == pytest.approx(shown, abs=0.02)


def test_a_second_scene_is_the_same(scene):
    assert np.array_equal(scene.render(40)[0], DemoScene().render(40)[0])


def test_nobody_walks_through_a_person_or_the_planter(scene):
    for first, second in combinations(scene.walkers, 2):
        assert np.linalg.norm(first.positions - second.positions, axis=1).min() > 0.5
    for walker in scene.walkers:
        distance = np.linalg.norm(walker.positions - PLANTER_CENTRE, axis=1)
        assert distance.min() > PLANTER_RADIUS + 0.3


def test_a_planted_foot_stays_where_it_is():
    phase = np.linspace(0.1, 0.4, 20)
    foot = gait.poses(phase, 20, (15, 15), 0 * phase)[:, gait.Bone.FOOT]
    _, along, up, _ = (foot @ [-gait.HIP_SPAN, 0.05, 0, 1]).T
    assert np.ptp(along + phase * gait.STRIDE) < 0.06
    assert np.abs(up).max() < 0.02


def test_ground_under_undoes_projection():
    pixels = np.array([[0, 0], [480, 270], [900, 700]])
    points = np.vstack([camera.ground_under(pixels).T, np.zeros(3)])
    assert np.allclose(camera.project(points)[:2].T, pixels, atol=0.01)
