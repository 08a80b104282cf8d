"""The two stages for one frame, scan and decide, under one set of settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from numba.core import event

from crowdview.core.arrays import Floats, Image
from crowdview.core.detectors import Detector
from crowdview.decide.question import Forced, Question
from crowdview.decide.scene import Context, Scene, thumbnail
from crowdview.decide.trace import Trace
from crowdview.jobs.settings import Settings
from crowdview.jobs.store import ScanStore
from crowdview.scan.changes import changed_regions, outside_regions
from crowdview.scan.heights import Heights
from crowdview.scan.model import Model
from crowdview.scan.model_file import load_model
from crowdview.scan.pyramid import Region
from crowdview.scan.responses import Responses, response_type, to_hypotheses
from crowdview.scan.scanner import SCAN_VERSION, Scanner
from crowdview.track.sighting import Sighting
from crowdview.track.tracker import Tracking

_STORED_FLOORS = np.array([-1.3 if d is Detector.FULL_BODY else -0.6 for d in Detector])
"""Low enough for every method's defaults, so that one scan serves them all."""


class Finder:
    """Threads may share it. Pass `model` if the settings' model is already loaded."""

    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        self.settings = settings
        self.model = model or load_model(settings.model)
        settings.method.check_model(self.model)
        self.scanner = Scanner(self.model)
        self._scan_background = lru_cache(maxsize=3)(
            lambda scene, regions, floors, store: self._scan(
                scene.background, list(regions), np.array(floors), store
            )
        )

    @property
    def floors(self) -> Floats:
        """For each detector, the score above which the method wants its responses."""
        used = np.isin(list(Detector), self.settings.method.detectors)
        return np.where(used, self.settings.constants.floors(), np.inf)

    def context(self, scene: Scene, image: Image, small: Image) -> Context:
        context, given = scene.context(image, small), self.settings.size_prior
        return replace(context, prior=given, note="It was set by hand.") if given else context

    def regions(self, image: Image, context: Context) -> list[Region]:
        """All of the picture at every size, or only the rows that the size prior allows."""
        feet = None
        if context.prior and self.settings.constants.uses_prior and not self.settings.exact:
            feet = partial(context.prior.foot_rows, frame_size=_size(image))
        return self.scanner.regions(image, self.settings.heights, feet)

    def scan(
        self, image: Image, context: Context, floors: Floats, store: ScanStore | None
    ) -> Responses:
        """At least the responses above `floors`."""
        regions = self.regions(image, context)
        if self.settings.exact or context.foreground is None:
            return self._scan(image, regions, floors, store)
        component = self.model.components[0]
        changed = changed_regions(regions, component, context.foreground, image.shape[1])
        still = self._scan_background(context.scene, tuple(regions), tuple(floors), store)
        return np.concatenate(
            [self._scan(image, changed, floors, store), outside_regions(still, changed, component)]
        )

    def _scan(
        self, image: Image, regions: list[Region], floors: Floats, store: ScanStore | None
    ) -> Responses:
        if store is None or not regions:
            return self.scanner.scan(image, regions, floors)
        floors = np.minimum(floors, _STORED_FLOORS)
        biases = [component.detector_bias.tolist() for component in self.model.components]
        recipe = f"{SCAN_VERSION} {self.model.weights_hash} {biases} {regions} {floors.tolist()}"
        stored = store.remember(
            image, recipe, lambda: self.scanner.scan(image, regions, floors).tobytes()
        )
        return np.frombuffer(stored, response_type(self.model))

    def question(self, image: Image, responses: Responses, floors: Floats) -> Question:
        above = responses["score"] > floors[responses["detector"]]
        hypotheses = to_hypotheses(self.model, responses.compress(above))
        return Question(hypotheses, _size(image), self.model, self.settings.switched_off)

    def decide(
        self, image: Image, responses: Responses, context: Context, forced: Forced | None = None
    ) -> Trace:
        question = self.question(image, responses, self.floors)
        question = replace(question, context=context, forced=forced or Forced())
        return self.settings.method.decide(question, self.settings.constants)

    def trace(
        self, image: Image, context: Context | None = None, store: ScanStore | None = None
    ) -> Trace:
        """Scan and decide one frame. Tracking, where the method has it, comes after this."""
        context = context or Context()
        return self.decide(image, self.scan(image, context, self.floors, store), context)

    def warm_up(self, on_compile: Callable[[], None]) -> None:
        """Load the kernels. `on_compile` is called if they must be compiled, as on a first run."""
        noise = np.random.default_rng(0).integers(0, 256, (96, 64, 3), np.uint8)
        with event.install_listener("numba:compile", _Listener(on_compile)):
            responses = self.scanner.scan(noise, Heights(60, 70), -np.inf)[:50]
            responses["block_scores"] += 1
            responses["score"] = 10
            small = thumbnail(noise)
            context = Scene(noise).context(noise, small)
            trace = self.decide(noise, responses, context)
            if self.settings.method.uses_time:
                self.scan(noise, context, self.floors, None)
                sightings = [Sighting.of(frame, frame / 25, trace, small) for frame in (1, 2)]
                Tracking(sightings, [(0, 0)], self.settings.constants)


def _size(image: Image) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_compile: Callable[[], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, _: object) -> None:
        self._on_compile()

    def on_end(self, _: object) -> None:
        pass
