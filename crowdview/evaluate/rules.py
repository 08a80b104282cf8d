"""What sets one protocol apart from another, as data for the one matching engine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import BoxTable

MOT17_DISTRACTORS = frozenset({"person on vehicle", "static person", "distractor", "reflection"})


class Outcome(IntEnum):
    FALSE_ALARM = 0
    HIT = 1
    IGNORED = 2


@dataclass(frozen=True, eq=False)
class Contest:
    """The boxes that a protocol lets meet, row for row as they were given."""

    truth: BoxTable
    detections: BoxTable
    counted: Flags
    """The truth that is either found or missed. A detection that takes other truth is ignored."""
    region: Flags
    """The truth whose overlap is the share of a detection inside it, rather than IoU."""
    shared: Flags
    """The truth that any number of detections may take."""
    entered: Flags
    """The detections that take part. The others are ignored."""
    absent: Flags | None = None
    """The truth that no detection may take."""


Prepare = Callable[[BoxTable, BoxTable, Sequence[str]], Contest]
"""From truth, detections and the names of the truth's classes."""


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str
    prepare: Prepare
    average_precision: Callable[[Floats, int], float]
    """From the precision at each hit, by falling score, and the number of people."""
    ious: tuple[float, ...] = (0.5,)
    """Rising. AP is the mean over these. Curves, counts and marks are for the first."""
    strict: bool = False
    """An overlap must exceed the threshold, not just reach it."""
    first_of_equals: bool = False
    """Of two truth boxes with the same overlap, the earlier is taken rather than the later."""
    second_choice: bool = True
    """A detection passes over taken boxes. Without it, it is a false alarm if its best is taken."""
    region_share: float | None = None
    """The share of a detection that a region must hold, if that is not the IoU threshold."""
    cap: int | None = None
    """The most detections scored on one frame."""
    distractors: frozenset[str] = MOT17_DISTRACTORS
    """The classes of ignored truth on which a tracked box is no false alarm."""
    by_miss_rate: bool = False
    """The headline figure is the log-average miss rate rather than AP."""
    tie_key: Callable[[Ints], Ints] | None = None
    """From frames, the order in which their equal scores are ranked, if that is not frame order."""
