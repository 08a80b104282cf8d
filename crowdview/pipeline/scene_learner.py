"""Learn the scene from probes: a few frames, far apart, that are scanned at every size."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.parallel import ordered_map
from crowdview.footage import Footage
from crowdview.footage.base import DecodedFrame
from crowdview.footage.images import ImageSequence
from crowdview.methods.crowd.frame import prior_from
from crowdview.methods.scene import SceneModel, background_of, same_view, thumbnail
from crowdview.pipeline.cache import ScanCache
from crowdview.pipeline.frame import FramePipeline
from crowdview.tracking.appearance import CROP_HEIGHT, CROP_WIDTH, crop_person

_PROBE_SECONDS, _LEAST_PROBE_FRAMES = 2.0, 30
_PER_SECTION, _PER_SCENE = 4, 12
"""A section of the footage learns from the probes before it, so that a run decodes each frame only
once. The first sections all learn from the first probes."""
_LEAST_SCANS_A_SECOND, _MOST_STEP, MOST_STRIDE = 6.9, 0.14, 8
"""Frames are skipped down to this rate, if people move no more than this share of their height
between scans."""
_SMALL_FRAME, _SMALL_SCANS_A_SECOND = 200_000, 12
"""In a frame of fewer pixels, scans are cheap and detections flicker more."""
_LOST_STEP, _MOST_FLOW_ERROR = 0.3, 20


@dataclass(frozen=True, eq=False)
class _Probe:
    image: Image
    small: Image
    boxes: Boxes
    gains: Floats
    steps: Floats
    """How far each of them moves by the next frame, in heights."""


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
        self._offered: dict[int, DecodedFrame] = {}
        is_small = footage.width * footage.height < _SMALL_FRAME
        rate = footage.fps / (_SMALL_SCANS_A_SECOND if is_small else _LEAST_SCANS_A_SECOND)
        self._most_stride = int(np.clip(rate, 1, MOST_STRIDE)) if pipeline.skips_frames else 1
        self._latest: tuple[range, SceneModel] | None = None

    def wants(self, frame: int) -> bool:
        """Whether a reader that passes this frame should `offer` it."""
        return any(f in self._probe_frames and f not in self._probes for f in (frame, frame - 1))

    def offer(self, frame: int, picture: DecodedFrame) -> None:
        """Keep a frame for the next section, which saves decoding it again."""
        self._offered[frame] = picture
        if len(self._offered) > 4 * _PER_SECTION:
            del self._offered[next(iter(self._offered))]

    def at(self, frame: int) -> SceneModel:
        section = (frame - 1) // (self._probe_frames.step * _PER_SECTION)
        first = section * _PER_SECTION - _PER_SCENE
        first = max(0, min(first, len(self._probe_frames) - _PER_SCENE))
        frames = self._probe_frames[first : first + _PER_SCENE]
        if self._latest is None or self._latest[0] != frames:
            self._latest = frames, self._learn(frames)
        return self._latest[1]

    def _learn(self, frames: range) -> SceneModel:
        probes = {frame: self._probes[frame] for frame in frames if frame in self._probes}
        missing = [frame for frame in frames if frame not in probes]
        images = ((frame, self._read(frame), self._read_next(frame)) for frame in missing)
        probes |= zip(missing, ordered_map(self._probe, images, self._workers), strict=True)
        self._probes = probes

        ordered = [probes[frame] for frame in frames]
        background = background_of([probe.image for probe in ordered])
        if background is None:
            return SceneModel()
        stride = self._stride(np.concatenate([probe.steps for probe in ordered]))
        small = thumbnail(background)
        steady = [probe for probe in ordered if same_view(probe.small, small)]
        if len(steady) <= len(ordered) / 2:
            return SceneModel(stride=stride)
        boxes, gains = (
            np.concatenate([p.boxes for p in steady]),
            np.concatenate([p.gains for p in steady]),
        )
        smallest = float(boxes[:, 2:].max(axis=1).min()) if len(boxes) else 0.0
        return SceneModel(background, prior_from(boxes, gains), smallest, stride)

    def _stride(self, steps: Floats) -> int:
        """By how people move, and not by the stated rate alone, which may be wrong."""
        if not len(steps):  # Images may be snapshots, with someone in just one.
            return 1 if isinstance(self._footage, ImageSequence) else self._most_stride
        return int(
            np.clip(_MOST_STEP / max(float(np.quantile(steps, 0.7)), 1e-3), 1, self._most_stride)
        )

    def _read(self, frame: int) -> Image:
        return (self._offered.pop(frame, None) or self._footage.picture(frame)).image()

    def _read_next(self, frame: int) -> Image | None:
        wanted = self._most_stride > 1 and frame < self._footage.frame_count
        return self._read(frame + 1) if wanted else None

    def _probe(self, work: tuple[int, Image, Image | None]) -> _Probe:
        frame, image, following = work
        boxes, gains = self._pipeline.clear_people(image, self._store, frame)
        steps = [] if following is None else [_step(image, following, box) for box in boxes]
        return _Probe(image, thumbnail(image), boxes, gains, np.array(steps))


def _step(image: Image, following: Image, box: Boxes) -> float:
    """How far a person's trunk moves between two frames, in heights, by optical flow."""
    one, two = (
        cv2.cvtColor(crop_person(each, box), cv2.COLOR_BGR2GRAY) for each in (image, following)
    )
    trunk = np.array([[CROP_WIDTH / 2, CROP_HEIGHT / 3]], np.float32)
    moved, found, error = cv2.calcOpticalFlowPyrLK(one, two, trunk, None, winSize=(21, 41))
    if not found[0, 0] or error[0, 0] > _MOST_FLOW_ERROR:
        return _LOST_STEP
    return float(np.linalg.norm(moved - trunk)) / CROP_HEIGHT
