"""The search with a neural network. PyTorch loads only once a frame has no stored scan."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import NO_PARTS_TYPE
from crowdview.detectors.dpm.model import NO_PARTS
from crowdview.detectors.dpm.responses import Responses
from crowdview.detectors.dpm.scores import ScoreMaps
from crowdview.methods.neural import LOWEST_SCORE
from crowdview.methods.scene import SceneContext
from crowdview.neural.extra import HOW_TO_INSTALL
from crowdview.neural.folder import ModelFolder
from crowdview.neural.hub import locate
from crowdview.pipeline.cache.store import ScanCache
from crowdview.pipeline.settings import Settings

if TYPE_CHECKING:
    from crowdview.neural.network import Network

_SCAN_VERSION = 2
"""Raise it when the same weights and picture come to give other boxes."""
_RESPONSE = np.dtype([("box", "<f4", 4), ("score", "<f4")])
_HIGHEST_SCORE = 1 - 1e-6
"""The tracker works in log-odds, which a score of 1 does not have."""
_loading = threading.Lock()


class HuggingFaceDetector:
    is_slow = True

    def __init__(self, settings: Settings) -> None:
        assert settings.model
        self.model, self.floors = NO_PARTS, settings.constants.floors()
        self._folder, self._heights = locate(settings.model), settings.heights

    def scan(
        self, image: Image, context: SceneContext, floors: Floats, store: ScanCache | None
    ) -> Responses:
        return self.scan_all(image, context, store)

    def scan_all(self, image: Image, context: SceneContext, store: ScanCache | None) -> Responses:
        if store is None:
            return self._run(image)
        recipe = f"neural {_SCAN_VERSION} {self._folder.hash} {LOWEST_SCORE}"
        stored = store.remember(image, recipe, lambda: self._run(image).tobytes())
        return np.frombuffer(stored, _RESPONSE)

    def extent(self, image: Image, context: SceneContext) -> object:
        return None

    def hypotheses(self, responses: Responses, floors: Floats) -> Detections:
        heights, limits = responses["box"][:, 3], self._heights
        sized = (heights >= (limits.smallest or 0)) & (heights <= (limits.largest or np.inf))
        wanted = responses[sized & (responses["score"] > floors[NO_PARTS_TYPE])]
        return Detections.without_parts(NO_PARTS_TYPE, wanted["box"], wanted["score"])

    def sure_people(self, image: Image, store: ScanCache | None) -> tuple[Boxes, Floats]:
        return np.empty((0, 4)), np.empty(0)

    def score_maps(self, image: Image) -> list[ScoreMaps]:
        return []

    def rehearse(self, noise: Image, context: SceneContext) -> Responses:
        return np.array([((8, 8, 24, 64), 0.99)], _RESPONSE)

    def _run(self, image: Image) -> Responses:
        with _loading:
            network = load_network(self._folder)
        found = network.people(image, LOWEST_SCORE)
        sizes = found[:, 2:4] - found[:, :2]
        responses = np.empty(len(found), _RESPONSE)
        responses["box"] = np.column_stack([found[:, :2], sizes])
        responses["score"] = np.minimum(found[:, 4], _HIGHEST_SCORE)
        return responses[np.isfinite(found).all(axis=1) & (sizes >= 1).all(axis=1)]


@lru_cache(maxsize=1)
def load_network(folder: ModelFolder) -> "Network":
    try:
        from crowdview.neural.network import Network
    except (ImportError, OSError) as error:
        raise CrowdviewError(
            f"The extra 'neural' is incomplete: {error}. {HOW_TO_INSTALL}"
        ) from error
    return Network(folder)
