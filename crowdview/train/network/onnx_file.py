"""The network as the ONNX file that detection runs, and back again for further training."""

import copy
import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError
from crowdview.detectors.network import FLOOR, FORMAT_KEY, FORMAT_VERSION, INPUT, OUTPUTS
from crowdview.train.network.model import PartNetwork, decode_rows, grid
from crowdview.train.network.quantisation import prepare, quantise, round_weights

Calibration = tuple[float, float]
"""The slope and offset that turn the network's logit into the log-odds of a hit."""
UNCALIBRATED = (1.0, 0.0)
_IN_8_BITS = ("/stem.3", "/stages.", "/lateral.", "/heads.", "/network/Add", "/network/Resize")
"""The first layers stay in floats. They are no quicker in 8 bits, and would lose dark detail."""
_SOURCE = "source."
"""Begins the names of the weights as they were trained. No node reads them."""


class _Exported(nn.Module):  # type: ignore[misc]
    """Takes one picture of bytes, and gives `OUTPUTS` for each point that scores over `floor`."""

    def __init__(self, network: PartNetwork, calibration: Calibration) -> None:
        super().__init__()
        self.network = network
        self.last = nn.ModuleList(head.pop(-1) for head in network.heads)
        self.register_buffer("calibration", torch.tensor(calibration))

    def forward(self, picture: Tensor, floor: Tensor) -> tuple[Tensor, ...]:
        maps = self.network(picture.permute(2, 0, 1)[None].float())
        raw, chosen = [], []
        for level, last in zip(maps, self.last, strict=True):
            rows, weight = level.permute(0, 2, 3, 1).flatten(0, 2), last.weight.flatten(1).T
            chosen.append(self._score(rows @ weight[:, :1] + last.bias[0])[:, 0] > floor)
            raw.append(rows.index_select(0, chosen[-1].nonzero()[:, 0]) @ weight + last.bias)
        points = grid(picture.shape[0], picture.shape[1])
        points = points.index_select(0, torch.cat(chosen).nonzero()[:, 0])
        predicted = decode_rows(torch.cat(raw), points)
        return self._score(predicted.logit), *predicted[1:]

    def _score(self, logit: Tensor) -> Tensor:
        return (logit * self.calibration[0] + self.calibration[1]).sigmoid()


def to_onnx(
    network: PartNetwork, calibration: Calibration = UNCALIBRATED, pictures: Image | None = None
) -> bytes:
    """It is put in 8 bits if there are `pictures` to measure its ranges on.

    The file also keeps the weights as they were trained, so that `from_onnx` loses nothing.
    """
    source = {f"network.{name}": weight for name, weight in network.state_dict().items()}
    source["calibration"] = torch.tensor(calibration)
    runnable, floor = copy.deepcopy(network).cpu().eval(), np.array(-1, np.float32)
    if pictures is not None:
        prepare(runnable, batch := torch.from_numpy(pictures).permute(0, 3, 1, 2).float())
        round_weights(runnable, batch, _IN_8_BITS)
    axes = {INPUT: {0: "height", 1: "width"}, FLOOR: {}} | {o: {0: "points"} for o in OUTPUTS}
    inputs = torch.zeros(64, 96, 3, dtype=torch.uint8), torch.from_numpy(floor)
    data = export(_Exported(runnable, calibration), inputs, axes)
    if pictures is None:
        model = onnx.load_from_string(data)
    else:
        feeds = [{INPUT: picture, FLOOR: floor} for picture in pictures]
        model = quantise(data, feeds, _IN_8_BITS)
    model.graph.initializer.extend(
        numpy_helper.from_array(weight.cpu().numpy(), _SOURCE + name)
        for name, weight in source.items()
    )
    onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION)})
    return bytes(model.SerializeToString())


def from_onnx(path: Path) -> tuple[PartNetwork, Calibration]:
    """The network in a file that `to_onnx` wrote, in this version or the first."""
    graph = onnx.load_from_string(path.read_bytes()).graph
    weights = {w.name: torch.tensor(numpy_helper.to_array(w)) for w in graph.initializer}
    # The first version has only the weights that it runs, and stores equal ones once.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    weights |= {name.removeprefix(_SOURCE): w for name, w in weights.items() if _SOURCE in name}
    network = PartNetwork(pretrained=False)
    state = network.state_dict()
    needed = {name: weights.get(f"network.{name}") for name in state if state[name].ndim}
    if any(weight is None or weight.shape != state[name].shape for name, weight in needed.items()):
        raise CrowdviewError(f"{path} has other layers than this crowdview trains.")
    network.load_state_dict(state | needed)
    slope, offset = weights["calibration"].tolist()
    return network, (slope, offset)


def export(module: nn.Module, inputs: tuple[Tensor, ...], axes: dict[str, dict[int, str]]) -> bytes:
    """A module as ONNX. `axes` names its inputs and then its outputs, with the axes that vary."""
    file, names = io.BytesIO(), list(axes)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.cpu().eval(),
            inputs,
            file,
            input_names=names[: len(inputs)],
            output_names=names[len(inputs) :],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
