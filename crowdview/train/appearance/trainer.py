"""Train the appearance model on the cut-outs of public photos and on rendered people."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import Report
from crowdview.train.appearance.figures import cut_figures, rendered_figure
from crowdview.train.appearance.model import AppearanceNetwork, fit_metric, pool_stripes, to_onnx
from crowdview.train.appearance.views import VIEWS, ViewMaker, label_shares
from crowdview.train.network.photos import PhotoSet
from crowdview.train.network.trainer import Schedule, Trainer

STEPS, PEOPLE_A_STEP = 1500, 40
_STEPS_A_RENDERED_PERSON, _STEPS_A_METRIC_BATCH = 3, 30


class AppearanceTrainer(Trainer[AppearanceNetwork]):
    """Teaches the network which pixels of a crop are the person's."""

    def __init__(self, network: AppearanceNetwork, views: ViewMaker, schedule: Schedule) -> None:
        self._views = views
        super().__init__(network, schedule)

    def _loss(self, rng: Generator) -> torch.Tensor:
        views = self._views.make(self._schedule.batch, rng)
        crops, shares = (
            torch.from_numpy(array).to(self._device)
            for array in (views.crops, label_shares(views.labels, 4))
        )
        with self._mixed_precision():
            logits, _ = self._network.segment(crops)
        return functional.cross_entropy(logits.float(), shares)

    def _sample(self, rng: Generator) -> Iterator[bytes]:
        yield self._views.make(self._schedule.batch, rng).crops.tobytes()


def train_appearance(
    photos: PhotoSet, steps: int, seed: int, report: Report, checkpoint: Path | None = None
) -> bytes:
    """The model as ONNX. It starts from an ImageNet backbone, which is downloaded."""
    empty = [photo for photo in photos.photos if not len(photo.people) + len(photo.ignored)]
    if not empty:
        raise CrowdviewError("Some photos must have nobody in them, to paste people onto.")
    torch.manual_seed(seed)
    rng, rendered = np.random.default_rng(seed), []
    for done in range(count := 2 + steps // _STEPS_A_RENDERED_PERSON):
        report("Rendering people", done, count)
        rendered.append(rendered_figure(rng))
    views = ViewMaker(cut_figures(photos.cutouts), rendered, empty)
    schedule = Schedule(
        steps,
        seed,
        batch=PEOPLE_A_STEP,
        learning_rate=4e-3,
        backbone_share=0.5,
        warm_up=50,
        decay=0.6,
    )
    trainer = AppearanceTrainer(AppearanceNetwork(pretrained=True), views, schedule)
    network = trainer.run(report, checkpoint).cpu()

    pooled = []
    with torch.no_grad():
        for done in range(count := 2 + steps // _STEPS_A_METRIC_BATCH):
            report("Learning what tells people apart", done, count)
            crops = torch.from_numpy(views.make(PEOPLE_A_STEP, rng).crops)
            pooled.append(pool_stripes(*network.segment(crops)))
        features, weights = (
            torch.cat(each).unflatten(0, (-1, VIEWS)) for each in zip(*pooled, strict=True)
        )
        fit_metric(network, features, weights)
    return to_onnx(network)
