"""The two stages for one frame, scan and decide, under one set of settings."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numba.core import event

from crowdview.core.arrays import Floats, Image
from crowdview.detectors.base import Search
from crowdview.detectors.dpm.detector import DpmDetector
from crowdview.detectors.dpm.model import DpmModel
from crowdview.detectors.dpm.model_file import load_model
from crowdview.detectors.dpm.responses import Responses
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.huggingface import HuggingFaceDetector
from crowdview.methods.inputs import Forced, FrameInput
from crowdview.methods.scene import SceneContext, SceneModel, thumbnail
from crowdview.methods.trace import Trace
from crowdview.pipeline.cache.store import ScanCache
from crowdview.pipeline.settings import Settings
from crowdview.tracking.observation import Observation
from crowdview.tracking.tracker import Tracking


class FramePipeline:
    """Threads may share it. Pass `model` if the settings' model is already loaded.

    It never downloads a model: it raises `NotDownloaded`.
    """

    def __init__(self, settings: Settings, model: DpmModel | None = None) -> None:
        self.settings = settings
        self.search = _search(settings, model)
        self.model, self.floors = self.search.model, self.search.floors

    def context(self, scene: SceneModel, image: Image, small: Image) -> SceneContext:
        context, given = scene.context(image, small), self.settings.size_prior
        return replace(context, prior=given, note="It was set by hand.") if given else context

    def scan(
        self, image: Image, context: SceneContext, floors: Floats, store: ScanCache | None
    ) -> Responses:
        """At least the responses above `floors`."""
        return self.search.scan(image, context, floors, store)

    def inputs(self, image: Image, responses: Responses, floors: Floats) -> FrameInput:
        hypotheses, size = self.search.hypotheses(responses, floors), image.shape[:2]
        return FrameInput(hypotheses, (size[1], size[0]), self.model, self.settings.switched_off)

    def decide(
        self,
        image: Image,
        responses: Responses,
        context: SceneContext,
        forced: Forced | None = None,
    ) -> Trace:
        inputs = self.inputs(image, responses, self.floors)
        inputs = replace(inputs, context=context, forced=forced or Forced())
        return self.settings.method.decide(inputs, self.settings.constants)

    def trace(
        self, image: Image, context: SceneContext | None = None, store: ScanCache | None = None
    ) -> Trace:
        """Scan and decide one frame. Tracking, where the method has it, comes after this."""
        context = context or SceneContext()
        return self.decide(image, self.scan(image, context, self.floors, store), context)

    def warm_up(self, on_compile: Callable[[], None]) -> None:
        """Load the kernels. `on_compile` is called if they must be compiled, as on a first run."""
        noise = np.random.default_rng(0).integers(0, 256, (96, 64, 3), np.uint8)
        with event.install_listener("numba:compile", _Listener(on_compile)):
            small = thumbnail(noise)
            context = SceneModel(noise).context(noise, small)
            trace = self.decide(noise, self.search.rehearse(noise, context), context)
            if self.settings.method.tracks:
                observations = [Observation.of(frame, frame / 25, trace, small) for frame in (1, 2)]
                Tracking(observations, [(0, 0)], self.settings.constants)


def _search(settings: Settings, model: DpmModel | None) -> Search:
    if not settings.method.uses_parts:
        return HuggingFaceDetector(settings)
    model = model or load_model(Path(settings.model) if settings.model else None)
    settings.method.check_model(model)
    return DpmDetector(settings, Scanner(model))


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_compile: Callable[[], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, _: object) -> None:
        self._on_compile()

    def on_end(self, _: object) -> None:
        pass
