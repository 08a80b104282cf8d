"""The two stages for one frame, scan and decide, under one set of settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numba.core import event

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.core.errors import CrowdviewError
from crowdview.core.scores import rescaled
from crowdview.detectors.base import Cache, Detector, ScanRequest
from crowdview.methods.constants import Constants, TrackLimits
from crowdview.methods.inputs import Forced, FrameInput
from crowdview.methods.scene import SceneContext, SceneModel, thumbnail
from crowdview.methods.trace import Trace
from crowdview.pipeline.settings import Settings
from crowdview.tracking.observation import Observation
from crowdview.tracking.tracker import Tracking

_SKIPPING_GAP = 0.5
_GUESS_SCORE, _GUESS_IOU = 0.5, 0.45


class FramePipeline:
    """A detector and a method. Threads may share it. Pass `detector` if it is already loaded."""

    def __init__(self, settings: Settings, detector: Detector | None = None) -> None:
        method, kind = settings.method, settings.detector_kind
        if lacking := method.columns - kind.columns:
            raise CrowdviewError(
                f"The {method.name} method needs what {settings.source_name} does not give: "
                f"{', '.join(sorted(lacking)).replace('_', ' ')}. Choose another method or model."
            )
        self.settings, self.detector = settings, detector or settings.load_detector()
        method.check(self.detector)
        self.floors = self._floors(settings.constants)
        """By part type: the score above which the method wants hypotheses, on its own scale."""

    @property
    def skips_frames(self) -> bool:
        """Whether some frames may go unscanned, to be filled in from tracks."""
        limits = self.settings.constants
        bridges = isinstance(limits, TrackLimits) and limits.longest_gap >= _SKIPPING_GAP
        may_skip = not (self.settings.exact or self.settings.plugin)
        return bridges and may_skip and self.detector.skips_frames

    def context(self, scene: SceneModel, image: Image, small: Image) -> SceneContext:
        context, given = scene.context(image, small), self.settings.size_prior
        return replace(context, prior=given, note="It was set by hand.") if given else context

    def scan(
        self,
        image: Image,
        context: SceneContext,
        cache: Cache | None = None,
        floors: Floats | None = None,
        frame: int = 0,
    ) -> Detections:
        """At least the hypotheses above `floors`, with their scores on the method's scale."""
        settings, own, wanted = self.settings, self.detector.scores, self.settings.method.takes
        floors = rescaled(self.floors if floors is None else floors, wanted, own)
        request = ScanRequest(floors, settings.heights, cache, frame=frame)
        if context.scene and not settings.exact:
            request = replace(
                request,
                smallest_seen=context.scene.smallest_seen,
                background=context.scene.background,
                foreground=context.foreground,
            )
        if context.prior and settings.constants.uses_prior and not settings.exact:
            rows = partial(context.prior.foot_rows, frame_size=_size_of(image))
            request = replace(request, foot_rows=rows)
        return self._on_method_scale(self.detector.scan(image, request))

    def scan_all(
        self, image: Image, context: SceneContext, cache: Cache | None, frame: int = 0
    ) -> Detections:
        """Enough hypotheses for any threshold."""
        lowest = self.settings.constants.described()["threshold"].lowest
        floors = np.where(self.floors < np.inf, lowest, np.inf)
        return self.scan(image, context, cache, floors, frame)

    def scan_key(self, context: SceneContext) -> object:
        """Pipelines with one detector and equal keys can share the result of `scan_all`."""
        settings = self.settings
        return settings.heights, settings.exact, settings.constants.uses_prior and context.prior

    def decide(
        self, image: Image, scanned: Detections, context: SceneContext, forced: Forced | None = None
    ) -> Trace:
        inputs = self._inputs(image, scanned, self.floors)
        inputs = replace(inputs, context=context, forced=forced or Forced())
        return self.settings.method.decide(inputs, self.settings.constants)

    def trace(
        self,
        image: Image,
        context: SceneContext | None = None,
        cache: Cache | None = None,
        frame: int = 0,
    ) -> Trace:
        """Scan and decide one frame. Tracking, where the method has it, comes after this."""
        context = context or SceneContext()
        return self.decide(image, self.scan(image, context, cache, frame=frame), context)

    def first_guess(self, image: Image) -> Detections | None:
        """The clear people by plain suppression, which waits for no kernel to be compiled.

        None where the run would not replace it later, or the detector itself needs kernels.
        """
        if not self.skips_frames:
            return None
        floors = np.full(len(self.floors), _GUESS_SCORE)
        found = self.detector.scan(image, ScanRequest(floors, self.settings.heights))
        kept = cv2.dnn.NMSBoxes(found.box.tolist(), found.score.tolist(), _GUESS_SCORE, _GUESS_IOU)
        return found.ranked(np.isin(np.arange(len(found)), kept))

    def clear_people(
        self, image: Image, cache: Cache | None, frame: int = 0
    ) -> tuple[Boxes, Floats]:
        """Boxes and gains to learn the scene from."""
        if (choose := self.settings.method.clear_people) is None:
            return np.empty((0, 4)), np.empty(0)
        # The default constants, so that changing one does not change what is scanned.
        defaults = self.settings.defaults
        floors = self._floors(defaults)
        scanned = self.scan(image, SceneContext(), cache, floors, frame)
        return choose(self._inputs(image, scanned, floors), defaults)

    def warm_up(self, on_compile: Callable[[], None]) -> None:
        """Load the kernels. `on_compile` is called if they must be compiled, as on a first run."""
        if self.settings.plugin:  # A user's code is shown only real frames.
            FramePipeline(self.settings.with_method("nms"), self.detector).warm_up(on_compile)
            return
        noise = np.random.default_rng(0).integers(0, 256, (96, 64, 3), np.uint8)
        with event.install_listener("numba:compile", _Listener(on_compile)):
            small = thumbnail(noise)
            context = SceneModel(noise).context(noise, small)
            trace = self.decide(noise, self._on_method_scale(self.detector.warm_up(noise)), context)
            if self.settings.method.tracks:
                observations = [Observation.of(f, f / 25, trace, noise, small) for f in (1, 2)]
                Tracking(observations, [(0, 0)], self.settings.constants).detections(range(1))

    def _floors(self, constants: Constants) -> Floats:
        floors = constants.floors()
        floors[list(self.settings.method.unused_types)] = np.inf
        return floors

    def _on_method_scale(self, found: Detections) -> Detections:
        convert = partial(rescaled, given=self.detector.scores, wanted=self.settings.method.takes)
        return replace(found, score=convert(found.score), type_scores=convert(found.type_scores))

    def _inputs(self, image: Image, scanned: Detections, floors: Floats) -> FrameInput:
        hypotheses = scanned.ranked(scanned.score > floors[scanned.part_type])
        return FrameInput(hypotheses, _size_of(image), self.detector, self.settings.switched_off)


def _size_of(image: Image) -> tuple[int, int]:
    return image.shape[1], image.shape[0]


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self, on_compile: Callable[[], None]) -> None:
        self._on_compile = on_compile

    def on_start(self, _: object) -> None:
        self._on_compile()

    def on_end(self, _: object) -> None:
        pass
