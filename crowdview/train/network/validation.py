"""Score a network on mosaics of held-out photos, and calibrate its scores there."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import minimize

from crowdview.core.arrays import Flags, Floats
from crowdview.core.boxes import from_corners
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate import MatchOutcome, evaluate, match_labels
from crowdview.methods.overlap import suppress
from crowdview.train.network.model import PartNetwork, decode, grid
from crowdview.train.network.mosaics import SIDE, Mosaic, MosaicMaker
from crowdview.train.network.onnx_file import UNCALIBRATED, Calibration

_LOWEST_LOGIT, _MOST_OVERLAP = -2.5, 0.55
_FEWEST_HITS = 20


@dataclass(frozen=True)
class Validation:
    ap: float | None
    """Of whole boxes after suppression, over the people whose whole box is known."""
    calibration: Calibration


def validate(network: PartNetwork, mosaics: MosaicMaker, count: int) -> Validation:
    """Always on the same `count` mosaics, so that networks compare."""
    rng, truth, found = np.random.default_rng(0), [], []
    for frame in range(1, count + 1):
        mosaic = mosaics.make(rng)
        truth.append(_truth(mosaic, frame))
        found.append(_detections(network, mosaic, frame))
    pair = [BoxTable.concatenate(tables) for tables in (truth, found)]
    labels = [Labels(replace(table, id=np.arange(1, len(table) + 1))) for table in pair]
    matches = match_labels(*labels)
    counted = matches.outcome != MatchOutcome.IGNORED
    hits = matches.outcome[counted] == MatchOutcome.HIT
    return Validation(evaluate(*labels).ap, platt_scaling(matches.detections.score[counted], hits))


def platt_scaling(logits: Floats, hits: Flags) -> Calibration:
    """The logistic regression of hits on logits. Too few of either outcome leave scores alone."""
    if min(hits.sum(), (~hits).sum()) < _FEWEST_HITS:
        return UNCALIBRATED
    signs = np.where(hits, -1, 1)
    fit = minimize(lambda w: np.logaddexp(0, signs * (w[0] * logits + w[1])).mean(), UNCALIBRATED)
    return float(fit.x[0]), float(fit.x[1])


def _truth(mosaic: Mosaic, frame: int) -> BoxTable:
    """Anything around a person whose whole box is not known is ignored."""
    known = mosaic.people.known.all(axis=1)
    vague = from_corners(mosaic.people.full[~known])
    vague[:, 3] *= 2
    boxes = np.vstack(
        [from_corners(mosaic.people.full[known]), vague, from_corners(mosaic.ignored)]
    )
    ignore = np.arange(len(boxes)) >= known.sum()
    return BoxTable.build(frame, boxes, ignore=ignore, region=ignore)


def _detections(network: PartNetwork, mosaic: Mosaic, frame: int) -> BoxTable:
    device = network.mean.device
    with torch.inference_mode():
        picture = torch.from_numpy(mosaic.pixels).to(device)[None].permute(0, 3, 1, 2).float()
        predicted = decode(network(picture), grid(SIDE, SIDE).to(device))
    logits, corners = predicted.logit[0].cpu().numpy(), predicted.full[0].cpu().numpy()
    rows = np.argsort(-logits)[: np.count_nonzero(logits > _LOWEST_LOGIT)]
    boxes = from_corners(corners[rows].astype(float))
    kept = suppress(boxes, np.zeros(len(rows), bool), _MOST_OVERLAP, True)[0] < 0
    return BoxTable.build(frame, boxes[kept], score=logits[rows[kept]])
