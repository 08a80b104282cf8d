"""How a model's score is cut into blocks, and which blocks each part type sums."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.parts import HEAD, PART_ROLES, PartType

HIDDEN_FROM = 0.5
"""A part counts as hidden once this share of it is."""


@dataclass(frozen=True)
class RootBlock:
    """One sub-filter: a rectangle of the root, in cells."""

    name: str
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Layout:
    """Blocks are the root's sub-filters, then the parts. Their sides are the picture's."""

    root_blocks: tuple[RootBlock, ...]
    part_roles: tuple[str, ...]
    part_types: dict[PartType, tuple[str, ...]]
    """The names of the blocks that each detector sums."""

    @cached_property
    def block_names(self) -> tuple[str, ...]:
        return (*(block.name for block in self.root_blocks), *self.part_roles)

    @property
    def parts(self) -> slice:
        """Where the parts are among the blocks."""
        return slice(len(self.root_blocks), None)

    @cached_property
    def membership(self) -> Flags:
        """Shape (detectors, blocks). The row of a detector that the model lacks is all False."""
        return np.array(
            [[name in self.part_types.get(d, ()) for name in self.block_names] for d in PartType]
        )

    @cached_property
    def has_part(self) -> Flags:
        """As `membership`, for the parts alone."""
        return self.membership[:, self.parts]

    def best_types(self, cover: Floats, barred: Collection[PartType] = ()) -> Ints:
        """The type whose parts are most nearly the visible ones, for each row of `cover`.

        `cover`, shape (n, parts), is the hidden share of each part.
        """
        fit = (HIDDEN_FROM - cover) @ self.has_part.T
        fit[:, list(barred)] = -np.inf
        return fit.argmax(axis=1).astype(np.uint8)

    @cached_property
    def sides(self) -> Ints:
        """Shape (2, blocks): the block that each filter plays, as it is and mirrored."""
        mirrored = [self.block_names.index(_other_side(name)) for name in self.block_names]
        return np.array([range(len(mirrored)), mirrored])

    @cached_property
    def part_sides(self) -> Ints:
        """As `sides`, for the parts alone."""
        return self.sides[:, self.parts] - len(self.root_blocks)


def _other_side(name: str) -> str:
    swap = {"left": "right", "right": "left"}
    return " ".join(swap.get(word, word) for word in name.split())


def paper_layout(rows: int, columns: int) -> Layout:
    """Seven sub-filters and six detectors (Figures 1 and 2) for a root of any size."""
    waist, legs = round(0.4 * rows), round(0.6 * rows)
    edge = max(1, round(0.2 * columns))
    bands = {"top": (0, waist), "waist": (waist, legs - waist)}
    strips = {
        "left": (0, edge),
        "middle": (edge, columns - 2 * edge),
        "right": (columns - edge, edge),
    }
    blocks = [
        RootBlock(f"{strip} {band}", x, y, width, height)
        for band, (y, height) in bands.items()
        for strip, (x, width) in strips.items()
    ]
    blocks.append(RootBlock("legs", 0, legs, columns, rows - legs))

    top = (*(f"{strip} top" for strip in strips), HEAD, "left shoulder", "right shoulder")
    middle = (*(f"{strip} waist" for strip in strips), "left hip", "right hip")
    bottom = ("legs", "thigh", "left foot", "right foot")
    upper = top + middle
    part_types = {
        PartType.FULL_BODY: upper + bottom,
        PartType.UPPER_BODY: upper,
        PartType.LOWER_BODY: middle + bottom,
        PartType.HEAD_SHOULDER: top,
        PartType.LEFT_UPPER_BODY: tuple(name for name in upper if "right" not in name),
        PartType.RIGHT_UPPER_BODY: tuple(name for name in upper if "left" not in name),
    }
    return Layout(tuple(blocks), PART_ROLES, part_types)


def parts_layout() -> Layout:
    """The paper's parts and part types, with no root."""
    types = paper_layout(rows=5, columns=3).part_types
    return Layout((), PART_ROLES, {t: tuple(n for n in types[t] if n in PART_ROLES) for t in types})


def single_type_layout(rows: int, columns: int, parts: int, part_type: PartType) -> Layout:
    """An uncut root and unnamed parts, as in one component of a mixture."""
    roles = tuple(f"part {number}" for number in range(1, parts + 1))
    return Layout((RootBlock("root", 0, 0, columns, rows),), roles, {part_type: ("root", *roles)})


def order_by_role(anchors: Ints) -> Ints:
    """The order that puts eight parts, given their (x, y) anchors, into `PART_ROLES`."""
    order = np.argsort(anchors[:, 1], kind="stable")
    for left in (1, 3, 6):
        if anchors[order[left], 0] > anchors[order[left + 1], 0]:
            order[[left, left + 1]] = order[[left + 1, left]]
    return order
