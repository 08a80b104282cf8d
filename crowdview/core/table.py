"""Tables of one array per column, and that of boxes over many frames, for truth and detections."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdview.core.arrays import Boxes, Flags, Floats, Ints

NO_TRACK = -1


@dataclass(frozen=True, eq=False)
class Columns:
    """Base of dataclasses whose fields are all arrays with one entry per row."""

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def take(self, rows: Ints | Flags | slice) -> Self:
        """A table of these rows, given as indices, a mask or a slice."""
        return type(self)(**{name: column[rows] for name, column in self.columns().items()})

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """The rows of one or more tables, in the order given."""
        names = cls.__dataclass_fields__
        return cls(**{name: np.concatenate([getattr(t, name) for t in tables]) for name in names})


class Origin(IntEnum):
    """How a box came to be."""

    IMPORTED = 0
    DRAWN = 1
    INTERPOLATED = 2
    ADOPTED = 3
    DETECTED = 4
    FOLLOWED = 5
    """A keyframe that following proposed, and that following again may replace."""


_DEFAULTS: dict[str, Any] = {
    "score": np.float64(np.nan),
    "track": np.int64(NO_TRACK),
    "class_index": np.int32(0),
    "ignore": np.False_,
    "region": np.False_,
    "occluded": np.False_,
    "visibility": np.float64(np.nan),
    "visible_box": np.full(4, np.nan),
    "keyframe": np.True_,
    "origin": np.uint8(Origin.IMPORTED),
    "attributes": np.array(None, dtype=object),
}


@dataclass(frozen=True, eq=False)
class BoxTable(Columns):
    """One row per box, in frame order. Every row is a box that is shown, scored and exported."""

    id: Ints
    """Unique in the table, and kept through edits."""
    frame: Ints
    """Counted from 1."""
    box: Boxes
    score: Floats
    """NaN where there is none, as in truth."""
    track: Ints
    class_index: Ints
    """Into `Labels.classes`."""
    ignore: Flags
    """Neither a hit nor a miss when scored."""
    region: Flags
    """An ignored area rather than one person: it absorbs the detections inside it."""
    occluded: Flags
    visibility: Floats
    """From 0 to 1; NaN where unknown."""
    visible_box: Boxes
    """NaN where unknown."""
    keyframe: Flags
    """False where the box follows from its track's neighbouring keyframes."""
    origin: Ints
    attributes: NDArray[np.object_]
    """None, or a dict of JSON values that crowdview passes through without using."""

    @classmethod
    def build(cls, frame: ArrayLike = (), box: ArrayLike = (), **columns: ArrayLike) -> Self:
        """A table from rows in any order. A column may be left out, or be one value for all."""
        boxes = np.asarray(box, np.float64).reshape(-1, 4)
        count = len(boxes)
        given: dict[str, Any] = {"frame": frame, "id": np.arange(1, count + 1), **columns}
        filled: dict[str, Any] = {"box": boxes}
        for name, values in {**_DEFAULTS, **given}.items():
            default = _DEFAULTS.get(name, np.int64(0))
            filled[name] = np.empty((count, *default.shape), default.dtype)
            if count:
                filled[name][:] = values
        return cls(**filled).in_frame_order()

    def in_frame_order(self) -> Self:
        if np.all(self.frame[:-1] <= self.frame[1:]):
            return self
        return self.take(np.argsort(self.frame, kind="stable"))

    def rows_on(self, frame: int) -> slice:
        """The slice that holds this frame's rows."""
        start, stop = np.searchsorted(self.frame, [frame, frame + 1])
        return slice(int(start), int(stop))

    def on_frame(self, frame: int) -> Self:
        return self.take(self.rows_on(frame))


def differs(old: NDArray[Any], new: NDArray[Any]) -> Flags:
    """Which rows of two columns differ, with NaN equal to NaN."""
    unequal = old != new
    if old.dtype.kind == "f":
        unequal &= ~(np.isnan(old) & np.isnan(new))
    return unequal.any(axis=1) if unequal.ndim > 1 else unequal
