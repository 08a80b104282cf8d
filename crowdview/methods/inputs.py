"""What a method is given."""

from dataclasses import dataclass, field

from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.detectors.base import Detector
from crowdview.detectors.layout import Layout
from crowdview.methods.scene import SceneContext


@dataclass(frozen=True)
class Forced:
    """Hypothesis ids whose outcome the user dictates, to see what follows."""

    accepted: frozenset[int] = frozenset()
    rejected: frozenset[int] = frozenset()


@dataclass(frozen=True)
class FrameInput:
    """One frame to decide."""

    hypotheses: Detections
    """At least every hypothesis above the threshold."""
    frame_size: tuple[int, int]
    detector: Detector
    switched_off: frozenset[PartType] = frozenset()
    forced: Forced = Forced()
    context: SceneContext = field(default_factory=SceneContext)

    @property
    def layout(self) -> Layout:
        """For a method that needs parts."""
        assert self.detector.layout
        return self.detector.layout
