"""What the tracker keeps of one frame: detections, their appearance, and the camera's motion."""

from dataclasses import dataclass

import cv2
import numpy as np

from crowdview.core.arrays import Floats, Image
from crowdview.core.detections import Detections
from crowdview.methods.scene import SceneModel, same_view
from crowdview.methods.trace import Trace
from crowdview.tracking.appearance import Appearance, bundled_model

Shift = tuple[float, float] | None
"""How far the picture has slid, in pixels. None at a cut, or between unrelated images."""

_LEAST_DESCRIBED, _MOST_DESCRIBED = 0.2, 200
"""The score that a detection needs for its appearance to be described, and how many are."""
_NOBODY, _NO_EMBEDDINGS = Detections.build(), Appearance.unseen().embedding
_NO_PICTURE = np.empty((0, 0, 3), np.uint8)
_LEAST_LIKENESS = 0.6
"""The correlation, once aligned, under which two frames show different places."""


@dataclass(frozen=True, eq=False)
class Observation:
    """One frame, reduced to what tracking needs. `time` is in seconds."""

    frame: int
    time: float
    frame_size: tuple[int, int]
    detections: Detections
    embeddings: Floats
    """Of each detection's appearance. Those of very weak ones are zeros."""
    next_id: int
    """The first id that no hypothesis of this frame has."""
    miniature: Image
    """The whole frame, very small."""
    scene: SceneModel | None = None
    """The fixed view that the frame matches, if any."""
    is_scanned: bool = True
    """False for a frame that was skipped, of which only the number, time and size are known."""

    @classmethod
    def skipped(cls, frame: int, time: float, frame_size: tuple[int, int]) -> "Observation":
        return cls(frame, time, frame_size, _NOBODY, _NO_EMBEDDINGS, 1, _NO_PICTURE, None, False)

    @classmethod
    def of(cls, frame: int, time: float, trace: Trace, image: Image, small: Image) -> "Observation":
        """Make one from a frame's finished trace, its picture and its thumbnail."""
        found, size = trace.detections, trace.inputs.frame_size
        rows = np.argsort(-found.score, kind="stable")[:_MOST_DESCRIBED]
        rows, likely = rows[found.score[rows] > _LEAST_DESCRIBED], found.box[found.score > 0.5]
        embeddings = Appearance.unseen(len(found)).embedding
        embeddings[rows] = bundled_model().describe(image, found.box[rows], likely).embedding
        miniature = cv2.resize(small, tuple(-(-side // 2) for side in small.shape[1::-1]))
        return cls(
            frame,
            time,
            size,
            found,
            embeddings,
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
