"""The appearance network, its metric and its ONNX file."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from crowdview.tracking.appearance import (
    CROP_HEIGHT,
    CROP_WIDTH,
    INPUT,
    OUTPUTS,
    STRIPE_LENGTH,
    STRIPES,
)
from crowdview.train.network.model import Backbone, convolution
from crowdview.train.network.onnx_file import export

_CHANNELS = 48
_REGION_AREAS = (0.03, 0.16, 0.14)
"""The share of the crop that head, top and legs fill, for someone in full view."""
_SHRINKAGE = 0.4


class AppearanceNetwork(Backbone):
    """Takes crops of shape (n, 96, 48, 3): blue, green and red from 0 to 255.

    It labels each pixel as the head, top or legs of the person in the middle, or as none of them,
    and pools features over the person's pixels in each stripe. The features are early, frozen
    ones and their projection is linear. Trained ones learn the pasted people, and do worse on real
    ones.
    """

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained, stages=2)
        self.stages[0].requires_grad_(False)
        self.stages[1] = self.stages[1][0][:3]
        self.lateral = nn.ModuleList(convolution(c, _CHANNELS) for c in (40, 80))
        # A pixel's place in the crop says much about whose it is.
        self.place = nn.Parameter(torch.zeros(1, _CHANNELS, CROP_HEIGHT // 8, CROP_WIDTH // 8))
        self.coarse_labels = nn.Sequential(
            convolution(_CHANNELS, _CHANNELS, 3, groups=_CHANNELS),
            convolution(_CHANNELS, _CHANNELS),
            nn.Conv2d(_CHANNELS, 16, 1),
        )
        self.fine_labels = nn.Conv2d(24, 16, 1)
        self.labels = nn.Conv2d(16, 1 + len(_REGION_AREAS), 1)
        self.register_buffer("centre", torch.zeros(STRIPES, STRIPE_LENGTH))
        self.register_buffer("deviation", torch.ones(STRIPES, STRIPE_LENGTH))
        self.register_buffer("projection", torch.eye(STRIPE_LENGTH))

    def train(self, mode: bool = True) -> Self:
        super().train(mode).stages[0].eval()
        return self

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Returns `OUTPUTS`."""
        logits, maps = self.segment(crops)
        masks = logits.softmax(dim=1)[:, 1:]
        visibility = (masks.mean(dim=(2, 3)) / masks.new_tensor(_REGION_AREAS)).clamp(max=1)
        pixels = functional.avg_pool2d(crops.permute(0, 3, 1, 2).float(), 4)
        colours = _mean_over(pixels.flatten(2).transpose(1, 2), masks[:, 1:].flatten(2) ** 3)
        features, in_view = pool_stripes(logits, maps)
        vectors = (features - self.centre) / self.deviation @ self.projection
        embedding = functional.normalize(vectors, dim=-1) * in_view.sqrt()[..., None]
        return embedding.flatten(1), colours, visibility

    def segment(self, crops: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """The logits of each pixel's label at stride 4, and the features at strides 4 and 8."""
        pictures = crops.permute(0, 3, 1, 2).float()
        fine = self.stem(pictures - self.mean)
        middle = self.stages[0](fine)
        coarse = functional.interpolate(self.lateral[1](self.stages[1](middle)), scale_factor=2.0)
        context = self.coarse_labels(self.lateral[0](middle) + coarse + self.place)
        context = functional.interpolate(context, scale_factor=2.0, mode="bilinear")
        return self.labels(functional.relu(context + self.fine_labels(fine))), (fine, middle)


def pool_stripes(logits: Tensor, maps: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """For each stripe: the mean features of the person's pixels, and the share that they fill."""
    person = _in_stripes((1 - logits.softmax(dim=1)[:, :1]) ** 2).transpose(2, 3)
    finer = maps[0], functional.interpolate(maps[1], scale_factor=2.0, mode="bilinear")
    features = [_mean_over(_in_stripes(each), person)[:, :, 0] for each in finer]
    return torch.cat(features, dim=-1), person.mean(dim=(2, 3))


def _in_stripes(maps: Tensor) -> Tensor:
    """From shape (n, channels, rows, columns) to (n, stripes, cells, channels)."""
    channels, rows, columns = map(int, maps.shape[1:])
    return maps.permute(0, 2, 3, 1).reshape(-1, STRIPES, rows * columns // STRIPES, channels)


def _mean_over(values: Tensor, weights: Tensor) -> Tensor:
    """From shapes (..., cells, channels) and (..., means, cells) to (..., means, channels)."""
    weights = weights + 1e-5
    return weights @ values / weights.sum(dim=-1, keepdim=True)


def fit_metric(network: AppearanceNetwork, features: Tensor, weights: Tensor) -> None:
    """Set the projection, by within-class covariance normalisation (Hatch et al. 2006).

    It plays down whatever differs between views of one person, such as light and blur. `features`
    has shape (people, views, stripes, channels), and `weights` says how much of each is in view.
    """
    shares = (weights / weights.sum(dim=(0, 1)))[..., None]
    mean = (shares * features).sum(dim=(0, 1))
    deviation = (shares * (features - mean) ** 2).sum(dim=(0, 1)).sqrt()
    changes = (features - features.roll(1, dims=1)) / deviation
    both = torch.minimum(weights, weights.roll(1, dims=1))
    variances, axes = torch.linalg.eigh(torch.einsum("pvs,pvsa,pvsb->ab", both, changes, changes))
    network.centre.copy_(mean)
    network.deviation.copy_(deviation)
    network.projection.copy_(axes / (variances / variances.mean() + _SHRINKAGE).sqrt())


def to_onnx(network: AppearanceNetwork) -> bytes:
    crops = torch.zeros(2, CROP_HEIGHT, CROP_WIDTH, 3, dtype=torch.uint8)
    axes = {name: {0: "people"} for name in (INPUT, *OUTPUTS)}
    return export(network, (crops,), axes)
