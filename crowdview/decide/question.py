"""What a method is asked."""

from dataclasses import dataclass, field

from crowdview.core.detectors import Detector
from crowdview.decide.scene import Context
from crowdview.scan.hypotheses import Hypotheses
from crowdview.scan.model import Model


@dataclass(frozen=True)
class Forced:
    """Hypothesis ids whose outcome the user dictates, to see what follows."""

    accepted: frozenset[int] = frozenset()
    rejected: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Question:
    """One frame to decide."""

    hypotheses: Hypotheses
    """At least every response above the threshold."""
    frame_size: tuple[int, int]
    model: Model
    switched_off: frozenset[Detector] = frozenset()
    forced: Forced = Forced()
    context: Context = field(default_factory=Context)
