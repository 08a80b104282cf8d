"""What a method is asked."""

from dataclasses import dataclass, field

from crowdview.core.detections import Detections
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.model import DpmModel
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
    """At least every response above the threshold."""
    frame_size: tuple[int, int]
    model: DpmModel
    switched_off: frozenset[PartType] = frozenset()
    forced: Forced = Forced()
    context: SceneContext = field(default_factory=SceneContext)
