"""The two stages for one frame, scan and decide, under one set of settings."""

from collections.abc import Callable

import numpy as np
from numba.core import event

from crowdview.core.arrays import Floats, Image
from crowdview.core.detectors import Detector
from crowdview.decide.question import Forced, Question
from crowdview.decide.trace import Trace
from crowdview.jobs.settings import Settings
from crowdview.jobs.store import ScanStore
from crowdview.scan.heights import Heights
from crowdview.scan.model import Model
from crowdview.scan.model_file import load_model
from crowdview.scan.responses import Responses, find_responses, response_type, to_hypotheses
from crowdview.scan.scanner import SCAN_VERSION, Scanner
from crowdview.scan.scores import ScoreMaps

_STORED_FLOORS = np.array([-1.3 if d is Detector.FULL_BODY else -0.9 for d in Detector])
"""Low enough for every method's defaults and somewhat below, so that one scan serves them all."""


class Finder:
    """Threads may share it. Pass `model` if the settings' model is already loaded."""

    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        self.settings = settings
        self.model = model or load_model(settings.model)
        settings.method.check_model(self.model)
        self._scanner = Scanner(self.model)

    def trace(self, image: Image, store: ScanStore | None = None) -> Trace:
        """Scan and decide. The trace's `detections` are the frame's result."""
        return self._decide(self._scan(image, store), (image.shape[1], image.shape[0]), Forced())

    def score_maps(self, image: Image) -> list[ScoreMaps]:
        """Every window's scores. They are large: keep them only for the frame in view."""
        return list(self._scanner.score_maps(image, self.settings.heights))

    def trace_from_maps(
        self, maps: list[ScoreMaps], frame_size: tuple[int, int], forced: Forced | None = None
    ) -> Trace:
        """What `trace` gives, from maps that any finder with this model and these heights made."""
        responses = find_responses(self.model, maps, self._thresholds())
        return self._decide(responses, frame_size, forced or Forced())

    def warm_up(self, on_compile: Callable[[], None]) -> None:
        """Load the kernels. `on_compile` is called if they must be compiled, as on a first run."""
        noise = np.random.default_rng(0).integers(0, 256, (96, 64, 3), np.uint8)
        with event.install_listener("numba:compile", _Listener(on_compile)):
            maps = self._scanner.score_maps(noise, Heights(60, 70))
            responses = find_responses(self.model, maps, -np.inf)
            responses["score"] = 10
            self._decide(responses, (64, 96), Forced())

    def _thresholds(self) -> Floats:
        used = np.isin(list(Detector), self.settings.method.detectors)
        return np.where(used, self.settings.constants.threshold, np.inf)

    def _scan(self, image: Image, store: ScanStore | None) -> Responses:
        heights, floors = self.settings.heights, self._thresholds()
        if store is None:
            return self._scanner.scan(image, heights, floors)
        floors = np.minimum(floors, _STORED_FLOORS)
        biases = [component.detector_bias.tolist() for component in self.model.components]
        searched = [float(height) for height in heights.for_frame(*image.shape[1::-1])]
        recipe = f"{SCAN_VERSION} {self.model.weights_hash} {biases} {searched} {floors.tolist()}"
        stored = store.remember(
            image, recipe, lambda: self._scanner.scan(image, heights, floors).tobytes()
        )
        return np.frombuffer(stored, response_type(self.model))

    def _decide(self, responses: Responses, frame_size: tuple[int, int], forced: Forced) -> Trace:
        above = responses["score"] > self._thresholds()[responses["detector"]]
        hypotheses = to_hypotheses(self.model, responses.compress(above))
        question = Question(hypotheses, frame_size, self.model, self.settings.switched_off, forced)
        return self.settings.method.decide(question, self.settings.constants)


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_compile: Callable[[], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, _: object) -> None:
        self._on_compile()

    def on_end(self, _: object) -> None:
        pass
