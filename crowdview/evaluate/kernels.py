"""The compiled loops of matching. Imported late, since numba is slow to load."""

import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints


@njit(nogil=True, cache=True)
def list_overlaps(
    first: Boxes, second: Boxes, spans: Ints, least: float, rows: Ints, shares: Floats
) -> int:
    """Count the pairs with `least` or more of the first box inside the second, and list what fits.

    `spans[i]` is the range of second boxes on the frame of first box `i`. Each pair's two rows go
    to `rows`, and its IoU and share inside to `shares`.
    """
    count = 0
    for i in range(len(first)):
        x, y, width, height = first[i, 0], first[i, 1], first[i, 2], first[i, 3]
        area = width * height
        for j in range(spans[i, 0], spans[i, 1]):
            across = min(x + width, second[j, 0] + second[j, 2]) - max(x, second[j, 0])
            down = min(y + height, second[j, 1] + second[j, 3]) - max(y, second[j, 1])
            shared = max(across, 0.0) * max(down, 0.0)
            if shared > 0 and area > 0 and shared / area >= least:
                if count < len(rows):
                    rows[count, 0], rows[count, 1] = i, j
                    shares[count, 0] = shared / (area + second[j, 2] * second[j, 3] - shared)
                    shares[count, 1] = shared / area
                count += 1
    return count


@njit(nogil=True, cache=True)
def match_greedily(
    order: Ints,
    starts: Ints,
    candidate: Ints,
    overlap: Floats,
    reach: Ints,
    preferred: Flags,
    shared: Flags,
    if_taken: Ints,
    second_choice: bool,
    later_wins: bool,
    outcomes: Ints,
) -> Ints:
    """Let detections choose in `order`, at each threshold. Returns their rows at the first, or -1.

    Detection `d` chooses among `candidate[starts[d]:starts[d + 1]]`, each of which meets the first
    `reach` thresholds: the preferred first, then by overlap. Only a `shared` box can be taken
    twice. Taking a box sets the detection's outcome at that threshold to the box's `if_taken`.
    """
    choice = np.full(len(starts) - 1, -1, np.int64)
    taken = np.zeros((len(preferred), len(outcomes)), np.bool_)
    for detection in order:
        for level in range(len(outcomes)):
            best, best_overlap, best_preferred, any_in_reach = -1, 0.0, False, False
            for pair in range(starts[detection], starts[detection + 1]):
                if reach[pair] <= level:
                    continue
                any_in_reach = True
                row, value = candidate[pair], overlap[pair]
                if second_choice and taken[row, level]:
                    continue
                if preferred[row] != best_preferred:
                    better = preferred[row]
                else:
                    better = value > best_overlap or (later_wins and value == best_overlap)
                if better:
                    best, best_overlap, best_preferred = row, value, preferred[row]
            if not any_in_reach:
                break
            if best >= 0 and not taken[best, level]:
                taken[best, level] = not shared[best]
                outcomes[level, detection] = if_taken[best]
                if level == 0:
                    choice[detection] = best
    return choice


@njit(nogil=True, cache=True)
def covered_shares(boxes: Boxes, starts: Ints, covers: Ints) -> Floats:
    """The share of box `i` under the union of `covers[starts[i]:starts[i + 1]]`, to about 2%."""
    side = 64
    shares = np.zeros(len(boxes))
    cells = np.empty((side, side), np.uint8)
    for i in range(len(boxes)):
        if starts[i] == starts[i + 1]:
            continue
        cells[:] = 0
        for j in covers[starts[i] : starts[i + 1]]:
            left = (boxes[j, 0] - boxes[i, 0]) / boxes[i, 2]
            top = (boxes[j, 1] - boxes[i, 1]) / boxes[i, 3]
            right, bottom = left + boxes[j, 2] / boxes[i, 2], top + boxes[j, 3] / boxes[i, 3]
            cells[
                round(max(top, 0.0) * side) : round(min(bottom, 1.0) * side),
                round(max(left, 0.0) * side) : round(min(right, 1.0) * side),
            ] = 1
        shares[i] = cells.sum() / cells.size
    return shares
