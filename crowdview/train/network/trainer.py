"""The training loop of the networks: seeded, resumable, and on a GPU if there is one."""

import copy
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.random import Generator

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.core.progress import Report
from crowdview.train.network.loss import losses
from crowdview.train.network.model import Backbone, PartNetwork, decode, grid
from crowdview.train.network.mosaics import SIDE, MosaicMaker

STEPS_BETWEEN_CHECKPOINTS = 100
_Network = TypeVar("_Network", bound=Backbone)


@dataclass(frozen=True)
class Schedule:
    """The learning rate warms up, holds, and falls to zero over the last `decay` of the steps."""

    steps: int
    seed: int = 0
    batch: int = 16
    learning_rate: float = 2e-3
    backbone_share: float = 0.4
    """The backbone's learning rate over the head's."""
    warm_up: int = 150
    decay: float = 0.4
    shadows_from: float = 0.55
    """The share of the steps after which mosaics may be unevenly lit."""

    def rate(self, step: int) -> float:
        left = (self.steps - step) / (self.decay * self.steps)
        return self.learning_rate * min((step + 1) / self.warm_up, 1, left)


class Trainer(ABC, Generic[_Network]):
    """Trains with AdamW. The result is a moving average of the weights."""

    def __init__(self, network: _Network, schedule: Schedule) -> None:
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._network = network.to(self._device, memory_format=torch.channels_last).train()
        self._schedule = schedule
        self._job = self._describe_job()
        self._average = copy.deepcopy(self._network).eval()
        self._steps_done = 0
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
        self._is_mixed = self._device.type == "cpu" and bool(has_bfloat16)
        if self._is_mixed:
            _keep_depthwise_in_float32(self._network)
        groups = [
            {
                "params": [weight],
                "share": schedule.backbone_share if name.startswith("stages") else 1.0,
                "weight_decay": 0.03 if weight.ndim > 1 else 0.0,
            }
            for name, weight in self._network.named_parameters()
            if weight.requires_grad
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)

    def run(self, report: Report, checkpoint: Path | None = None) -> _Network:
        """Train to the end of the schedule, from `checkpoint` if it is of this very job."""
        if checkpoint and checkpoint.exists():
            self._resume(checkpoint)
        while self._steps_done < self._schedule.steps:
            report("Training the network", self._steps_done, self._schedule.steps)
            # Seeded by the step, so that a resumed run sees the same pictures.
            self._step(self._loss(np.random.default_rng([self._schedule.seed, self._steps_done])))
            self._steps_done += 1
            if checkpoint and self._steps_done % STEPS_BETWEEN_CHECKPOINTS == 0:
                self._save(checkpoint)
        return self._average

    @abstractmethod
    def _loss(self, rng: Generator) -> torch.Tensor:
        """Draw a batch, and return the network's loss on it."""

    @abstractmethod
    def _sample(self, rng: Generator) -> Iterator[bytes]:
        """Enough of the training data to tell it from any other."""

    def _mixed_precision(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self._is_mixed)

    def _step(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 10.0)
        for group in self._optimiser.param_groups:
            group["lr"] = group["share"] * self._schedule.rate(self._steps_done)
        self._optimiser.step()
        share = max(0.003, 9 / (10 + self._steps_done))
        current = self._network.state_dict()
        for name, averaged in self._average.state_dict().items():
            if averaged.is_floating_point():
                averaged.lerp_(current[name], share)

    def _save(self, path: Path) -> None:
        """Write all that `_resume` needs, as plain arrays."""
        states = {"network": self._network.state_dict(), "average": self._average.state_dict()}
        states |= {str(key): state for key, state in self._optimiser.state_dict()["state"].items()}
        arrays: dict[str, Any] = {
            f"{owner}/{name}": tensor.cpu().numpy()
            for owner, state in states.items()
            for name, tensor in state.items()
        }
        with atomic_output(path, replace=True) as scratch, scratch.open("wb") as file:
            np.savez(file, job=self._job, steps_done=self._steps_done, **arrays)

    def _describe_job(self) -> str:
        """A hash of the schedule, the first weights, and a sample of the data."""
        digest, rng = hashlib.sha256(repr(self._schedule).encode()), np.random.default_rng(0)
        for weight in self._network.parameters():
            digest.update(weight.detach().cpu().numpy().tobytes())
        for data in self._sample(rng):
            digest.update(data)
        return digest.hexdigest()

    def _resume(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as file:
                stored = dict(file)
        except Exception as error:  # numpy raises all sorts on a damaged file.
            raise CrowdviewError(f"{path} is damaged. Delete it to start again.") from error
        if str(stored.pop("job", None)) != self._job:
            raise CrowdviewError(
                f"{path} is from a training with other data or options. Run that command again "
                "to resume it, or delete the file to start this one."
            )
        self._steps_done = int(stored.pop("steps_done"))
        states: dict[str, dict[str, torch.Tensor]] = {}
        for key, array in stored.items():
            owner, name = key.split("/")
            states.setdefault(owner, {})[name] = torch.from_numpy(array)
        self._network.load_state_dict(states.pop("network"))
        self._average.load_state_dict(states.pop("average"))
        moments = {int(key): state for key, state in states.items()}
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})
        for weight, state in self._optimiser.state.items():
            for name in ("exp_avg", "exp_avg_sq"):  # The fused step needs the weight's own layout.
                state[name] = torch.empty_like(weight).copy_(state[name])


class NetworkTrainer(Trainer[PartNetwork]):
    def __init__(self, network: PartNetwork, mosaics: MosaicMaker, schedule: Schedule) -> None:
        self._mosaics = mosaics
        super().__init__(network, schedule)
        self._points = grid(SIDE, SIDE).to(self._device)

    def _loss(self, rng: Generator) -> torch.Tensor:
        shadows = self._steps_done >= round(self._schedule.shadows_from * self._schedule.steps)
        batch = [self._mosaics.make(rng, shadows) for _ in range(self._schedule.batch)]
        pixels = torch.from_numpy(np.stack([mosaic.pixels for mosaic in batch]))
        with self._mixed_precision():
            maps = self._network(pixels.to(self._device).permute(0, 3, 1, 2).float())
        terms = losses(decode(maps, self._points), self._points, batch)
        return torch.stack(list(terms.values())).sum()

    def _sample(self, rng: Generator) -> Iterator[bytes]:
        for photo in self._mosaics.photos:
            yield photo.people.full.tobytes() + photo.ignored.tobytes()
        for _ in range(self._schedule.batch):
            mosaic = self._mosaics.make(rng)
            yield mosaic.pixels.tobytes() + mosaic.people.full.tobytes()


def _keep_depthwise_in_float32(network: Backbone) -> None:
    """On a CPU, their gradients take several times as long in bfloat16."""

    def forward(layer: torch.nn.Conv2d, features: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=False):
            return torch.nn.Conv2d.forward(layer, features.float()).to(features.dtype)

    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d) and layer.groups > 1 and layer.weight.requires_grad:
            layer.forward = partial(forward, layer)
