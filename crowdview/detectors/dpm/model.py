"""The deformable part model."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.parts import PartType
from crowdview.detectors.layout import Layout

CHANNELS = 32
MIRRORED_CHANNELS = np.r_[9:-1:-1, 17:9:-1, 18, 26:18:-1, 29, 30, 27, 28, 31]
"""The channel that each one becomes when the picture is flipped left to right."""


@dataclass(frozen=True, eq=False)
class Component:
    """A root and its parts. Its mirror image is always scanned too, and is never stored."""

    root: Floats
    """Shape (rows, columns, channels)."""
    parts: Floats
    """Shape (parts, rows, columns, channels), in cells half the size of the root's."""
    anchors: Ints
    """Shape (parts, 2): where each part rests in the window, as x and y in part cells."""
    deformation: Floats
    """Shape (parts, 4): a part moved by (dx, dy) costs a dx² + b dx + c dy² + d dy."""
    offsets: Floats
    """Shape (parts,): a constant in each part's score."""
    bias: float
    layout: Layout
    bias_split: Floats | None = None
    """Shape (blocks,): each filter's share of the bias (Eq. 4). None until it is estimated."""
    person: tuple[float, float, float, float] = (0.0, 0.0, 1.0, 1.0)
    """The whole person's box, as shares of the window."""

    @property
    def person_rows(self) -> float:
        """A person's height in root cells."""
        return self.root.shape[0] * self.person[3]

    @property
    def person_aspect(self) -> float:
        """A person's width over their height."""
        return float(self.person_boxes[0, 2] / self.person_boxes[0, 3])

    @cached_property
    def side_anchors(self) -> Ints:
        """Shape (2, parts, 2): each part's anchor, as it is and mirrored."""
        mirrored = self.anchors.copy()
        mirrored[:, 0] = 2 * self.root.shape[1] - self.parts.shape[2] - self.anchors[:, 0]
        return np.stack([self.anchors, mirrored])

    @cached_property
    def person_boxes(self) -> Boxes:
        """Shape (2, 4): the whole person in the window on each side, in root cells."""
        x, y, width, height = self.person
        shares = np.array([[x, y, width, height], [1 - x - width, y, width, height]])
        return shares * np.tile(self.root.shape[1::-1], 2)

    @cached_property
    def part_rests(self) -> Boxes:
        """Shape (2, parts, 4): where the part in each role rests on each side, in root cells."""
        corners = np.take_along_axis(self.side_anchors, self.layout.part_sides[..., None], axis=1)
        sizes = np.broadcast_to(self.parts.shape[2:0:-1], corners.shape)
        return np.concatenate([corners, sizes], axis=-1) / 2

    @cached_property
    def block_bias(self) -> Floats:
        """Shape (2, blocks): the bias split for each side. NaN until it is estimated."""
        if self.bias_split is None:
            return np.full(self.layout.sides.shape, np.nan)
        return self.bias_split[self.layout.sides]

    @cached_property
    def type_bias(self) -> Floats:
        """Shape (2, detectors): Eq. 5 for each side. NaN where a detector cannot be scored."""
        membership = self.layout.membership
        bias = self.block_bias @ membership.T
        bias[:, membership.all(axis=1)] = self.bias
        bias[:, ~membership.any(axis=1)] = np.nan
        return bias


@dataclass(frozen=True, eq=False)
class DpmModel:
    cell: int
    """The side of a root cell in pixels. Even, since a part cell is half of it."""
    components: tuple[Component, ...]
    """One, or several in a mixture."""

    @property
    def layout(self) -> Layout:
        return self.components[0].layout

    @property
    def part_types(self) -> tuple[PartType, ...]:
        """Those that the model can score."""
        return tuple(
            part_type
            for part_type in PartType
            if any(np.isfinite(c.type_bias[0, part_type]) for c in self.components)
        )

    @cached_property
    def weights_hash(self) -> str:
        digest = hashlib.sha256()
        for c in self.components:
            for values in (c.root, c.parts, c.anchors, c.deformation, c.offsets, c.bias):
                digest.update(np.ascontiguousarray(values, "<f4").tobytes())
        return digest.hexdigest()

    @property
    def digest(self) -> str:
        """Of all that a scan's scores depend on."""
        return f"{self.weights_hash} {[c.type_bias.tolist() for c in self.components]}"
