"""The two ways to make a network: from public photos, and by fine-tuning on labelled frames."""

from collections.abc import Sequence
from pathlib import Path

import torch

from crowdview.core.progress import Report
from crowdview.train.network.model import PartNetwork
from crowdview.train.network.mosaics import MosaicMaker
from crowdview.train.network.onnx_file import from_onnx, to_onnx
from crowdview.train.network.photos import Photo, PhotoSet
from crowdview.train.network.trainer import NetworkTrainer, Schedule
from crowdview.train.network.validation import validate

FULL_STEPS, FINE_TUNING_STEPS = 12_000, 300
_VALIDATION_MOSAICS_PER_PHOTO = 2


def train_network(
    training: PhotoSet,
    validation: PhotoSet,
    schedule: Schedule,
    report: Report,
    start: Path | None = None,
    checkpoint: Path | None = None,
) -> tuple[bytes, float | None]:
    """The calibrated network as ONNX, and its validation AP if any people were held out.

    It starts from an ImageNet backbone, which is downloaded, or from the network in `start`.
    """
    torch.manual_seed(schedule.seed)
    network = from_onnx(start)[0] if start else PartNetwork(pretrained=True)
    trainer = NetworkTrainer(network, MosaicMaker(training), schedule)
    trained = trainer.run(report, checkpoint)
    if not any(len(photo.people) for photo in validation.photos):
        return to_onnx(trained), None
    report("Calibrating", 0, 1)
    count = _VALIDATION_MOSAICS_PER_PHOTO * len(validation.photos)
    result = validate(trained, MosaicMaker(validation), count)
    return to_onnx(trained, result.calibration), result.ap


def fine_tune(
    start: Path,
    frames: Sequence[Photo],
    report: Report,
    steps: int = FINE_TUNING_STEPS,
    seed: int = 0,
    checkpoint: Path | None = None,
) -> bytes:
    """The network in `start` after a short training on one camera's frames, as ONNX."""
    network, calibration = from_onnx(start)
    schedule = Schedule(steps, seed, learning_rate=8e-4, warm_up=20, decay=0.8)
    trainer = NetworkTrainer(network, MosaicMaker(PhotoSet(list(frames))), schedule)
    return to_onnx(trainer.run(report, checkpoint), calibration)
