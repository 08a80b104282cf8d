"""The compiled loops of matching. Imported late, since numba is slow to load."""

from heapq import heappop, heappush

import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints


@njit(nogil=True, cache=True)
def bounding_tree(boxes: Boxes) -> Floats:
    """For each row `j`, the corners around the `j & -j` boxes from it on, as in a Fenwick tree."""
    bounds = np.empty((len(boxes), 4))
    for j in range(len(boxes) - 1, -1, -1):
        left, top = boxes[j, 0], boxes[j, 1]
        right, bottom = left + boxes[j, 2], top + boxes[j, 3]
        step = 1
        while step < j & -j and j + step < len(boxes):
            left, top = min(left, bounds[j + step, 0]), min(top, bounds[j + step, 1])
            right, bottom = max(right, bounds[j + step, 2]), max(bottom, bounds[j + step, 3])
            step *= 2
        bounds[j, 0], bounds[j, 1], bounds[j, 2], bounds[j, 3] = left, top, right, bottom
    return bounds


@njit(nogil=True, cache=True)
def list_overlaps(
    first: Boxes,
    second: Boxes,
    bounds: Floats,
    spans: Ints,
    least: float,
    most_pairs: int,
    rows: Ints,
    shares: Floats,
) -> int:
    """Count the pairs with `least` or more of the first box inside the second, and list what fits.

    `spans[i]` is the range of second boxes on the frame of first box `i`. `bounds` is their
    `bounding_tree`, or empty to try them all. Each pair's two rows go to `rows`, and its IoU and
    share inside to `shares`. Counting stops soon after `most_pairs`.
    """
    count = 0
    for i in range(len(first)):
        x, y, width, height = first[i, 0], first[i, 1], first[i, 2], first[i, 3]
        area, right, bottom = width * height, x + width, y + height
        j, stop = spans[i, 0], spans[i, 1]
        while j < stop:
            if len(bounds) and (
                min(right, bounds[j, 2]) <= max(x, bounds[j, 0])
                or min(bottom, bounds[j, 3]) <= max(y, bounds[j, 1])
            ):
                j += max(j & -j, 1)
                continue
            across = min(right, second[j, 0] + second[j, 2]) - max(x, second[j, 0])
            down = min(bottom, second[j, 1] + second[j, 3]) - max(y, second[j, 1])
            shared = max(across, 0.0) * max(down, 0.0)
            if shared > 0 and area > 0 and shared / area >= least:
                if count < len(rows):
                    rows[count, 0], rows[count, 1] = i, j
                    shares[count, 0] = shared / (area + second[j, 2] * second[j, 3] - shared)
                    shares[count, 1] = shared / area
                count += 1
            j += 1
        if count > most_pairs:
            break
    return count


@njit(nogil=True, cache=True)
def assign_sparsely(starts: Ints, column: Ints, gain: Floats, width: int) -> Ints:
    """Give each row at most one column, for the greatest total gain. Returns the columns, or -1.

    Row `r` may take `column[starts[r]:starts[r + 1]]`. This is the Hungarian method by shortest
    augmenting paths. A search touches only the rows that compete, whereas SciPy's sparse solver
    takes time for every column in each.
    """
    height = len(starts) - 1
    choice, owner = np.full(height, -1), np.full(width, -1)
    profit, price = np.zeros(height), np.zeros(width)
    distance, reached_from = np.full(width, np.inf), np.full(width, -1)
    for root in range(height):
        # A path ends at a free column, or at a row that gives up its own.
        shortest, last_row, last_column = np.inf, root, -1
        queue, settled, touched = [(0.0, -1)], [(0.0, root)], [0][:0]
        while queue and queue[0][0] < shortest:
            so_far, through = heappop(queue)
            if through >= 0 and so_far > distance[through]:
                continue
            row = root
            if through >= 0:
                row = owner[through]
                settled.append((so_far, row))
                distance[through] = -np.inf
            if so_far + profit[row] < shortest:
                shortest, last_row, last_column = so_far + profit[row], row, -1
            for pair in range(starts[row], starts[row + 1]):
                to = column[pair]
                length = so_far + profit[row] + price[to] - gain[pair]
                if length < min(distance[to], shortest) and owner[to] >= 0:
                    distance[to], reached_from[to] = length, row
                    touched.append(to)
                    heappush(queue, (length, to))
                elif length < shortest and owner[to] < 0:
                    shortest, last_row, last_column = length, row, to
        for so_far, row in settled:
            profit[row] -= shortest - so_far
            if row != root:
                price[choice[row]] += shortest - so_far
        for to in touched:
            distance[to] = np.inf
        while True:
            given_up, choice[last_row] = choice[last_row], last_column
            if last_column >= 0:
                owner[last_column] = last_row
            if last_row == root:
                break
            last_row, last_column = reached_from[given_up], given_up
    return choice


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
