import json
from dataclasses import replace

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.model_file import load_model, save_model
from crowdview.detectors.layout import paper_layout
from tests.detectors.models import random_model


def test_a_saved_model_opens_the_same(tmp_path):
    model = random_model()
    save_model(model, tmp_path / "any name")
    opened = load_model(tmp_path / "any name")
    assert opened.weights_hash == model.weights_hash
    assert opened.layout == model.layout
    assert np.array_equal(opened.components[0].bias_split, model.components[0].bias_split)


@pytest.mark.parametrize("content", [b"", b"text", b"PK\x03\x04broken", b"MATLAB 5.0" + bytes(300)])
def test_a_file_that_is_no_model_is_named(tmp_path, content):
    (tmp_path / "bad.mat").write_bytes(content)
    with pytest.raises(CrowdviewError, match=r"bad\.mat is damaged or is not a model"):
        load_model(tmp_path / "bad.mat")


@pytest.mark.parametrize(
    "change",
    [{"anchors": np.full((8, 2), 900)}, {"bias": float("nan")}, {"root": np.zeros((4, 5, 32))}],
)
def test_arrays_that_do_not_fit_never_reach_the_kernels(tmp_path, change):
    save_model(DpmModel(8, (replace(random_model().components[0], **change),)), tmp_path / "m.npz")
    with pytest.raises(CrowdviewError, match="damaged"):
        load_model(tmp_path / "m.npz")


def test_a_newer_format_says_so(tmp_path):
    np.savez(tmp_path / "m.npz", header=json.dumps({"version": 99}))
    with pytest.raises(CrowdviewError, match="newer crowdview"):
        load_model(tmp_path / "m.npz")


def test_pickled_arrays_are_refused(tmp_path):
    np.savez(tmp_path / "m.npz", header=np.array([{"version": 1}], object))
    with pytest.raises(CrowdviewError, match="not a model"):
        load_model(tmp_path / "m.npz")


@pytest.mark.parametrize(("rows", "columns"), [(15, 5), (14, 6), (10, 4)])
def test_seven_sub_filters_tile_the_root(rows, columns):
    used = np.zeros((rows, columns), int)
    blocks = paper_layout(rows, columns).root_blocks
    for block in blocks:
        used[block.y : block.y + block.height, block.x : block.x + block.width] += 1
    assert len(blocks) == 7
    assert (used == 1).all()


@pytest.mark.parametrize(("release", "bias"), [("5", -6.6595), ("4.01", -5.2771)])
def test_published_models_have_all_six_detectors(real_data, release, bias):
    model = load_model(real_data / f"models/voc-release{release}/INRIA/inriaperson_final.mat")
    (component,) = model.components
    assert model.part_types == tuple(PartType)
    assert component.bias == pytest.approx(bias, abs=1e-4)
    assert component.bias_split.sum() == pytest.approx(bias, abs=1e-3)
    for rests in component.part_rests:
        head, left_shoulder, right_shoulder, *_, left_foot, right_foot = rests
        assert head[1] == 0
        assert left_shoulder[0] < right_shoulder[0]
        assert left_foot[0] < right_foot[0]


@pytest.mark.parametrize("release", ["5", "4.01"])
def test_the_mixture_reaches_down_to_the_feet(real_data, release):
    model = load_model(real_data / f"models/voc-release{release}/VOC2007/person_final.mat")
    whole, *partial = (component.person[3] for component in model.components)
    assert whole == 1
    assert all(factor > 1.1 for factor in partial)
