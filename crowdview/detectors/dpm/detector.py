"""The search with a part model."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.changes import changed_regions, outside_regions
from crowdview.detectors.dpm.pyramid import Region
from crowdview.detectors.dpm.responses import Responses, joined, response_type, to_hypotheses
from crowdview.detectors.dpm.scanner import SCAN_VERSION, Scanner
from crowdview.detectors.dpm.scores import ScoreMaps
from crowdview.detectors.heights import Heights
from crowdview.methods.constants import LOWEST_THRESHOLD
from crowdview.methods.crowd.constants import CrowdConstants
from crowdview.methods.crowd.frame import sure_people
from crowdview.methods.inputs import FrameInput
from crowdview.methods.scene import SceneContext, SceneModel
from crowdview.pipeline.cache.store import ScanCache
from crowdview.pipeline.settings import Settings

_STORED_FLOORS = np.array([-1.3 if d is PartType.FULL_BODY else -0.6 for d in PartType])
"""Low enough for every method's defaults, so that one scan serves them all."""
_STILL_FLOORS = np.array([-0.6 if d is PartType.FULL_BODY else 0.0 for d in PartType])
"""Where nothing has changed, a weaker response is too weak even for the curves."""


class DpmDetector:
    is_slow = False

    def __init__(self, settings: Settings, scanner: Scanner) -> None:
        self.settings, self.scanner, self.model = settings, scanner, scanner.model
        used = np.isin(list(PartType), settings.method.part_types)
        self.floors: Floats = np.where(used, settings.constants.floors(), np.inf)
        biases = [component.type_bias.tolist() for component in self.model.components]
        self._store_key = f"{SCAN_VERSION} {self.model.weights_hash} {biases}"
        self._response_type = response_type(self.model)
        self._uses_prior = settings.constants.uses_prior and not settings.exact
        self._still_responses = lru_cache(maxsize=3)(self._scan_background)

    def scan(
        self, image: Image, context: SceneContext, floors: Floats, store: ScanCache | None
    ) -> Responses:
        regions = self._regions(image, context)
        if self.settings.exact or context.foreground is None:
            return self._scan(image, regions, floors, store)
        component = self.model.components[0]
        changed = changed_regions(regions, component, context.foreground, image.shape[1])
        still = self._still_responses(context.scene, tuple(regions), tuple(floors), store)
        return joined(
            [self._scan(image, changed, floors, store), outside_regions(still, changed, component)]
        )

    def scan_all(self, image: Image, context: SceneContext, store: ScanCache | None) -> Responses:
        """They are too many to store."""
        floors = np.where(np.isfinite(self.floors), LOWEST_THRESHOLD, np.inf)
        return self.scan(image, context, floors, None)

    def extent(self, image: Image, context: SceneContext) -> object:
        return self._regions(image, context), self.settings.exact

    def hypotheses(self, responses: Responses, floors: Floats) -> Detections:
        above = responses["score"] > floors[responses["detector"]]
        return to_hypotheses(self.model, responses.compress(above))

    def sure_people(self, image: Image, store: ScanCache | None) -> tuple[Boxes, Floats]:
        # The default constants, so that changing one does not move the rows that are scanned.
        limits, size = CrowdConstants(), (image.shape[1], image.shape[0])
        responses = self.scan(image, SceneContext(), limits.floors(), store)
        found = self.hypotheses(responses, limits.floors())
        return sure_people(FrameInput(found, size, self.model, self.settings.switched_off), limits)

    def score_maps(self, image: Image) -> list[ScoreMaps]:
        return list(self.scanner.score_maps(image, self.settings.heights))

    def rehearse(self, noise: Image, context: SceneContext) -> Responses:
        heights = Heights(60, 70)  # At the settings' own, even this picture can take seconds.
        if self.settings.method.tracks:
            search = DpmDetector(replace(self.settings, heights=heights), self.scanner)
            search.scan(noise, context, self.floors, None)
        responses = self.scanner.scan(noise, heights, -np.inf)[:50]
        responses["block_scores"] += 1
        responses["score"] = 10
        return responses

    def _regions(self, image: Image, context: SceneContext) -> list[Region]:
        """All of the picture at every size, or only the rows that the size prior allows."""
        feet = None
        if context.prior and self._uses_prior:
            feet = partial(context.prior.foot_rows, frame_size=(image.shape[1], image.shape[0]))
        return self.scanner.regions(image, self.settings.heights, feet)

    def _scan_background(
        self,
        scene: SceneModel,
        regions: tuple[Region, ...],
        floors: tuple[float, ...],
        store: ScanCache | None,
    ) -> Responses:
        assert scene.background is not None
        least = np.maximum(floors, _STILL_FLOORS)
        responses = self._scan(scene.background, list(regions), least, store)
        return responses.compress(responses["score"] > least[responses["detector"]])

    def _scan(
        self, image: Image, regions: list[Region], floors: Floats, store: ScanCache | None
    ) -> Responses:
        if store is None or not regions:
            return self.scanner.scan(image, regions, floors)
        floors = np.minimum(floors, _STORED_FLOORS)
        recipe = f"{self._store_key} {regions} {floors.tolist()}"
        stored = store.remember(
            image, recipe, lambda: self.scanner.scan(image, regions, floors).tobytes()
        )
        return np.frombuffer(stored, self._response_type)
