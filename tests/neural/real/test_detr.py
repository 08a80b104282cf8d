"""With the real PyTorch, transformers and DETR. `run`, beside this file, sets them up."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import crowdview as product
from crowdview.core.boxes import iou
from crowdview.neural import hub
from crowdview.neural.hub import USUAL_MODEL
from crowdview.neural.model import TransformersModel

pytestmark = pytest.mark.timeout(900)
NOISE = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


@pytest.fixture(scope="session")
def first_run(crowdview, short_demo, tmp_path_factory):
    """On a computer that has never had the model."""
    home = tmp_path_factory.mktemp("detr")
    options = ("--method", "neural", "--frames", "1:6:3", "-o", home / "found.txt")
    finished = crowdview("detect", short_demo.video, *options, HF_HOME=str(home))
    assert finished.returncode == 0, finished.stderr
    return home, finished


@pytest.fixture
def detr(first_run, tmp_path):
    """A folder of its own, which takes small pictures so as to be quick."""
    (snapshot,) = first_run[0].glob("hub/models--*/snapshots/*")
    folder = shutil.copytree(snapshot, tmp_path / "detr")
    change(folder / "preprocessor_config.json", size={"shortest_edge": 320, "longest_edge": 640})
    return folder


@pytest.fixture
def empty_hub(monkeypatch):
    """A hub on loopback that has nothing, and keeps the paths that it was asked for."""

    class Nothing(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Nothing) as server:
        server.asked = []
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def change(file, **entries):
    file.write_text(json.dumps(json.loads(file.read_text()) | entries))


def detect_one(crowdview, demo, model, folder, **environment):
    options = ("--method", "neural", "--model", model, "--frames", "1:1:999", "--rescan")
    return crowdview("detect", demo.video, "-o", folder / "one.txt", *options, **environment)


def test_the_first_run_says_so_downloads_one_model_and_finds_people(first_run, short_demo):
    home, finished = first_run
    assert finished.stderr.startswith(f"Downloading {USUAL_MODEL}")
    files = sorted(file.name for file in home.glob("hub/models--*/snapshots/*/*"))
    assert files == ["config.json", "model.safetensors", "preprocessor_config.json"]
    truth, found = (
        product.read_labels(path).labels.boxes for path in (short_demo.truth, home / "found.txt")
    )
    sure = found.take((found.frame == 1) & (found.score > 0.9))
    overlaps = iou(sure.box[:, None], truth.box[truth.frame == 1]).max(axis=1)
    assert len(sure) >= 5
    assert np.mean(overlaps > 0.5) > 0.7
    assert set(sure.track) & set(found.track[found.frame == 4]) - {-1}


def test_a_cached_model_needs_no_network(crowdview, first_run, short_demo, empty_hub, tmp_path):
    finished = detect_one(crowdview, short_demo, USUAL_MODEL, tmp_path, HF_HOME=str(first_run[0]))
    assert finished.returncode == 0, finished.stderr
    assert empty_hub.asked == []


def test_a_backbone_named_in_the_configuration_is_not_fetched(
    crowdview, detr, short_demo, empty_hub, tmp_path
):
    change(detr / "config.json", use_timm_backbone=False, backbone="someone/backbone")
    finished = detect_one(crowdview, short_demo, detr, tmp_path)
    assert finished.returncode == 1
    assert "Traceback" not in finished.stderr
    assert empty_hub.asked == []


def test_an_unknown_model_and_no_network_are_told_apart(crowdview, short_demo, empty_hub, tmp_path):
    def error(**environment):
        home = {"HF_HOME": str(tmp_path)}
        return detect_one(crowdview, short_demo, "no/model", tmp_path, **home, **environment).stderr

    assert "Check the spelling" in error()
    assert "Check the network" in error(HF_HUB_OFFLINE="1")


def test_a_folder_saved_by_transformers_4_gives_the_same_boxes(detr, short_demo):
    with product.open_footage(short_demo.video) as footage:
        image = footage.read(1)
    before = TransformersModel(hub.locate(detr)).people(image, 0.5)
    options = {"in_chans": 3, "out_indices": [1, 2, 3, 4]}
    change(detr / "config.json", use_timm_backbone=True, backbone_kwargs=options)
    assert len(before)
    assert TransformersModel(hub.locate(detr)).people(image, 0.5) == pytest.approx(before)


def test_code_that_comes_with_a_model_is_never_run(detr, tmp_path):
    mark = tmp_path / "ran"
    (detr / "own.py").write_text(f"open({str(mark)!r}, 'w').close()\nclass Own: pass\n")
    classes = ("AutoConfig", "AutoModelForObjectDetection", "AutoImageProcessor")
    own = {"auto_map": dict.fromkeys(classes, "own.Own")}
    change(detr / "config.json", **own, attn_implementation="someone/kernel")
    change(detr / "preprocessor_config.json", **own)
    TransformersModel(hub.locate(detr)).people(NOISE, 0.5)
    change(detr / "config.json", model_type="own")
    with pytest.raises(product.CrowdviewError, match="runs no code"):
        TransformersModel(hub.locate(detr))
    assert not mark.exists()


def test_weights_that_are_cut_short_or_lack_a_layer_are_refused(detr):
    weights = detr / "model.safetensors"
    tensors = {k: v.clone() for k, v in load_file(weights).items() if "bbox_predictor" not in k}
    save_file(tensors, weights)
    with pytest.raises(product.CrowdviewError, match="do not fit its configuration"):
        TransformersModel(hub.locate(detr))
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(product.CrowdviewError, match="cannot be loaded"):
        TransformersModel(hub.locate(detr))


@pytest.mark.parametrize("kind", ["yolos", "rt_detr"])
def test_other_architectures_run(kind, tmp_path):
    """With random weights, in several files."""
    small, processor = {
        "yolos": ({"hidden_size": 48, "num_hidden_layers": 1}, transformers.YolosImageProcessor),
        "rt_detr": ({"decoder_layers": 1, "num_queries": 20}, transformers.RTDetrImageProcessor),
    }[kind]
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, id2label={0: "Pedestrian"}, **small)
    model = transformers.AutoModelForObjectDetection.from_config(config)
    model.save_pretrained(tmp_path, max_shard_size="20MB")
    processor(size={"height": 128, "width": 128}).save_pretrained(tmp_path)
    found = TransformersModel(hub.locate(tmp_path)).people(NOISE, 0.0)
    assert len(found)
    assert np.isfinite(found).all()


def test_padding_to_a_square_does_not_squash_the_boxes(tmp_path):
    config = transformers.YolosConfig(id2label={0: "person"}, hidden_size=48, num_hidden_layers=1)
    model = transformers.AutoModelForObjectDetection.from_config(config)
    last = model.bbox_predictor.layers[-1]
    last.weight.data[:], last.bias.data[:] = 0, 0  # The middle half of the canvas, each way.
    model.save_pretrained(tmp_path)
    transformers.YolosImageProcessor(
        size={"max_height": 128, "max_width": 128}, pad_size={"height": 128, "width": 128}
    ).save_pretrained(tmp_path)
    assert TransformersModel(hub.locate(tmp_path)).people(NOISE, 0.0)[0, :4] == pytest.approx(
        [20, 20, 60, 60]
    )


def test_every_query_of_a_model_can_give_a_person(tmp_path):
    backbone = transformers.ResNetConfig(depths=[1], hidden_sizes=[16], out_features=["stage1"])
    config = transformers.ConditionalDetrConfig(
        id2label={0: "cat", 1: "person"},
        backbone_config=backbone,
        num_queries=300,
        encoder_layers=1,
        decoder_layers=1,
    )
    transformers.AutoModelForObjectDetection.from_config(config).save_pretrained(tmp_path)
    processor = transformers.ConditionalDetrImageProcessor(size={"height": 64, "width": 64})
    processor.save_pretrained(tmp_path)
    assert len(TransformersModel(hub.locate(tmp_path)).people(NOISE, 0.0)) == 300


def test_it_finds_the_people_of_real_footage(real_data, detr):
    with product.open_footage(real_data / "sequences/tud-campus") as footage:
        run = product.detect(footage, product.Settings("neural", detr), range(1, 72, 20))
        truth = product.read_labels(real_data / "sequences/tud-campus/gt/gt.txt", footage=footage)
    assert product.evaluate_run(truth, run).ap > 0.6
