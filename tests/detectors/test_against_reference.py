import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.parts import PartType
from crowdview.detectors.dpm.features import gradients, histograms, normalise
from crowdview.detectors.dpm.filtering import FilterBank, correlate, empty_features
from crowdview.detectors.dpm.responses import responses_at, to_hypotheses
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.heights import Heights
from tests.detectors import reference
from tests.detectors.models import random_model


def texture(height, width, seed=0):
    noise = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    return cv2.GaussianBlur(noise, (0, 0), 1.2)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([2, 3, 4, 8]), st.integers(0, 99))
def test_features_equal_the_reference_at_any_size(height, width, cell, seed):
    image = texture(height, width, seed)
    cells = histograms(gradients(np.ascontiguousarray(image.transpose(2, 0, 1))), cell)
    found = np.empty((32, *cells.shape[1:]), np.float32)
    normalise(cells, 0, 0, found)
    np.testing.assert_allclose(found.transpose(1, 2, 0), reference.features(image, cell), atol=1e-4)


@pytest.mark.parametrize("shape", [(8, 15, 5, 6), (6, 14, 6, 5)])
@pytest.mark.parametrize("octave", [0, 1])
def test_scores_and_parts_equal_the_reference(shape, octave):
    model = random_model(1, *shape)
    (component,), cell = model.components, model.cell
    image = texture(104 << octave, 54 << octave)
    height = cell * len(component.root)
    levels = Scanner(model).score_maps(image, Heights(height))
    maps = next(m for m in levels if m.cell == cell << octave)
    small = cv2.resize(image, None, fx=0.5**octave, fy=0.5**octave)
    root_cells = reference.features(small, cell)
    part_cells = reference.features(small, cell // 2)

    _, _, rows, columns = maps.blocks.shape
    for side, row, column in [(0, 0, 0), (1, rows // 2, columns // 2), (1, rows - 1, columns - 1)]:
        x, y = np.add((column, row), maps.origin)
        scores, places = reference.window(component, root_cells, part_cells, x, y, side)
        window = (np.array([value]) for value in (side, PartType.LEFT_UPPER_BODY, row, column))
        found = to_hypotheses(model, responses_at(model, maps, *window))

        names = component.layout.block_names
        np.testing.assert_allclose(found.block_scores[0], [scores[n] for n in names], atol=1e-3)
        expected_corners = [places[role] for role in component.layout.part_roles]
        np.testing.assert_allclose(found.part_boxes[0, :, :2] * 2 / maps.cell, expected_corners)
        np.testing.assert_allclose(found.box[0], np.array([x, y, *shape[2:0:-1]]) * maps.cell)
        assert found.type_scores[0, 0] == pytest.approx(
            sum(scores.values()) + component.bias, abs=1e-3
        )
        left = component.layout.part_types[PartType.LEFT_UPPER_BODY]
        own = [name.replace("left", "right") if side else name for name in left]
        bias = sum(component.bias_split[names.index(name)] for name in own)
        assert found.score[0] == pytest.approx(sum(scores[n] for n in left) + bias, abs=1e-3)


@given(st.integers(-20, 200), st.integers(0, 120), st.floats(30, 140))
def test_a_band_of_rows_scores_as_in_the_full_scan(first, extent, height):
    scanner, image = Scanner(random_model(2, 6, 14, 6, 5)), texture(200, 50)
    heights = Heights(height, height)
    (full,) = scanner.score_maps(image, heights)
    regions = scanner.regions(image, heights, lambda _: (first, first + extent))
    bands = list(scanner.score_maps(image, regions))
    feet = (full.origin[1] + np.arange(full.blocks.shape[2]) + 14) * full.cell
    wanted = full.blocks[:, :, (feet >= first) & (feet <= first + extent)]
    assert bool(bands) == bool(wanted.size)
    for band in bands:
        np.testing.assert_allclose(band.blocks, wanted, atol=1e-4)


def test_filters_and_their_mirror_images_equal_the_reference():
    random, rows, columns = np.random.default_rng(0), 9, 23
    features = empty_features(rows, columns)
    features[:] = random.random(features.shape)
    cells = features.transpose(1, 2, 0)
    for count in (1, 8):  # A root and a group of parts are compiled apart.
        filters = random.normal(0, 0.05, (count, 6, 5, 32))
        found = correlate(
            features, FilterBank.fold(filters, 5), rows - 5, np.zeros(len(filters), int)
        )
        sides = filters, filters[:, :, ::-1, reference.MIRROR]
        for index, side, y, x in np.ndindex(count, 2, rows - 5, columns - 4):
            expected = reference.response(cells, sides[side][index], x, y)
            assert found[index, side, y, x] == pytest.approx(expected, abs=1e-4)


def test_a_processor_without_wide_vectors_gives_the_same_scores(tmp_path):
    """Only filtering chooses its code by the processor."""
    script = """if True:
        from crowdview.detectors.dpm.filtering import LANES
        from tests.detectors import test_against_reference as here
        assert LANES == 4
        here.test_filters_and_their_mirror_images_equal_the_reference()
    """
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", script], env=generic, cwd=root, check=True)
