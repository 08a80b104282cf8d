"""What a finding proposes, as plain data."""

from dataclasses import dataclass

from crowdview.core.arrays import Boxes, Ints
from crowdview.core.table import BoxTable


@dataclass(frozen=True, eq=False)
class Add:
    track: int | None
    """None starts a new one."""
    frames: Ints
    boxes: Boxes


@dataclass(frozen=True, eq=False)
class Move:
    rows: BoxTable
    boxes: Boxes


@dataclass(frozen=True, eq=False)
class Delete:
    rows: BoxTable


@dataclass(frozen=True)
class Exchange:
    """Two tracks swap their boxes from a frame on."""

    tracks: tuple[int, int]
    frame: int


@dataclass(frozen=True, eq=False)
class Merge:
    rows: BoxTable
    """A box of each track."""


@dataclass(frozen=True)
class Split:
    track: int
    frame: int


@dataclass(frozen=True)
class Retime:
    """Every box moves this many frames later."""

    offset: int
    frame_count: int


@dataclass(frozen=True)
class Rescale:
    across: float
    down: float


Fix = Add | Move | Delete | Exchange | Merge | Split | Retime | Rescale


def tracks_of(fix: Fix | None) -> set[int]:
    """The tracks whose identities a fix changes."""
    match fix:
        case Exchange():
            return set(fix.tracks)
        case Merge():
            return set(fix.rows.track.tolist())
        case Split():
            return {fix.track}
    return set()


def describe(fix: Fix) -> str:
    """Say what a fix does, as a command."""
    match fix:
        case Add(track=None):
            return "Add a track"
        case Add():
            return f"Add boxes to track {fix.track}"
        case Move():
            return "Move the boxes onto the person"
        case Delete():
            return "Delete the boxes"
        case Exchange():
            return f"Swap tracks {fix.tracks[0]} and {fix.tracks[1]}"
        case Merge():
            return f"Merge tracks {fix.rows.track[0]} and {fix.rows.track[1]}"
        case Split():
            return f"Split track {fix.track}"
        case Retime():
            return f"Add {fix.offset} to every frame number"
        case Rescale():
            return f"Scale every box by {fix.across:.3g} across and {fix.down:.3g} down"
