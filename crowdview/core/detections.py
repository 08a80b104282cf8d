"""The one table that detectors, methods, the tracker and runs pass to each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.parts import NO_PARTS_TYPE, TYPE_KEYS
from crowdview.core.table import NO_TRACK, BoxTable, Origin

_DEFAULTS = {"part_type": np.uint8(NO_PARTS_TYPE), "track": np.int64(NO_TRACK), "filled": np.False_}
_STORED_NAMES = {"part_type": "detector", "type_scores": "detector_scores"}
_FIELD_NAMES = {stored: name for name, stored in _STORED_NAMES.items()}
_TYPE_ATTRIBUTES = np.array([{"detector": key} for key in TYPE_KEYS], object)


@dataclass(frozen=True, eq=False)
class Detections:
    """Hypotheses, or those of them that a method accepted: a row for each, in the order of ids.

    Make one with `build`. The columns from `type_scores` on are optional: where a detector does
    not give one, it has shape (n, 0) and `has` is False.
    """

    id: Ints
    """The rank on its frame by the detector's score, from 1."""
    box: Boxes
    """The whole person, hidden parts included."""
    score: Floats
    part_type: Ints
    """A `PartType`, or `NO_PARTS_TYPE`."""
    track: Ints
    """`NO_TRACK` unless it is linked to other frames."""
    filled: Flags
    """True for a box that no detector saw, worked out from the frames around it."""
    type_scores: Floats
    """Shape (n, 6): its score as each part type. NaN for those that the model lacks."""
    block_scores: Floats
    """Shape (n, blocks): its score in each block of the detector's layout, without bias."""
    part_boxes: Boxes
    """Shape (n, parts, 4): every part, including those that its type lacks."""
    part_moves: Floats
    """Shape (n, parts, 2): how far each part lies from its rest, in pixels."""
    mirrored: Flags
    visible_box: Boxes
    visibility: Floats
    """Shape (n, parts): the probability that each part is in view."""
    extra: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Columns that crowdview does not know. They are carried along and stored."""

    @classmethod
    def build(cls, box: ArrayLike = (), score: ArrayLike = (), **columns: ArrayLike) -> Self:
        """A table from any columns, under their own names or those of `columns()`."""
        given = {_FIELD_NAMES.get(name, name): np.asarray(each) for name, each in columns.items()}
        given |= {"box": np.asarray(box, float).reshape(-1, 4), "score": np.asarray(score, float)}
        count = len(given["box"])
        usual: dict[str, Any] = dict.fromkeys(_COLUMNS, np.empty((count, 0)))
        usual |= {name: np.full(count, value) for name, value in _DEFAULTS.items()}
        usual["id"] = np.arange(1, count + 1)
        return cls(**{name: given.pop(name, usual[name]) for name in _COLUMNS}, extra=given)

    def __len__(self) -> int:
        return len(self.id)

    def has(self, name: str) -> bool:
        return name in self.extra or (name in _COLUMNS and 0 not in getattr(self, name).shape[1:])

    def columns(self) -> dict[str, NDArray[Any]]:
        """Those that it has, under the names that files use."""
        own = {_STORED_NAMES.get(n, n): getattr(self, n) for n in _COLUMNS if self.has(n)}
        return own | dict(self.extra)

    def take(self, rows: Ints | Flags | slice) -> Self:
        extra = {name: column[rows] for name, column in self.extra.items()}
        return type(self)(**{name: getattr(self, name)[rows] for name in _COLUMNS}, extra=extra)

    @classmethod
    def concatenate(cls, tables: Sequence[Self]) -> Self:
        """The rows of one or more tables that have the same columns, in the order given."""
        extra = {name: np.concatenate([t.extra[name] for t in tables]) for name in tables[0].extra}
        own = {name: np.concatenate([getattr(t, name) for t in tables]) for name in _COLUMNS}
        return cls(**own, extra=extra)

    def ranked(self, wanted: Flags) -> Self:
        """The wanted rows from the best score down, numbered from 1. Ties keep their order."""
        rows = np.flatnonzero(wanted)
        rows = rows[np.argsort(-self.score[rows], kind="stable")]
        return replace(self.take(rows), id=np.arange(1, len(rows) + 1))

    def rows_of(self, ids: ArrayLike) -> Any:
        """The row, or rows, of ids that are in this table."""
        return np.searchsorted(self.id, np.asarray(ids))

    def as_labels(self, frame: int | Ints) -> BoxTable:
        """As rows of a label table, for scoring and export. Their ids are unique across frames."""
        return BoxTable.build(
            frame,
            self.box,
            id=(frame << 32) + self.id,
            score=self.score,
            track=self.track,
            origin=Origin.DETECTED,
            attributes=_TYPE_ATTRIBUTES[self.part_type],
        )


_COLUMNS = tuple(entry.name for entry in fields(Detections) if entry.name != "extra")


class FrameResult(NamedTuple):
    """A frame's number and its detections, of which there may be none."""

    frame: int
    detections: Detections

    def table(self) -> BoxTable:
        return self.detections.as_labels(self.frame)
