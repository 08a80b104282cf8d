"""The DPM as a detector."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.core.files import bundled
from crowdview.core.parts import PartType
from crowdview.core.scores import MARGINS
from crowdview.detectors.base import BackgroundKey, Detector, ScanRequest, Source
from crowdview.detectors.dpm.changes import changed_regions, outside_regions
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.model_file import load_model
from crowdview.detectors.dpm.pyramid import Region
from crowdview.detectors.dpm.responses import Responses, joined, response_type, to_hypotheses
from crowdview.detectors.dpm.scanner import Scanner, height_range
from crowdview.detectors.dpm.score_maps import PyramidMaps
from crowdview.detectors.heights import Heights

_STORED_FLOORS = np.array([-1.3 if d is PartType.FULL_BODY else -0.6 for d in PartType])
"""Low enough for every method's defaults, so that one stored scan serves them all."""
_TOO_MANY_TO_STORE = -1.5
"""At this floor nearly every window responds."""
_STILL_FLOORS = np.array([-0.6 if d is PartType.FULL_BODY else 0.0 for d in PartType])
"""Where nothing has changed, a weaker response is too weak even for the curves."""


class DpmDetector(Detector):
    name = "dpm"
    scores = MARGINS
    columns = frozenset({"type_scores", "block_scores", "part_boxes", "part_moves", "mirrored"})

    def __init__(self, source: Source | DpmModel, type_bias: Floats | None = None) -> None:
        """`source` may be a model in memory. `type_bias` is as for `Scanner`."""
        if isinstance(source, DpmModel):
            self.model, self.digest = source, source.digest
        else:
            self.model = load_model(self._path(source))
            super().__init__(source)
        self.layout, self.part_types = self.model.layout, self.model.part_types
        self.is_mixture = len(self.model.components) > 1
        self._scanner = Scanner(self.model, type_bias)
        self._still_responses = lru_cache(maxsize=3)(self._scan_background)

    @classmethod
    def accepts(cls, source: Source) -> bool:
        return source == cls.name or Path(source).suffix.lower() in (".npz", ".mat")

    @classmethod
    def digest_of(cls, source: Source) -> str:
        return super().digest_of(cls._path(source))

    @classmethod
    def _path(cls, source: Source) -> Path:
        return bundled("models", "person.npz") if source == cls.name else Path(source)

    def scan(self, image: Image, request: ScanRequest) -> Detections:
        """With a background, only the windows that differ from it are scanned again."""
        floors = request.floors[: len(PartType)]
        regions = self._scanner.regions(image, request.heights, request.foot_rows)
        if request.foreground is None:
            found = self._scan(image, regions, floors, request)
        else:
            component = self.model.components[0]
            changed = changed_regions(regions, component, request.foreground, image.shape[1])
            still = self._still_responses(BackgroundKey(request), tuple(regions), tuple(floors))
            fresh = self._scan(image, changed, floors, request)
            found = joined([fresh, outside_regions(still, changed, component)])
        return to_hypotheses(self.model, _above(found, floors))

    def empty(self) -> Detections:
        return to_hypotheses(self.model, np.empty(0, response_type(self.model)))

    def warm_up(self, image: Image) -> Detections:
        heights = Heights(60, 70)  # At the usual ones, even a small picture can take seconds.
        changed = np.zeros(image.shape[:2], np.float32)
        self.scan(image, ScanRequest(_STILL_FLOORS, heights, background=image, foreground=changed))
        responses = self._scanner.scan(image, heights, -np.inf)[:50]
        responses["block_scores"] += 1
        responses["score"] = 10
        return to_hypotheses(self.model, responses)

    def height_range(self, heights: Heights, frame_size: tuple[int, int]) -> tuple[float, float]:
        return height_range(heights, *frame_size)

    def score_maps(self, image: Image, heights: Heights) -> PyramidMaps:
        return PyramidMaps(list(self._scanner.score_maps(image, heights)))

    def block_evidence(self, found: Detections) -> Floats:
        bias = np.nan_to_num(self.model.components[0].block_bias)
        return found.block_scores + bias[found.mirrored.astype(np.intp)]

    def block_boxes(self) -> tuple[Boxes, Boxes]:
        component = self.model.components[0]
        roots = [(b.x, b.y, b.width, b.height) for b in component.layout.root_blocks]
        blocks = np.concatenate([roots, component.part_rests.mean(axis=0)])
        return component.person_boxes[0], blocks

    def part_weights(self, found: Detections) -> Floats | None:
        """Minus each part's share of the bias."""
        component = self.model.components[0]
        if component.bias_split is None:
            return None
        weights = np.maximum(-component.block_bias[:, None, component.layout.parts], 1e-6)
        by_type = weights * component.layout.has_part
        return by_type[found.mirrored.astype(np.intp), found.part_type]

    def _scan_background(
        self, key: BackgroundKey, regions: tuple[Region, ...], floors: tuple[float, ...]
    ) -> Responses:
        assert key.request.background is not None
        least = np.maximum(floors, _STILL_FLOORS)
        return _above(self._scan(key.request.background, list(regions), least, key.request), least)

    def _scan(
        self, image: Image, regions: list[Region], floors: Floats, request: ScanRequest
    ) -> Responses:
        if request.cache is None or not regions or floors.min() <= _TOO_MANY_TO_STORE:
            return self._scanner.scan(image, regions, floors)
        floors = np.minimum(floors, _STORED_FLOORS)
        recipe = f"{self.digest} {regions} {floors.tolist()}"
        stored = request.remember(
            image, recipe, lambda: self._scanner.scan(image, regions, floors).tobytes()
        )
        return np.frombuffer(stored, response_type(self.model))


def _above(responses: Responses, floors: Floats) -> Responses:
    return responses.compress(responses["score"] > floors[responses["detector"]])
