"""What the tracker keeps of one frame: detections, their appearance, and the camera's motion."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image
from crowdview.core.detections import Detections
from crowdview.methods.scene import SceneModel, same_view
from crowdview.methods.trace import Trace

Shift = tuple[float, float] | None
"""How far the picture has slid, in pixels. None at a cut, or between unrelated images."""

_BANDS = np.array([0.18, 0.34, 0.52, 0.78])
"""Where chest, belly and thighs begin and end, as shares of the height."""
_LEAST_LIKENESS = 0.6
"""The correlation, once aligned, under which two frames show different places."""


@dataclass(frozen=True, eq=False)
class Observation:
    """One frame, reduced to what tracking needs. `time` is in seconds."""

    frame: int
    time: float
    frame_size: tuple[int, int]
    detections: Detections
    appearance: Floats
    """Shape (n, 9): see `describe_appearance`."""
    next_id: int
    """The first id that no hypothesis of this frame has."""
    miniature: Image
    """The whole frame, very small."""
    scene: SceneModel | None = None
    """The fixed view that the frame matches, if any."""

    @classmethod
    def of(cls, frame: int, time: float, trace: Trace, small: Image) -> "Observation":
        """Make one from a frame's finished trace and its thumbnail."""
        found, size = trace.detections, trace.inputs.frame_size
        appearance = describe_appearance(small, found.box * (small.shape[1] / size[0]))
        miniature = cv2.resize(small, tuple(-(-side // 2) for side in small.shape[1::-1]))
        return cls(
            frame,
            time,
            size,
            found,
            appearance,
            len(trace.hypotheses) + 1,
            np.asarray(miniature, np.uint8),
            trace.inputs.context.scene,
        )


def camera_shift(before: Observation, after: Observation) -> Shift:
    """Measure how far the picture slides between two frames, by phase correlation."""
    if before.frame_size != after.frame_size or min(after.miniature.shape[:2]) < 8:
        return None
    if _same_scene(after.scene, before.scene):
        return 0.0, 0.0
    if not (np.ptp(before.miniature) and np.ptp(after.miniature)):  # A blank matches anything.
        return None
    # On plain ground, correlation would follow a lone person and call it the camera.
    if same_view(after.miniature, before.miniature):
        return 0.0, 0.0
    first, second = (
        cv2.cvtColor(s.miniature, cv2.COLOR_BGR2GRAY).astype(np.float32) for s in (before, after)
    )
    size = first.shape[::-1]
    window = cv2.createHanningWindow(size, cv2.CV_32F)
    (x, y), _ = cv2.phaseCorrelate(
        (first - first.mean()) * window, (second - second.mean()) * window
    )
    slid = cv2.warpAffine(
        first, np.array([[1, 0, x], [0, 1, y]]), size, borderMode=cv2.BORDER_REPLICATE
    )
    if cv2.matchTemplate(slid, second, cv2.TM_CCOEFF_NORMED)[0, 0] < _LEAST_LIKENESS:
        return None
    scale = after.frame_size[0] / first.shape[1]
    return x * scale, y * scale


def _same_scene(one: SceneModel | None, other: SceneModel | None) -> bool:
    """A scene that was learned again after a seek is still the same."""
    if one is None or other is None or one.background is None or other.background is None:
        return False
    return one is other or np.array_equal(one.background, other.background)


def describe_appearance(image: Image, boxes: Boxes) -> Floats:
    """Describe the person in each box by the mean colour of chest, belly and thighs.

    Returns shape (n, 9), from 0 to 1. A band outside the image counts as black.
    """
    sums = cv2.integral(image)
    x, y, width, height = boxes.T[..., None]
    xs = np.clip(np.round(x + width * [0.3, 0.7]), 0, image.shape[1]).astype(int)
    ys = np.clip(np.round(y + height * _BANDS), 0, len(image)).astype(int)
    totals = np.diff(sums[ys, xs[:, 1:]] - sums[ys, xs[:, :1]], axis=1)
    areas = np.maximum(np.diff(ys) * np.diff(xs), 1)
    # The square root evens out differences among dark clothes and among light ones.
    return np.sqrt(totals / areas[..., None] / 255).reshape(len(boxes), 3 * (len(_BANDS) - 1))
