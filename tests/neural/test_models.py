import json
import shutil
from pathlib import Path

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.detectors.heights import Heights
from crowdview.neural import hub
from crowdview.neural.hub import NotDownloaded, download, locate
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import recipe_of
from crowdview.pipeline.settings import Settings, load_settings, save_settings
from tests.neural.stand_in import NAME, write_model


def test_people_are_known_by_their_labels_in_any_case(hub, tmp_path):
    folder = write_model(tmp_path / "drone", ["car", "PEDESTRIAN", "people", "personal item"])
    assert locate(folder).person_classes == (1, 2)
    with pytest.raises(CrowdviewError, match="no class for people: its labels are table, row"):
        locate(write_model(tmp_path / "tables", ["table", "row"]))


@pytest.mark.parametrize("shard", ["weights.bin", "../other.safetensors", None])
def test_only_safetensors_in_the_folder_are_weights(hub, tmp_path, shard):
    folder = write_model(tmp_path / "model", weights=shard or "pytorch_model.bin")
    if shard:
        index = {"weight_map": {"layer": shard}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(CrowdviewError, match="no safetensors weights"):
        locate(folder)


def test_a_folder_that_is_no_model_says_why(model):
    with pytest.raises(CrowdviewError, match="is not a folder"):
        locate(model / "config.json")
    with pytest.raises(CrowdviewError, match="does not exist"):
        FramePipeline(Settings("neural", "./models/typo"))
    (model / "preprocessor_config.json").unlink()
    with pytest.raises(CrowdviewError, match=r"has no preprocessor_config\.json"):
        locate(model)
    (model / "config.json").write_text("[")
    with pytest.raises(CrowdviewError, match="is damaged"):
        locate(model)


def test_a_download_that_stopped_part_way_is_not_a_model(hub):
    download(NAME)
    assert locate(NAME).name == NAME
    (hub / "cache" / NAME / "model.safetensors").unlink()
    with pytest.raises(NotDownloaded):
        locate(NAME)


def test_weights_in_several_files_are_all_downloaded(hub):
    folder = write_model(hub / "offered/someone/large", weights="1.safetensors")
    shutil.copy(folder / "1.safetensors", folder / "2.safetensors")
    index = {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    download("someone/large")
    assert len(locate("someone/large").weights) == 2


def test_a_failed_download_names_its_cause(hub):
    write_model(hub / "offered/someone/tables", ["table"])
    with pytest.raises(CrowdviewError, match="no class for people"):
        download("someone/tables")
    assert (hub / "requests").read_text().split() == ["config.json"]
    write_model(hub / "offered/someone/old", weights="pytorch_model.bin")
    with pytest.raises(CrowdviewError, match="no safetensors weights"):
        download("someone/old")
    with pytest.raises(CrowdviewError, match="Check the spelling"):
        download("someone/unknown")
    (hub / "unreachable").touch()
    with pytest.raises(CrowdviewError, match=r"Connection refused\. Check the network"):
        download(NAME)


def test_without_the_extra_it_tells_how_to_install_it(monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(CrowdviewError, match=r"pip install '\.\[neural\]'"):
        FramePipeline(Settings("neural"))


def test_the_recipe_follows_the_weights(model):
    settings = Settings("neural", model)
    before = recipe_of(settings, "")
    assert recipe_of(settings, "") == before
    (model / "model.safetensors").write_bytes(b"other weights")
    assert recipe_of(settings, "") != before


def test_settings_keep_a_name_a_name_and_a_folder_a_folder(model, tmp_path):
    for given in (NAME, model):
        save_settings(Settings("neural", given), tmp_path / "saved.json", replace=True)
        assert load_settings(tmp_path / "saved.json").model == given
    write_model(tmp_path / "models/mine")
    (tmp_path / "near.json").write_text('{"method": "neural", "model": "models/mine"}')
    assert load_settings(tmp_path / "near.json").model == tmp_path / "models/mine"


def test_a_model_does_not_pass_to_a_method_of_the_other_kind():
    parts = Settings("paper", Path("mine.npz"), Heights(50), exact=True)
    neural = parts.with_method("neural")
    assert neural == Settings("neural", "facebook/detr-resnet-50", Heights(50))
    assert neural.with_method("crowd") == Settings(heights=Heights(50))
