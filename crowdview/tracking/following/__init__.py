"""Follow one person from one box. `search.follow_path` does it; these are its input and output.

The window imports this module at its start, so it must not load numba.
"""

from dataclasses import dataclass
from enum import Enum, auto

from crowdview.core.arrays import Boxes, Image, Ints
from crowdview.core.table import BoxTable


@dataclass(frozen=True, eq=False)
class SearchFrame:
    """One frame as the search sees it. `time` is in seconds."""

    frame: int
    time: float
    image: Image
    found: BoxTable
    """Detections, weak ones too, with scores from 0 to 1. There may be none."""
    labelled: Boxes
    """The other people in the truth."""


class StopReason(Enum):
    """Why a followed path ends."""

    FOOTAGE = auto()
    EDGE = auto()
    KEY = auto()
    STRETCH = auto()
    """The end of the frames that were asked for."""
    LOST = auto()
    TAKEN = auto()
    """All that is left to follow is somebody who is labelled."""
    GUESSED = auto()
    """It reaches the keyframe, but the person is long unseen on the way."""

    @property
    def is_unsure(self) -> bool:
        return self in (StopReason.LOST, StopReason.TAKEN, StopReason.GUESSED)


@dataclass(frozen=True, eq=False)
class FollowedPath:
    """A box on each frame, in order of travel. The first is the one that it started from."""

    frames: Ints
    boxes: Boxes
    stop: StopReason
    stop_frame: int
    """The last frame, or the middle of what was guessed."""
