"""Windows as the SVM sees them, and a component's weights in the same order."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Ints
from crowdview.core.columns import Columns
from crowdview.detectors.dpm.deformation import REACH, unpack_moves
from crowdview.detectors.dpm.model import MIRRORED_CHANNELS, Component
from crowdview.detectors.dpm.pyramid import Level
from crowdview.detectors.dpm.responses import Responses

FEATURE_STEPS = 255
"""Features lie between 0 and 1, and are kept as bytes: the solver is limited by memory traffic."""


@dataclass(frozen=True, eq=False)
class Examples(Columns):
    """A mirrored window is turned round, so that one set of filters fits every example."""

    features: NDArray[np.uint8]
    """Shape (n, weights), one block after another."""
    moves: Ints
    """Shape (n, parts, 2), in part cells."""
    counts: Floats
    """Shape (n, 6): how much this example counts for each detector."""


class Vectors:
    """Converts between a component's filters, or the features under them, and flat vectors."""

    def __init__(self, component: Component) -> None:
        self._component = component
        cells = np.arange(component.root.size).reshape(component.root.shape)
        blocks = [
            cells[b.y : b.y + b.height, b.x : b.x + b.width].ravel()
            for b in component.layout.root_blocks
        ]
        self._root_order = np.concatenate(blocks)
        sizes = [*map(len, blocks), *(part.size for part in component.parts)]
        self.block_starts: Ints = np.cumsum([0, *sizes])

    def flatten(self, root: Floats, parts: Floats) -> Floats:
        return np.concatenate([root.ravel()[self._root_order], parts.ravel()])

    def with_weights(self, weights: Floats) -> Component:
        old = self._component
        root = np.empty(old.root.shape)
        root.ravel()[self._root_order] = weights[: root.size]
        return replace(old, root=root, parts=weights[root.size :].reshape(old.parts.shape))

    def examples(self, levels: list[Level], windows: Responses, counts: Floats) -> Examples:
        """`counts` names detectors by their side in the picture."""
        component, by_cell = self._component, {level.region.cell: level for level in levels}
        rows, columns, _ = component.root.shape
        _, part_rows, part_columns, _ = component.parts.shape
        features = np.empty((len(windows), self.block_starts[-1]), np.uint8)
        sides = windows["side"]
        moves = np.take_along_axis(windows["moves"], component.layout.part_sides[sides], axis=1)
        moves = unpack_moves(moves)
        for index, window in enumerate(windows):
            level = by_cell[window["cell"]]
            x, y = corner = window["corner"] - np.array([level.region.left, level.region.top])
            places = 2 * corner + REACH + component.side_anchors[window["side"]] + moves[index]
            root = level.root[:, y : y + rows, x : x + columns].transpose(1, 2, 0)
            parts = np.stack(
                [level.parts[:, y : y + part_rows, x : x + part_columns] for x, y in places]
            ).transpose(0, 2, 3, 1)
            if window["side"]:
                root, parts = root[:, ::-1, MIRRORED_CHANNELS], parts[:, :, ::-1, MIRRORED_CHANNELS]
            features[index] = self.flatten(root, parts) * FEATURE_STEPS + 0.5
        moves[sides == 1, :, 0] *= -1
        turned = counts[:, [0, 1, 2, 3, 5, 4]]  # Left and right upper body change places.
        return Examples(features, moves, np.where(sides[:, None] == 1, turned, counts))
