"""The two stages for one frame, scan and decide, under one set of settings."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from numba.core import event

from crowdview.core.arrays import Floats, Image
from crowdview.decide.question import Forced, Question
from crowdview.decide.scene import Context, Scene, thumbnail
from crowdview.decide.trace import Trace
from crowdview.jobs.search.neural import NeuralSearch
from crowdview.jobs.search.parts import PartSearch
from crowdview.jobs.search.protocol import Search
from crowdview.jobs.settings import Settings
from crowdview.jobs.store import ScanStore
from crowdview.scan.model import Model
from crowdview.scan.model_file import load_model
from crowdview.scan.responses import Responses
from crowdview.scan.scanner import Scanner
from crowdview.track.sighting import Sighting
from crowdview.track.tracker import Tracking


class Finder:
    """Threads may share it. Pass `model` if the settings' model is already loaded.

    It never downloads a model: it raises `NotDownloaded`.
    """

    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        self.settings = settings
        self.search = _search(settings, model)
        self.model, self.floors = self.search.model, self.search.floors

    def context(self, scene: Scene, image: Image, small: Image) -> Context:
        context, given = scene.context(image, small), self.settings.size_prior
        return replace(context, prior=given, note="It was set by hand.") if given else context

    def scan(
        self, image: Image, context: Context, floors: Floats, store: ScanStore | None
    ) -> Responses:
        """At least the responses above `floors`."""
        return self.search.scan(image, context, floors, store)

    def question(self, image: Image, responses: Responses, floors: Floats) -> Question:
        hypotheses, size = self.search.hypotheses(responses, floors), image.shape[:2]
        return Question(hypotheses, (size[1], size[0]), self.model, self.settings.switched_off)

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
            small = thumbnail(noise)
            context = Scene(noise).context(noise, small)
            trace = self.decide(noise, self.search.rehearse(noise, context), context)
            if self.settings.method.uses_time:
                sightings = [Sighting.of(frame, frame / 25, trace, small) for frame in (1, 2)]
                Tracking(sightings, [(0, 0)], self.settings.constants)


def _search(settings: Settings, model: Model | None) -> Search:
    if not settings.method.uses_parts:
        return NeuralSearch(settings)
    model = model or load_model(Path(settings.model) if settings.model else None)
    settings.method.check_model(model)
    return PartSearch(settings, Scanner(model))


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_compile: Callable[[], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, _: object) -> None:
        self._on_compile()

    def on_end(self, _: object) -> None:
        pass
