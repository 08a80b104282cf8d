"""The two ways to make a network: from public photos, and by fine-tuning on labelled frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from crowdview.core.arrays import Image
from crowdview.core.progress import Report
from crowdview.train.network.model import PartNetwork
from crowdview.train.network.mosaics import MosaicMaker
from crowdview.train.network.onnx_file import UNCALIBRATED, from_onnx, to_onnx
from crowdview.train.network.photos import Photo, PhotoSet
from crowdview.train.network.trainer import NetworkTrainer, Schedule
from crowdview.train.network.validation import validate

FULL_STEPS, FINE_TUNING_STEPS = 12_000, 300
_VALIDATION_MOSAICS_PER_PHOTO, _EXAMPLES = 2, 48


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
    mosaics = MosaicMaker(training)
    trained = NetworkTrainer(network, mosaics, schedule).run(report, checkpoint)
    if not any(len(photo.people) for photo in validation.photos):
        return to_onnx(trained, UNCALIBRATED, _examples(mosaics)), None
    report("Calibrating", 0, 1)
    count = _VALIDATION_MOSAICS_PER_PHOTO * len(validation.photos)
    result = validate(trained, MosaicMaker(validation), count)
    return to_onnx(trained, result.calibration, _examples(mosaics)), result.ap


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
    mosaics = MosaicMaker(PhotoSet(list(frames)))
    trained = NetworkTrainer(network, mosaics, schedule).run(report, checkpoint)
    return to_onnx(trained, calibration, _examples(mosaics))


def _examples(mosaics: MosaicMaker) -> Image:
    """Pictures to measure the ranges of the network's features on."""
    rng = np.random.default_rng(0)
    return np.stack([mosaics.make(rng).pixels for _ in range(_EXAMPLES)])
