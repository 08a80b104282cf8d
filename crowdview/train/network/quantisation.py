"""Post-training quantisation of the part network to 8 bits, by ONNX Runtime's tools."""

import logging
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from onnxruntime.quantization.shape_inference import quant_pre_process
from torch import Tensor, nn
from torch.nn import functional

_MOST_WEIGHT = 64
"""Weights have 7 bits, since on a processor without VNNI sums of 8-bit ones overflow."""
_VECTOR = 16
"""The fast 8-bit depthwise kernels need a multiple of this many channels."""


class _SixHardSwishes(nn.Module):  # type: ignore[misc]
    """Six times hard swish, from operators that have 8-bit kernels."""

    def forward(self, features: Tensor) -> Tensor:
        return features * functional.relu6(features + 3)


class _Gate(nn.Module):  # type: ignore[misc]
    """Squeeze-and-excitation, with a pooling operator that has an 8-bit kernel."""

    def __init__(self, gate: Any) -> None:
        super().__init__()
        self.weigh = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), gate.conv_reduce, gate.act1, gate.conv_expand, gate.gate
        )

    def forward(self, features: Tensor) -> Tensor:
        return features * self.weigh(features)


def prepare(network: nn.Module, batch: Tensor) -> None:
    """Rewrite the network to run well in 8 bits. Its outputs stay the same.

    The inner channels of a block share one scale in 8 bits, so their ranges on `batch` are evened
    out (Nagel et al. 2019). They are also padded to a multiple of `_VECTOR`.
    """
    peaks: dict[nn.Module, Tensor] = {}

    def note(norm: nn.Module, _: object, features: Tensor) -> None:
        peaks[norm] = features.amax(dim=(2, 3)).quantile(0.95, dim=0).clamp(min=0)

    links = list(_links(network))
    hooks = [norm.register_forward_hook(note) for _, norm, _, _ in links]
    with torch.no_grad():
        network(batch)
        for _, norm, after, gate in links:
            if isinstance(getattr(norm, "act", None), nn.Hardswish):  # No scale passes through it.
                norm.act, peak = _SixHardSwishes(), torch.full_like(norm.weight, 1 / 6)
            else:
                # A dense layer's weights take on the imbalance, so there it is split evenly.
                peak = peaks[norm].clamp(min=peaks[norm].max() / 30)
                peak = peak if after.groups > 1 else peak.sqrt()
                norm.weight /= peak
                norm.bias /= peak
            after.weight *= peak.view((-1, 1, 1, 1) if after.groups > 1 else (1, -1, 1, 1))
            if gate:
                gate.conv_reduce.weight *= peak.view(1, -1, 1, 1)
        for link in links:
            _pad(*link)
    for hook in hooks:
        hook.remove()
    for block in list(network.modules()):
        if hasattr(getattr(block, "se", None), "gate"):
            block.se = _Gate(block.se)


def round_weights(network: nn.Module, batch: Tensor, scopes: tuple[str, ...]) -> None:
    """Round the weights of the layers in `scopes` as quantisation will, and correct their biases.

    Rounding shifts each channel's mean, and the shifts would add up from layer to layer.
    """

    def correct(layer: nn.Conv2d, inputs: tuple[Tensor], norm: nn.BatchNorm2d) -> None:
        step = layer.weight.abs().amax(dim=(1, 2, 3), keepdim=True).clamp(min=1e-12) / _MOST_WEIGHT
        error = (layer.weight / step).round() * step - layer.weight
        mean = inputs[0].mean(dim=(0, 2, 3)).view((-1, 1) if layer.groups > 1 else (1, -1))
        norm.running_mean += (error.sum(dim=(2, 3)) * mean).sum(dim=1)
        layer.weight += error

    kinds = nn.Conv2d | nn.BatchNorm2d
    layers = [(name, each) for name, each in network.named_modules() if isinstance(each, kinds)]
    hooks = [
        layer.register_forward_pre_hook(partial(correct, norm=norm))
        for (name, layer), (_, norm) in pairwise(layers)
        if isinstance(norm, nn.BatchNorm2d) and any(scope in f"/{name}" for scope in scopes)
    ]
    with torch.no_grad():
        network(batch)
    for hook in hooks:
        hook.remove()


def _links(network: nn.Module) -> Iterator[tuple[nn.Conv2d, nn.BatchNorm2d, nn.Conv2d, Any]]:
    """Each inner convolution with its normalisation, the convolution that reads them, and any
    squeeze-and-excitation gate between."""
    for name, block in network.named_modules():
        if hasattr(block, "conv_pwl"):
            gate = None if isinstance(block.se, nn.Identity) else block.se
            yield block.conv_pw, block.bn1, block.conv_dw, None
            yield block.conv_dw, block.bn2, block.conv_pwl, gate
        elif name.rpartition(".")[0] == "heads":
            for before, after in pairwise(block):
                yield before[0], before[1], after if after is block[-1] else after[0], None


def _pad(before: nn.Conv2d, norm: nn.BatchNorm2d, after: nn.Conv2d, gate: Any) -> None:
    """Repeat the first channels, and give the copies no weight in the next dense layers."""
    extra = -len(norm.weight) % _VECTOR
    repeated = [before.weight, norm.weight, norm.bias, norm.running_mean, norm.running_var]
    readers = [after] * (after.groups == 1)
    if gate:
        repeated += [gate.conv_expand.weight, gate.conv_expand.bias]
        readers.append(gate.conv_reduce)
    for tensor in repeated:
        tensor.data = torch.cat([tensor, tensor[:extra]])
    if before.groups > 1:
        before.groups += extra
    for reader in readers:
        reader.weight.data = functional.pad(reader.weight, (0, 0, 0, 0, 0, extra))


class _Examples(CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: list[dict[str, Any]]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, Any] | None:
        return next(self._feeds, None)


def quantise(model: bytes, feeds: list[dict[str, Any]], scopes: tuple[str, ...]) -> onnx.ModelProto:
    """Put the nodes whose names hold one of `scopes` in 8 bits, with the ranges seen on `feeds`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        path.write_bytes(model)
        quant_pre_process(path, path, skip_symbolic_shape=True)
        names = [node.name for node in onnx.load(path).graph.node]
        logging.disable(logging.WARNING)  # It warns of every constant.
        try:
            quantize_static(
                path,
                path,
                _Examples(feeds),
                nodes_to_quantize=[name for name in names if any(s in name for s in scopes)],
                per_channel=True,
                reduce_range=True,
                activation_type=QuantType.QUInt8,
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(path)
