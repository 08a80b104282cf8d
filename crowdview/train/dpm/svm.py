"""The convex step of the latent SVM: squared hinge loss, summed over the six part types.

Every part type is a sum of the same blocks with a bias of its own. Training them together makes
each group of blocks able to tell a person alone, while the scan stays one pass.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from crowdview.core.arrays import Floats, Ints
from crowdview.core.parallel import ordered_map
from crowdview.core.table import Columns
from crowdview.detectors.dpm.deformation import REACH, unpack_moves
from crowdview.detectors.dpm.model import MIRRORED_CHANNELS, Component
from crowdview.detectors.dpm.pyramid import Level
from crowdview.detectors.dpm.responses import Responses

FEATURE_STEPS = 255
"""Features lie between 0 and 1, and are kept as bytes: the solver is limited by memory traffic."""

_LEAST_QUADRATIC_COST = 0.015
# The solver works in these units, in which all variables matter about equally.
_DEFORMATION_UNIT, _BIAS_UNIT = 0.1, 3.0
_CHUNK = 8192
_ITERATIONS = 120


@dataclass(frozen=True, eq=False)
class Examples(Columns):
    """Windows as feature vectors. Mirrored ones are flipped, so one set of filters fits all."""

    features: NDArray[np.uint8]
    """Shape (n, weights), one block after another."""
    moves: Ints
    """Shape (n, parts, 2), in part cells."""
    counts: Floats
    """Shape (n, 6): how much this example counts for each part type."""


class FilterVectors:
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
        """Extract the features under the windows.

        `counts` has a column for each part type, with left and right as seen in the image.
        """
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


@dataclass(frozen=True, eq=False)
class Solution:
    component: Component
    type_bias: Floats
    """Shape (6,). NaN for part types that were not trained."""


def block_scores(component: Component, examples: Examples) -> Floats:
    """Each block's score for each example, shape (n, blocks)."""
    vectors = FilterVectors(component)
    scores = np.zeros((len(examples), len(component.layout.block_names)))
    scores[:, component.layout.parts] = _deformation_scores(examples.moves, component.deformation)
    scores[:, component.layout.parts] += component.offsets
    weights = vectors.flatten(component.root, component.parts) / FEATURE_STEPS
    _add_block_scores(examples.features, vectors.block_starts, weights.astype(np.float32), scores)
    return scores


def solve(
    start: Solution,
    positives: Examples,
    negatives: Examples,
    loss_weights: Floats,
    anchor: Component | None,
    workers: int | None,
) -> Solution:
    """Minimise the SVM's objective by L-BFGS, from `start`.

    `loss_weights` is C for each part type. Weights are drawn toward `anchor`, or toward zero.
    """
    component, vectors = start.component, FilterVectors(start.component)
    layout, starts = component.layout, vectors.block_starts
    filters, costs = slice(starts[-1]), slice(starts[-1], -len(loss_weights))
    membership = layout.membership.astype(np.float64)
    # Scores are measured from the mean example's, which makes the problem far better conditioned.
    mean = (positives.features[::8].mean(axis=0) + negatives.features[::32].mean(axis=0)) / 2
    mean /= FEATURE_STEPS
    chunks = [
        (examples.take(slice(first, first + _CHUNK)), sign)
        for examples, sign in ((positives, 1.0), (negatives, -1.0))
        for first in range(0, len(examples), _CHUNK)
    ]

    def pack(of: Component) -> Floats:
        return np.r_[vectors.flatten(of.root, of.parts), of.deformation.ravel() / _DEFORMATION_UNIT]

    def mean_scores(weights: Floats) -> Floats:
        return np.add.reduceat(weights * mean, starts[:-1])

    rest = pack(anchor) if anchor else np.zeros(len(pack(component)))

    def objective(values: Floats) -> tuple[float, Floats]:
        weights, deformation = values[filters], values[costs].reshape(-1, 4) * _DEFORMATION_UNIT
        bias = values[costs.stop :] * _BIAS_UNIT - membership @ mean_scores(weights)
        byte_weights = (weights / FEATURE_STEPS).astype(np.float32)

        def chunk_loss(chunk: tuple[Examples, float]) -> tuple[float, Floats]:
            examples, sign = chunk
            scores = np.zeros((len(examples), len(starts) - 1))
            scores[:, layout.parts] = _deformation_scores(examples.moves, deformation)
            _add_block_scores(examples.features, starts, byte_weights, scores)
            totals = np.einsum("nb,db->nd", scores, membership) + bias
            shortfall = np.maximum(1 - sign * totals, 0)
            slopes = -2 * sign * loss_weights * examples.counts * shortfall
            by_block = np.einsum("nd,db->nb", slopes, membership)
            pull = _weighted_sum(examples.features, starts, by_block) / FEATURE_STEPS
            pull = pull - mean * np.repeat(by_block.sum(axis=0), np.diff(starts))
            by_cost = -np.einsum("np,npk->pk", by_block[:, layout.parts], _moved(examples.moves))
            gradient = np.r_[
                pull, by_cost.ravel() * _DEFORMATION_UNIT, slopes.sum(axis=0) * _BIAS_UNIT
            ]
            return float(np.sum(loss_weights * examples.counts * shortfall**2)), gradient

        gradient = np.r_[values[: len(rest)] - rest, np.zeros(len(loss_weights))]
        loss = float(np.sum(gradient**2) / 2)
        for more_loss, more_gradient in ordered_map(chunk_loss, chunks, workers):
            loss, gradient = loss + more_loss, gradient + more_gradient
        return loss, gradient

    first = pack(component)
    first_bias = np.nan_to_num(start.type_bias + membership @ mean_scores(first[filters]))
    first = np.r_[first, first_bias / _BIAS_UNIT]
    lowest = np.full(len(first), -np.inf)
    lowest[costs][::2] = _LEAST_QUADRATIC_COST / _DEFORMATION_UNIT
    options = {"maxiter": _ITERATIONS, "ftol": 1e-5}
    best = minimize(
        objective, first, jac=True, method="L-BFGS-B", bounds=Bounds(lowest), options=options
    ).x

    bias = best[costs.stop :] * _BIAS_UNIT - membership @ mean_scores(best[filters])
    deformation = best[costs].reshape(-1, 4) * _DEFORMATION_UNIT
    trained = replace(
        vectors.with_weights(best[filters]), deformation=deformation, bias=float(bias[0])
    )
    return Solution(trained, np.where(loss_weights > 0, bias, np.nan))


def _moved(moves: Ints) -> Floats:
    """Shape (n, parts, 4): dx², dx, dy², dy."""
    return np.stack([moves * moves, moves], axis=-1).reshape(*moves.shape[:2], 4).astype(np.float64)


def _deformation_scores(moves: Ints, deformation: Floats) -> Floats:
    return -np.einsum("npk,pk->np", _moved(moves), deformation)


@njit(nogil=True, cache=True, fastmath=True)
def _add_block_scores(
    features: NDArray[np.uint8], starts: Ints, weights: Floats, out: Floats
) -> None:
    for row in range(len(features)):
        for block in range(len(starts) - 1):
            values, filters = (
                features[row, starts[block] : starts[block + 1]],
                weights[starts[block] :],
            )
            total = np.float32(0)
            for index in range(len(values)):
                total += np.float32(values[index]) * filters[index]
            out[row, block] += total


@njit(nogil=True, cache=True, fastmath=True)
def _weighted_sum(features: NDArray[np.uint8], starts: Ints, factors: Floats) -> Floats:
    total = np.zeros(features.shape[1], np.float32)
    for row in range(len(features)):
        for block in range(len(starts) - 1):
            factor = np.float32(factors[row, block])
            if factor:
                values, sums = (
                    features[row, starts[block] : starts[block + 1]],
                    total[starts[block] :],
                )
                for index in range(len(values)):
                    sums[index] += factor * np.float32(values[index])
    return total
