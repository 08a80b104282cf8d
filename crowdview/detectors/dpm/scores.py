"""Block and detector scores of every window in one level (Eq. 1 and 2)."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.parts import PartType
from crowdview.detectors.dpm.deformation import REACH, movement_costs, place_parts
from crowdview.detectors.dpm.filtering import BlockBank, FilterBank, correlate, correlate_blocks
from crowdview.detectors.dpm.model import Component
from crowdview.detectors.dpm.pyramid import Level


@dataclass(frozen=True, eq=False)
class LevelScores:
    """Maps are indexed by side (as trained, or mirrored) and by the window's top left cell."""

    component: Component
    cell: float
    origin: tuple[int, int]
    """The first window's x and y, in cells from the picture's corner."""
    blocks: Floats
    """Shape (2, blocks, rows, columns)."""
    moves: NDArray[np.uint8]
    """Shape (2, parts, rows, columns)."""
    part_types: Floats
    """Shape (2, 6, rows, columns). NaN for detectors that were not scored."""

    def corners(self, row: Ints, column: Ints) -> Ints:
        """The windows' top left corners, as x and y in cells from the picture's."""
        return np.array([column + self.origin[0], row + self.origin[1]]).T

    def windows_near(self, person: Boxes, reach: int) -> tuple[Ints, ...]:
        """Side, row and column of the windows whose person is centred within `reach` cells."""
        usual = self.component.person_boxes[0]
        offset = (person[:2] + person[2:] / 2) / self.cell - (usual[:2] + usual[2:] / 2)
        x, y = np.round(offset).astype(int) - self.origin
        _, _, rows, columns = self.part_types.shape
        near = np.mgrid[
            :2,
            np.clip(y - reach, 0, rows) : np.clip(y + reach + 1, 0, rows),
            np.clip(x - reach, 0, columns) : np.clip(x + reach + 1, 0, columns),
        ]
        return tuple(near.reshape(3, -1))

    def boxes(self, side: Ints, row: Ints, column: Ints) -> Boxes:
        """The whole person's box in each of the windows."""
        boxes = self.component.person_boxes[side]
        boxes[..., :2] += self.corners(row, column)
        return boxes * self.cell


class Scorer:
    """One component, made ready to score levels. Threads may share it."""

    def __init__(self, component: Component, type_bias: Floats | None) -> None:
        self._component = component
        root_banks = [
            FilterBank.fold(
                component.root[None, b.y : b.y + b.height, b.x : b.x + b.width],
                component.root.shape[1],
                b.x,
                b.y,
            )
            for b in component.layout.root_blocks
        ]
        self._root_bank = BlockBank.join(root_banks)
        self._part_rows = np.ascontiguousarray(component.anchors[:, 1], np.int64)
        self._part_bank = FilterBank.fold(component.parts, component.parts.shape[2])
        self._costs = movement_costs(component)
        bias = component.type_bias if type_bias is None else np.tile(type_bias, (2, 1))
        self._bias = bias.astype(np.float32)
        self._membership = component.layout.membership & np.isfinite(bias[0])[:, None]

    def score(self, level: Level) -> LevelScores:
        component, sides = self._component, self._component.layout.sides
        rows, columns = (
            max(0, size - window + 1)
            for size, window in zip(level.root.shape[1:], component.root.shape, strict=False)
        )
        blocks = np.empty((*sides.shape, rows, columns), np.float32)
        moves = np.empty((2, len(component.parts), rows, columns), np.uint8)
        part_types = np.empty((2, len(PartType), rows, columns), np.float32)
        if rows and columns:
            correlate_blocks(level.root, self._root_bank, sides, blocks)
            reached = 2 * rows + 2 * REACH - 1
            responses = correlate(level.parts, self._part_bank, reached, self._part_rows)
            place_parts(responses, component.side_anchors, self._costs, sides, blocks, moves)
            _sum_blocks(blocks, self._membership, self._bias, part_types)
        cell, left, top, _, _ = level.region
        return LevelScores(component, cell, (left, top), blocks, moves, part_types)


@njit(nogil=True, cache=True)
def _sum_blocks(blocks: Floats, membership: Flags, bias: Floats, out: Floats) -> None:
    for side in range(2):
        for part_type in range(len(membership)):
            total = out[side, part_type].ravel()
            total[:] = bias[side, part_type]
            for block in np.flatnonzero(membership[part_type]):
                scores = blocks[side, block].ravel()
                for window in range(len(total)):
                    total[window] += scores[window]
