"""What the network is trained to lower, with task-aligned assignment (Feng et al. 2021)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from crowdview.train.network.model import Predictions
from crowdview.train.network.mosaics import Mosaic
from crowdview.train.network.people import People

_POINTS_PER_PERSON = 8
_WEIGHTS = {"score": 1.0, "full": 2.2, "visible": 1.0, "parts": 1.5, "visibility": 0.5}


def losses(predicted: Predictions, points: Tensor, mosaics: Sequence[Mosaic]) -> dict[str, Tensor]:
    """The weighted terms of the loss for one batch, by name."""
    people = People.concatenate([mosaic.people for mosaic in mosaics])
    truth = {name: _tensor(column, points) for name, column in people.columns().items()}
    target = torch.zeros_like(predicted.logit)
    counts = torch.ones_like(target)
    owner = torch.full_like(target, -1, dtype=torch.long)
    first = 0
    with torch.no_grad():
        for index, mosaic in enumerate(mosaics):
            rows = slice(first, first + len(mosaic.people))
            own = {name: column[rows] for name, column in truth.items()}
            ignored = _inside(points, _tensor(mosaic.ignored, points)).any(dim=0)
            counts[index] = ~ignored | _inside(points, own["visible"]).any(dim=0)
            if len(mosaic.people):
                person, target[index] = _assign(
                    Predictions(*(field[index] for field in predicted)), points, own
                )
                owner[index] = torch.where(target[index] > 0, person + first, -1)
            first = rows.stop

    # Quality focal loss (Li et al. 2020): the score learns the box's IoU.
    error = (predicted.logit.detach().sigmoid() - target).abs()
    entropy = functional.binary_cross_entropy_with_logits(predicted.logit, target, reduction="none")
    positive = owner >= 0
    terms = {"score": (entropy * (0.25 + 1.5 * error) * counts.maximum(positive.float())).sum()}

    weight = target[positive]
    own = {name: column[owner[positive]] for name, column in truth.items()}
    full = predicted.full[positive]
    whole = _completed(own["full"], own["known"], full.detach())
    terms["full"] = weight @ (1 - _overlap(full, whole, generalised=True))
    terms["visible"] = weight @ (1 - _overlap(predicted.visible[positive], own["visible"], True))

    size = (whole[:, 2:] - whole[:, :2])[:, None]
    offsets = (own["parts"].nan_to_num() - (whole[:, None, :2] + size / 2)) / size
    distance = (predicted.parts[positive] - offsets).abs().sum(dim=-1)
    terms["parts"] = weight @ (distance * own["labelled"]).mean(dim=1)
    entropy = functional.binary_cross_entropy_with_logits(
        predicted.visibility[positive], own["visibility"].nan_to_num(), reduction="none"
    )
    terms["visibility"] = weight @ (entropy * ~own["visibility"].isnan()).mean(dim=1)
    total = target.sum().clamp(min=1)
    return {name: _WEIGHTS[name] * term / total for name, term in terms.items()}


def _assign(
    predicted: Predictions, points: Tensor, truth: dict[str, Tensor]
) -> tuple[Tensor, Tensor]:
    """For each point of one picture, the person whom it learns and its target score, or 0."""
    whole = _completed(truth["full"][:, None], truth["known"][:, None], predicted.full[None])
    full = _overlap(predicted.full[None], whole)
    fit = full**2 * _overlap(predicted.visible[None], truth["visible"][:, None])
    candidate = _inside(points, truth["visible"], least_side=8)
    alignment = (predicted.logit.sigmoid().sqrt() * fit**2 + 1e-12) * candidate
    best = alignment.topk(_POINTS_PER_PERSON, dim=1).indices
    chosen = torch.zeros_like(candidate).scatter_(1, best, True) & candidate
    person = torch.where(chosen, fit, -1).argmax(dim=0)
    chosen &= person == torch.arange(len(chosen), device=person.device)[:, None]
    alignment = alignment * chosen
    quality = (full * chosen).amax(dim=1, keepdim=True)
    relative = alignment / alignment.amax(dim=1, keepdim=True).clamp(min=1e-12)
    return person, (relative * quality).amax(dim=0)


def _completed(full: Tensor, known: Tensor, predicted: Tensor) -> Tensor:
    """The true box, where any prediction beyond an unknown side counts as right."""
    outward = full.new_tensor([-1, -1, 1, 1])
    return torch.where(known | ((predicted - full) * outward < 0), full, predicted)


def _inside(points: Tensor, corners: Tensor, least_side: float = 0) -> Tensor:
    """Shape (boxes, points). Narrow boxes are widened, so that each holds a point."""
    centre = (corners[:, :2] + corners[:, 2:]) / 2
    half = (corners[:, 2:] - corners[:, :2]).clamp(min=least_side) / 2
    return ((points[None, :, :2] - centre[:, None]).abs() <= half[:, None]).all(dim=-1)


def _overlap(a: Tensor, b: Tensor, generalised: bool = False) -> Tensor:
    """IoU of corners, or generalised IoU (Rezatofighi et al. 2019). Arguments broadcast."""
    shared = _area(a[..., :2].maximum(b[..., :2]), a[..., 2:].minimum(b[..., 2:]))
    union = _area(a[..., :2], a[..., 2:]) + _area(b[..., :2], b[..., 2:]) - shared + 1e-6
    if not generalised:
        return shared / union
    hull = _area(a[..., :2].minimum(b[..., :2]), a[..., 2:].maximum(b[..., 2:])) + 1e-6
    return shared / union - (hull - union) / hull


def _area(start: Tensor, end: Tensor) -> Tensor:
    size = (end - start).clamp(min=0)
    return size[..., 0] * size[..., 1]


def _tensor(array: np.ndarray, like: Tensor) -> Tensor:
    kind = torch.bool if array.dtype == bool else torch.float32
    return torch.as_tensor(array, dtype=kind, device=like.device)
