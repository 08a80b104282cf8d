"""An object detector from Hugging Face. PyTorch loads only once a frame has no stored scan."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.arrays import Image
from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError
from crowdview.detectors.base import Detector, ScanRequest, Source
from crowdview.neural.hub import HOW_TO_INSTALL, ModelFolder, is_hub_name, locate

if TYPE_CHECKING:
    from crowdview.neural.model import TransformersModel

LOWEST_SCORE = 0.01
_HIGHEST_SCORE = 1 - 1e-6
"""The tracker works in log-odds, which a score of 1 does not have."""
_RESPONSE = np.dtype([("box", "<f4", 4), ("score", "<f4")])
_loading = threading.Lock()


class HuggingFaceDetector(Detector):
    """It never downloads a model: it raises `NotDownloaded`."""

    name = "huggingface"
    is_slow = True

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._folder = locate(source)

    @classmethod
    def accepts(cls, source: Source) -> bool:
        return is_hub_name(source) if isinstance(source, str) else source.is_dir()

    @classmethod
    def digest_of(cls, source: Source) -> str:
        return locate(source).hash

    def scan(self, image: Image, request: ScanRequest) -> Detections:
        stored = request.remember(image, self.digest, lambda: self._run(image))
        found = np.frombuffer(stored, _RESPONSE)
        found = found[request.heights.allows(found["box"][:, 3])]
        return Detections.build(found["box"], found["score"])

    def _run(self, image: Image) -> bytes:
        with _loading:
            network = load_network(self._folder)
        found = network.people(image, LOWEST_SCORE)
        sizes = found[:, 2:4] - found[:, :2]
        responses = np.empty(len(found), _RESPONSE)
        responses["box"] = np.column_stack([found[:, :2], sizes])
        responses["score"] = np.minimum(found[:, 4], _HIGHEST_SCORE)
        return responses[np.isfinite(found).all(axis=1) & (sizes >= 1).all(axis=1)].tobytes()


@lru_cache(maxsize=1)
def load_network(folder: ModelFolder) -> "TransformersModel":
    try:
        from crowdview.neural.model import TransformersModel
    except (ImportError, OSError) as error:
        raise CrowdviewError(
            f"The extra 'neural' is incomplete: {error}. {HOW_TO_INSTALL}"
        ) from error
    return TransformersModel(folder)
