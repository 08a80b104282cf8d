"""Let each part move to where its response, net of deformation, is best."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Ints
from crowdview.detectors.dpm.model import Component

REACH = 4
"""How many of its own cells a part may move each way."""
_SPAN = 2 * REACH + 1


def movement_costs(component: Component) -> Floats:
    """Shape (2, parts, 2, 9): by side, each step's cost along x and y, less the offset."""
    steps = np.arange(-REACH, REACH + 1)
    costs = component.deformation.reshape(-1, 2, 2) @ np.stack([steps**2, steps])
    costs[:, 1] -= component.offsets[:, None]
    mirrored = np.stack([costs[:, 0, ::-1], costs[:, 1]], axis=1)
    return np.stack([costs, mirrored]).astype(np.float32)


def unpack_moves(moves: Ints) -> Ints:
    """Shape (..., 2): dx and dy in part cells, from the codes that `place_parts` writes."""
    return np.stack([moves % _SPAN, moves // _SPAN], axis=-1).astype(np.int8) - REACH


@njit(nogil=True, cache=True, fastmath=True)
def place_parts(
    responses: Floats,
    anchors: Ints,
    costs: Floats,
    slots: Ints,
    scores: Floats,
    moves: NDArray[np.uint8],
) -> None:
    """Write each part's best score to `scores[side, slot]` and its move to `moves[side, role]`.

    `responses` is (parts, 2, rows, columns), with a margin of `REACH` cells around the windows.
    The cost is separable, so the search goes down the columns and then along the row.
    """
    _, parts, rows, columns = moves.shape
    first_part = scores.shape[1] - parts
    span = 2 * columns + 2 * REACH - 1
    best, best_row = np.empty(span + 1, np.float32), np.empty(span + 1, np.float32)
    for side in range(2):
        for part in range(parts):
            left, top = anchors[side, part]
            x_cost, y_cost = costs[side, part, 0], costs[side, part, 1]
            slot = slots[side, first_part + part]
            for y in range(rows):
                reachable = responses[part, side, 2 * y + top :].ravel()[left:]
                _best_down(reachable, responses.shape[3], y_cost, best[:span], best_row)
                _best_along(
                    best, best_row, x_cost, scores[side, slot, y], moves[side, slot - first_part, y]
                )


@njit(nogil=True, cache=True, fastmath=True)
def _best_down(cells: Floats, stride: int, cost: Floats, best: Floats, best_row: Floats) -> None:
    line_length = np.uintp(stride)
    for x in range(len(best)):
        top, choice = cells[x] - cost[0], np.float32(0)
        for step in range(1, _SPAN):
            value = cells[np.uintp(step) * line_length + np.uintp(x)] - cost[step]
            choice = np.float32(step * _SPAN) if value > top else choice
            top = max(value, top)
        best[x], best_row[x] = top, choice


@njit(nogil=True, cache=True, fastmath=True)
def _best_along(
    best: Floats, best_row: Floats, cost: Floats, scores: Floats, moves: NDArray[np.uint8]
) -> None:
    for x in range(len(scores)):
        top, choice = best[2 * x] - cost[0], best_row[2 * x]
        for step in range(1, _SPAN):
            value, move = best[2 * x + step] - cost[step], best_row[2 * x + step] + np.float32(step)
            choice = move if value > top else choice
            top = max(value, top)
        scores[x], moves[x] = top, np.int32(choice)
