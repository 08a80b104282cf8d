"""The definition of a protocol, and the input that it prepares for matching."""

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
class MatchInput:
    """Boxes prepared for matching, with a protocol's masks. Rows keep their order."""

    truth: BoxTable
    detections: BoxTable
    counted: Flags
    """The truth that is either found or missed. A detection that takes other truth is ignored."""
    region: Flags
    """The truth whose overlap is the share of a detection inside it, rather than IoU."""
    shared: Flags
    """The truth that any number of detections may take."""
    eligible: Flags
    """The detections that take part. The others are ignored."""
    excluded: Flags | None = None
    """The truth that no detection may take."""


Prepare = Callable[[BoxTable, BoxTable, Sequence[str]], MatchInput]
"""Takes truth, detections and the truth's class names."""


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str
    prepare: Prepare
    average_precision: Callable[[Floats, int], float]
    """Takes the precision at each hit, by falling score, and the number of people."""
    ious: tuple[float, ...] = (0.5,)
    """Rising. AP is the mean over these. Curves, counts and marks are for the first."""
    strict: bool = False
    """An overlap must exceed the threshold, not just reach it."""
    first_of_equals: bool = False
    """Of two truth boxes with the same overlap, the earlier is taken rather than the later."""
    second_choice: bool = True
    """A detection skips matched boxes. If False, it is a false alarm when its best is matched."""
    region_share: float | None = None
    """The share of a detection that a region must hold, if that is not the IoU threshold."""
    cap: int | None = None
    """The most detections scored on one frame."""
    distractors: frozenset[str] = MOT17_DISTRACTORS
    """The classes of ignored truth on which a tracked box is no false alarm."""
    by_miss_rate: bool = False
    """The headline figure is the log-average miss rate rather than AP."""
    tie_key: Callable[[Ints], Ints] | None = None
    """Maps frames to sort keys for equal scores. None means frame order."""
