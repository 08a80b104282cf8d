"""Learn the scene from probes: a few frames, far apart, that are scanned at every size."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.parallel import ordered_map
from crowdview.footage import Footage
from crowdview.methods.crowd.frame import prior_from
from crowdview.methods.scene import SceneModel, background_of, same_view, thumbnail
from crowdview.pipeline.cache import ScanCache
from crowdview.pipeline.frame import FramePipeline

_PROBE_SECONDS, _LEAST_PROBE_FRAMES = 2.0, 30
_PER_SECTION, _PER_SCENE = 4, 12
"""A section of the footage learns from the probes within it and on both sides."""


@dataclass(frozen=True, eq=False)
class _Probe:
    image: Image
    small: Image
    boxes: Boxes
    gains: Floats


class SceneLearner:
    """A frame's scene depends only on the footage near it, so any order of asking gives the same.

    One thread at a time may ask. `footage` is read out of order, so give it a reader of its own.
    """

    def __init__(
        self,
        footage: Footage,
        pipeline: FramePipeline,
        store: ScanCache | None,
        workers: int | None,
        step: int = 1,
    ) -> None:
        """`step` is the stride of the frames that will be asked for."""
        self._footage, self._pipeline, self._store, self._workers = (
            footage,
            pipeline,
            store,
            workers,
        )
        usual = max(round(_PROBE_SECONDS * footage.fps), _LEAST_PROBE_FRAMES, 2 * step)
        spacing = max(1, min(usual, footage.frame_count // _PER_SCENE))
        self._probe_frames = range(1 + spacing // 2, footage.frame_count + 1, spacing)
        self._probes: dict[int, _Probe] = {}
        self._latest: tuple[range, SceneModel] | None = None

    def at(self, frame: int) -> SceneModel:
        section = (frame - 1) // (self._probe_frames.step * _PER_SECTION)
        first = section * _PER_SECTION - (_PER_SCENE - _PER_SECTION) // 2
        first = max(0, min(first, len(self._probe_frames) - _PER_SCENE))
        frames = self._probe_frames[first : first + _PER_SCENE]
        if self._latest is None or self._latest[0] != frames:
            self._latest = frames, self._learn(frames)
        return self._latest[1]

    def _learn(self, frames: range) -> SceneModel:
        probes = {frame: self._probes[frame] for frame in frames if frame in self._probes}
        missing = [frame for frame in frames if frame not in probes]
        images = ((frame, self._footage.read(frame)) for frame in missing)
        probes |= zip(missing, ordered_map(self._probe, images, self._workers), strict=True)
        self._probes = probes

        ordered = [probes[frame] for frame in frames]
        background = background_of([probe.image for probe in ordered])
        if background is None:
            return SceneModel()
        small = thumbnail(background)
        steady = [probe for probe in ordered if same_view(probe.small, small)]
        if len(steady) <= len(ordered) / 2:
            return SceneModel()
        boxes, gains = (
            np.concatenate([p.boxes for p in steady]),
            np.concatenate([p.gains for p in steady]),
        )
        smallest = float(boxes[:, 2:].max(axis=1).min()) if len(boxes) else 0.0
        return SceneModel(background, prior_from(boxes, gains), smallest)

    def _probe(self, work: tuple[int, Image]) -> _Probe:
        frame, image = work
        clear = self._pipeline.clear_people(image, self._store, frame)
        return _Probe(image, thumbnail(image), *clear)
