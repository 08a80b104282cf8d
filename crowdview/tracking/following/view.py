"""What following is given, and what it gives back."""

from dataclasses import dataclass
from enum import Enum, auto

from crowdview.core.arrays import Boxes, Image, Ints
from crowdview.core.table import BoxTable


@dataclass(frozen=True, eq=False)
class View:
    frame: int
    time: float
    image: Image
    found: BoxTable
    """Detections, weak ones too, with scores from 0 to 1. There may be none."""
    labelled: Boxes
    """The other people in the truth."""


class Stop(Enum):
    FOOTAGE = auto()
    EDGE = auto()
    KEY = auto()
    LOST = auto()
    TAKEN = auto()
    """All that is left to follow is somebody who is labelled."""
    GUESSED = auto()
    """It reaches the keyframe, but the person is long unseen on the way."""

    @property
    def is_unsure(self) -> bool:
        return self not in (Stop.FOOTAGE, Stop.EDGE, Stop.KEY)


@dataclass(frozen=True, eq=False)
class Trail:
    """A box on each frame, in order of travel. The first is the one that it started from."""

    frames: Ints
    boxes: Boxes
    stop: Stop
    stop_frame: int
    """The last frame, or the middle of what was guessed."""
