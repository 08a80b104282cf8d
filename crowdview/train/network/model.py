"""The part network: an ImageNet backbone, a feature pyramid and one dense head."""

from typing import NamedTuple, Self

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PART_ROLES

BACKBONE = "mobilenetv3_large_100.ra_in1k"
STRIDES = (8, 16, 32)
PARTS = len(PART_ROLES)
_CHANNELS, _HEAD_CHANNELS = 64, 96
_OUTPUTS = (1, 4, 4, 2 * PARTS, PARTS)
"""Channels for the score, the whole box, the visible box, the parts and their visibility."""


class Predictions(NamedTuple):
    """For each picture and each point of the pyramid. Boxes are corners in pixels."""

    logit: Tensor
    full: Tensor
    visible: Tensor
    parts: Tensor
    """Shape (..., 8, 2): offsets from the centre of the whole box, as shares of its size."""
    visibility: Tensor
    """Shape (..., 8), as logits."""


class Backbone(nn.Module):  # type: ignore[misc]
    """MobileNetV3: a frozen `stem` to stride 4, and up to three `stages` that each double it.

    The stem takes blue, green and red from 0 to 255, less `mean`.
    """

    def __init__(self, pretrained: bool, stages: int) -> None:
        super().__init__()
        try:
            backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        except OSError as error:
            raise CrowdviewError(
                f"Cannot download timm/{BACKBONE} from Hugging Face. Check the network."
            ) from error
        # Edges and colours need no relearning, and these layers cost the most to train.
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:2])
        self.stem.requires_grad_(False)
        blocks = backbone.blocks
        self.stages = nn.ModuleList([blocks[2], blocks[3:5], blocks[5][:2]][:stages])
        config = backbone.pretrained_cfg
        mean, deviation = (255 * torch.tensor(config[key][::-1]) for key in ("mean", "std"))
        self.register_buffer("mean", mean.view(1, 3, 1, 1))
        first = backbone.conv_stem.weight
        first.copy_(first.flip(1) / deviation.view(1, 3, 1, 1))

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.stem.eval()
        return self


class PartNetwork(Backbone):
    """Takes pictures of shape (n, 3, height, width): blue, green and red from 0 to 255.

    Both sides are multiples of 32. Returns one map of raw outputs for each of `STRIDES`.
    """

    def __init__(self, pretrained: bool) -> None:
        super().__init__(pretrained, len(STRIDES))
        self.lateral = nn.ModuleList(convolution(c, _CHANNELS) for c in (40, 112, 160))
        self.heads = nn.ModuleList(_head() for _ in STRIDES)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = self.stem(pictures - self.mean)
        pyramid = []
        for stage, lateral in zip(self.stages, self.lateral, strict=True):
            features = stage(features)
            pyramid.append(lateral(features))
        for level in (1, 0):
            coarser = functional.interpolate(pyramid[level + 1], scale_factor=2.0)
            pyramid[level] = pyramid[level] + coarser
        return [head(level) for head, level in zip(self.heads, pyramid, strict=True)]


def grid(height: int, width: int) -> Tensor:
    """Shape (points, 3): x, y and stride of each point of the pyramid, finest level first."""
    levels = []
    for stride in STRIDES:
        rows, columns = (torch.arange(stride / 2, side, stride) for side in (height, width))
        y, x = torch.meshgrid(rows, columns, indexing="ij")
        levels.append(torch.stack([x, y, torch.full_like(x, stride)], dim=-1).flatten(0, 1))
    return torch.cat(levels)


def decode(maps: list[Tensor], points: Tensor) -> Predictions:
    """The network's maps as predictions at `points`, the `grid` of its pictures."""
    raw = torch.cat([level.flatten(2) for level in maps], dim=2).transpose(1, 2).float()
    return decode_rows(raw, points)


def decode_rows(raw: Tensor, points: Tensor) -> Predictions:
    """As `decode`, from a row of raw outputs for each point."""
    logit, full, visible, parts, visibility = raw.split(_OUTPUTS, dim=-1)
    centre = points[:, :2].repeat(1, 2)
    reach = points[:, 2:] * points.new_tensor([-2, -4, 2, 4])
    return Predictions(
        logit[..., 0],
        centre + reach * functional.softplus(full),
        centre + reach * functional.softplus(visible),
        parts.unflatten(-1, (PARTS, 2)) / 4,
        visibility,
    )


def convolution(inputs: int, outputs: int, size: int = 1, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _head() -> nn.Module:
    last = nn.Conv2d(_HEAD_CHANNELS, sum(_OUTPUTS), 1)
    nn.init.normal_(last.weight, std=0.01)
    nn.init.zeros_(last.bias)
    nn.init.constant_(last.bias[:1], -4.5)  # Nearly every point is background.
    return nn.Sequential(
        convolution(_CHANNELS, _CHANNELS, 3),
        convolution(_CHANNELS, _CHANNELS, 5, groups=_CHANNELS),
        convolution(_CHANNELS, _HEAD_CHANNELS),
        last,
    )
