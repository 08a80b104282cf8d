"""Training the part network, with the real PyTorch. `run`, beside this file, sets it up."""

import shutil
from functools import partial

import numpy as np
import onnxruntime
import pytest
import torch

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import bundled
from crowdview.core.progress import Cancelled, unreported
from crowdview.detectors.network import FLOOR, INPUT, OUTPUTS, NetworkDetector
from crowdview.formats import read_labels
from crowdview.pipeline.fine_tuning import fine_tune_on
from crowdview.tracking.appearance import AppearanceModel, similarity
from crowdview.train.network import trainer
from crowdview.train.network.loss import losses
from crowdview.train.network.model import Predictions, decode, grid
from crowdview.train.network.mosaics import SIDE, Mosaic, MosaicMaker
from crowdview.train.network.onnx_file import from_onnx, to_onnx
from crowdview.train.network.people import People
from crowdview.train.network.photos import read_collections
from crowdview.train.network.trainer import NetworkTrainer, Schedule
from tests.train.drawn import BOX, picture, write_collections, write_scene

BUNDLED = bundled("models", "person.onnx")
POINTS = grid(SIDE, SIDE)


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    torch.set_num_threads(1)
    for module in ("crowdview.train.network.trainer", "crowdview.train.network.recipes"):
        monkeypatch.setattr(f"{module}.Schedule", partial(Schedule, batch=4))


@pytest.fixture
def photos(tmp_path):
    return write_collections(tmp_path / "photos")


@pytest.fixture
def scene(tmp_path):
    return write_scene(tmp_path / "scene")


def predict(network, pictures):
    batch = torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).float()
    with torch.no_grad():
        return decode(network(batch), grid(*batch.shape[2:]))


def test_the_onnx_file_computes_what_the_network_does_and_reads_back_whole(tmp_path):
    network, _ = from_onnx(BUNDLED)
    (path := tmp_path / "copy.onnx").write_bytes(to_onnx(network, (2.0, -0.5)))
    pixels = np.ascontiguousarray(picture(BOX)[:, :192])
    logit, *rest = predict(network.eval(), [pixels])
    outputs = onnxruntime.InferenceSession(path).run(
        OUTPUTS, {INPUT: pixels, FLOOR: np.array(-1, "f4")}
    )
    for output, expected in zip(outputs, [(2 * logit - 0.5).sigmoid(), *rest], strict=True):
        np.testing.assert_allclose(output, expected[0], rtol=1e-3, atol=1e-2)
    np.testing.assert_allclose(outputs[0], (2 * logit[0] - 0.5).sigmoid(), rtol=1e-2, atol=1e-6)

    again, calibration = from_onnx(path)
    assert calibration == (2.0, -0.5)
    torch.testing.assert_close(again.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_the_network_in_8_bits_finds_what_it_does_in_floats(photos):
    network, maker = from_onnx(BUNDLED)[0], MosaicMaker(read_collections(photos)[0])
    examples = np.stack([maker.make(np.random.default_rng(seed)).pixels for seed in range(8)])
    data = to_onnx(network, pictures=examples)
    assert b"QuantizeLinear" in data
    feed = {INPUT: examples[0], FLOOR: np.array(-1, "f4")}
    scores = onnxruntime.InferenceSession(data).run(OUTPUTS, feed)[0]
    expected = predict(network.eval(), examples[:1]).logit[0].sigmoid()
    assert np.corrcoef(scores, expected)[0, 1] > 0.95


def test_the_appearance_model_is_trained_from_photos(command, photos, tmp_path):
    path = tmp_path / "appearance.onnx"
    result = command("train", "-o", path, "--photos", photos, "--appearance", "--steps", 3)
    assert result.exit_code == 0, result.output
    image = np.zeros((100, 300, 3), np.uint8)
    image[:, :100], image[:, 100:200], image[:, 200:] = (20, 20, 200), (25, 22, 190), (200, 90, 20)
    boxes = np.array([(x, 0, 40, 100.0) for x in (30, 130, 230)])
    embedding = AppearanceModel(path).describe(image, boxes).embedding
    _, alike, unlike = similarity(embedding, embedding)[0]
    assert alike > unlike + 0.1


def test_the_loss_falls(photos):
    network, maker = from_onnx(BUNDLED)[0], MosaicMaker(read_collections(photos)[0])
    batch = [maker.make(np.random.default_rng(seed)) for seed in range(8)]

    def loss(network):
        predicted = predict(network.eval(), [mosaic.pixels for mosaic in batch])
        return sum(losses(predicted, POINTS, batch).values())

    before = loss(network)
    trained = NetworkTrainer(network, maker, Schedule(20, batch=4, warm_up=3)).run(unreported)
    assert loss(trained) < 0.85 * before


def test_an_unknown_side_costs_nothing_beyond_it():
    def cost(bottom, whole):
        """Of predicting `BOX` with this bottom at every point."""
        shape = 1, len(POINTS)
        full, visible = (
            torch.tensor([*BOX[:3], y]).float().expand(*shape, 4) for y in (bottom, BOX[3])
        )
        parts, visibility = torch.zeros(*shape, 8, 2), torch.zeros(*shape, 8)
        predicted = Predictions(torch.zeros(shape), full, visible, parts, visibility)
        mosaic = Mosaic(picture(), People.from_boxes(BOX, whole), np.empty((0, 4)))
        return float(losses(predicted, POINTS, [mosaic])["full"])

    assert cost(200, whole=False) == pytest.approx(0, abs=1e-4)
    assert cost(200, whole=True) > 0.5
    assert cost(100, whole=False) > 0.5


def test_the_seed_decides_the_file_even_across_an_interruption(
    command, photos, tmp_path, monkeypatch
):
    def train(name, seed=0):
        options = "--photos", photos, "--steps", 4, "--seed", seed
        result = command("train", "-o", tmp_path / name, *options)
        assert result.exit_code == 0, result.output
        return (tmp_path / name).read_bytes()

    def step(self, batch):
        steps.append(self._steps_done)
        if steps == [0, 1, 2, 3]:
            raise Cancelled
        real_step(self, batch)

    whole, other = train("whole.onnx"), train("other.onnx", seed=1)
    steps, real_step = [], NetworkTrainer._step
    monkeypatch.setattr(trainer, "STEPS_BETWEEN_CHECKPOINTS", 2)
    monkeypatch.setattr(NetworkTrainer, "_step", step)
    with pytest.raises(Cancelled):
        train("resumed.onnx")
    assert [path.name for path in tmp_path.glob("resumed*")] == ["resumed.onnx.checkpoint"]
    with pytest.raises(CrowdviewError, match=r"resumed\.onnx\.checkpoint is from a training with"):
        train("resumed.onnx", seed=1)

    files = {train("resumed.onnx"), whole}
    assert steps == [0, 1, 2, 3, 2, 3]
    assert len(files) == 1
    assert len(files | {other}) == 2
    assert not list(tmp_path.glob("*.checkpoint"))
    NetworkDetector(tmp_path / "resumed.onnx")


def test_the_command_fine_tunes_and_keeps_the_calibration(command, scene, tmp_path):
    start = tmp_path / "start.onnx"
    start.write_bytes(to_onnx(from_onnx(BUNDLED)[0], (1.5, 0.25)))
    options = "--start", start, "--images", scene[0], "--labels", scene[1], "--steps", 2
    result = command("train", "-o", tmp_path / "new.onnx", *options)
    assert "Learning from 12 people on 12 frames." in result.output
    (old, _), (new, calibration) = from_onnx(start), from_onnx(tmp_path / "new.onnx")
    assert calibration == (1.5, 0.25)
    assert not torch.equal(old.heads[0][-1].weight, new.heads[0][-1].weight)


def test_a_damaged_checkpoint_is_named_and_kept(command, scene, tmp_path):
    (checkpoint := tmp_path / "new.onnx.checkpoint").write_text("notes")
    options = "--fine-tune", "--images", scene[0], "--labels", scene[1]
    with pytest.raises(CrowdviewError, match=r"new\.onnx\.checkpoint is damaged"):
        command("train", "-o", tmp_path / "new.onnx", *options)
    assert checkpoint.read_text() == "notes"


def test_the_bundled_network_is_never_the_output(command, scene, tmp_path, monkeypatch):
    (models := tmp_path / "models").mkdir()
    monkeypatch.setattr("crowdview.cli.train_network.bundled", lambda name: models)
    start, output = (shutil.copy(BUNDLED, folder / "a.onnx") for folder in (tmp_path, models))
    options = "--start", start, "--images", scene[0], "--labels", scene[1], "--steps", 1, "--force"
    with pytest.raises(CrowdviewError, match="one of the inputs"):
        command("train", "-o", output, *options)


def test_fine_tuning_lowers_the_error_on_held_out_frames(scene, tmp_path):
    images, truth = scene[0], read_labels(scene[1], role="truth").labels
    tune = partial(fine_tune_on, images, truth, range(1, 13), tmp_path / "new.onnx", unreported)
    result = tune(steps=40)
    assert (result.trained_on, result.held_out) == (9, 3)
    assert 1 - result.ap_after < (1 - result.ap_before) / 2
    with pytest.raises(CrowdviewError, match="already exists"):
        tune(steps=1)
