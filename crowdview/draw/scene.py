"""What an overlay is given: the viewport, and the boxes of one frame."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from crowdview.core.arrays import Boxes, Flags, Ints
from crowdview.core.detections import Detections
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.detectors.layout import Layout
from crowdview.draw.colours import NO_TYPE, type_name
from crowdview.evaluate import Matches, MatchOutcome

Kind = Literal["truth", "detection"]


@dataclass(frozen=True)
class Viewport:
    """The zoom and pan that map frame pixels to screen units.

    Overlays paint in screen units, so that lines and text keep their size at any zoom.
    """

    width: float
    height: float
    scale: float = 1.0
    left: float = 0.0
    """Where the frame's top left corner lies."""
    top: float = 0.0

    def boxes(self, boxes: Boxes) -> Boxes:
        """Convert boxes, shape (..., 4), from frame pixels to screen units."""
        return boxes * self.scale + np.array([self.left, self.top, 0, 0])

    def rect(self, box: Boxes) -> QRectF:
        return QRectF(*self.boxes(box).tolist())

    def shows(self, box: Boxes) -> bool:
        return self.rect(box).intersects(QRectF(0, 0, self.width, self.height))

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(self.left + x * self.scale, self.top + y * self.scale)

    def to_frame(self, point: QPointF) -> tuple[float, float]:
        return (point.x() - self.left) / self.scale, (point.y() - self.top) / self.scale


class Pick(NamedTuple):
    """A reference to one truth box or detection, by its `BoxTable.id`."""

    kind: Kind
    id: int


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that overlays know about one frame: its boxes, matches and selection."""

    frame: int
    truth: BoxTable = field(default_factory=BoxTable.build)
    detections: BoxTable = field(default_factory=BoxTable.build)
    """All of them, whatever the cut-off."""
    hypotheses: Detections | None = None
    """Row for row with `detections`, where their types and parts are known."""
    layout: Layout | None = None
    matches: Matches | None = None
    """Row for row with both tables. None unless the frame is both labelled and analysed."""
    analysed: bool = True
    cutoff: float = -np.inf
    hidden_types: frozenset[int] = frozenset()
    shows_truth: bool = True
    selection: tuple[Pick, ...] = ()
    hover: Pick | None = None

    @cached_property
    def types(self) -> Ints:
        """Per detection: its `PartType`, or NO_TYPE."""
        known = self.hypotheses
        return np.full(len(self.detections), NO_TYPE) if known is None else known.part_type

    @cached_property
    def kept(self) -> Flags:
        """Per detection: whether it reaches the cut-off."""
        return self.detections.score >= self.cutoff

    @cached_property
    def shown(self) -> Flags:
        """Per detection: whether it reaches the cut-off and its part type is not hidden."""
        return self.kept & ~np.isin(self.types, list(self.hidden_types))

    @cached_property
    def false_alarms(self) -> Flags:
        """Per detection: whether it is a false alarm at this cut-off."""
        return self.matches.false_alarms(self.cutoff) if self.matches else _none(self.detections)

    @cached_property
    def found(self) -> Flags:
        """Per truth: whether a detection at this cut-off hit it."""
        return self.matches.found(self.cutoff) if self.matches else _none(self.truth)

    @cached_property
    def missed(self) -> Flags:
        return self.matches.missed(self.cutoff) if self.matches else _none(self.truth)

    @cached_property
    def ignored(self) -> Flags:
        """Per truth: whether it is neither found nor missed."""
        return ~self.matches.counted if self.matches else self.truth.ignore | self.truth.region

    def table(self, pick: Pick) -> BoxTable:
        return self.truth if pick.kind == "truth" else self.detections

    def row(self, pick: Pick) -> int | None:
        """The picked box's row in its table, or None if it is not in view."""
        same: Flags = self.table(pick).id == pick.id
        rows = np.flatnonzero(same & (self.shows_truth if pick.kind == "truth" else self.shown))
        return int(rows[0]) if len(rows) else None

    def selected(self) -> list[tuple[Pick, int]]:
        """The selected boxes that are in view, with their rows."""
        return [(pick, row) for pick in self.selection if (row := self.row(pick)) is not None]

    def picks(self, at: tuple[float, float] | None = None, reach: float = 0) -> list[Pick]:
        """The boxes in view from left to right, or those at a point, smallest first.

        Detections come before truth.
        """
        picks = []
        tables: dict[Kind, BoxTable] = {"detection": self.detections.take(self.shown)}
        if self.shows_truth:
            tables["truth"] = self.truth
        for kind, table in tables.items():
            corner, size = table.box[:, :2], table.box[:, 2:]
            rows = np.argsort(corner[:, 0] if at is None else size.prod(axis=1), kind="stable")
            if at is not None:
                inside = (corner - reach <= at) & (at <= corner + size + reach)
                rows = rows[np.all(inside[rows], axis=1)]
            picks += [Pick(kind, id) for id in table.id[rows].tolist()]
        return picks

    def name(self, pick: Pick, row: int) -> str:
        if pick.kind == "detection":
            return type_name(self.types[row])
        track = self.truth.track[row]
        if self.truth.region[row]:
            return "Region"
        return "Person" if track == NO_TRACK else f"Person {track}"

    def outcome(self, pick: Pick, row: int) -> str:
        """The box's outcome as text, such as "missed". Empty where the frame is not scored."""
        if pick.kind == "detection":
            outcome = MatchOutcome(self.matches.outcome[row]) if self.matches else None
            return "" if outcome is None else outcome.name.lower().replace("_", " ")
        states = {"ignored": self.ignored, "missed": self.missed, "found": self.found}
        return next((word for word, flags in states.items() if flags[row]), "")


def _none(table: BoxTable) -> Flags:
    return np.zeros(len(table), bool)
