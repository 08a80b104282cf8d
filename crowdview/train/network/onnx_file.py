"""The network as the ONNX file that detection runs, and back again for further training."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from crowdview.core.errors import CrowdviewError
from crowdview.detectors.network import FORMAT_KEY, FORMAT_VERSION, INPUT, OUTPUTS
from crowdview.train.network.model import PartNetwork, decode, grid

Calibration = tuple[float, float]
"""The slope and offset that turn the network's logit into the log-odds of a hit."""
UNCALIBRATED = (1.0, 0.0)


class _Exported(nn.Module):  # type: ignore[misc]
    """Takes one picture of bytes, and gives `OUTPUTS` for each point of the pyramid."""

    def __init__(self, network: PartNetwork, calibration: Calibration) -> None:
        super().__init__()
        self.network = network
        self.register_buffer("calibration", torch.tensor(calibration))

    def forward(self, picture: Tensor) -> tuple[Tensor, ...]:
        maps = self.network(picture.permute(2, 0, 1)[None].float())
        predicted = decode(maps, grid(picture.shape[0], picture.shape[1]))
        log_odds = predicted.logit * self.calibration[0] + self.calibration[1]
        return tuple(output[0] for output in (log_odds.sigmoid(), *predicted[1:]))


def to_onnx(network: PartNetwork, calibration: Calibration = UNCALIBRATED) -> bytes:
    """Weights keep their names and layers are not fused, so that `from_onnx` loses nothing."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Exported(network, calibration).cpu().eval(),
            (torch.zeros(64, 96, 3, dtype=torch.uint8),),
            file,
            input_names=[INPUT],
            output_names=OUTPUTS,
            dynamic_axes={INPUT: {0: "height", 1: "width"}} | {o: {0: "points"} for o in OUTPUTS},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION)})
    return bytes(model.SerializeToString())


def from_onnx(path: Path) -> tuple[PartNetwork, Calibration]:
    """The network in a file that `to_onnx` wrote."""
    graph = onnx.load_from_string(path.read_bytes()).graph
    weights = {w.name: torch.tensor(numpy_helper.to_array(w)) for w in graph.initializer}
    # The exporter stores equal weights once.
    for node in graph.node:
        if node.op_type == "Identity" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]]
    exported = _Exported(PartNetwork(pretrained=False), UNCALIBRATED)
    state = exported.state_dict()
    needed = [name for name, tensor in state.items() if tensor.is_floating_point()]
    if any(name not in weights or weights[name].shape != state[name].shape for name in needed):
        raise CrowdviewError(f"{path} has other layers than this crowdview trains.")
    exported.load_state_dict(state | {name: weights[name] for name in needed})
    slope, offset = exported.calibration.tolist()
    return exported.network, (slope, offset)
