"""Find the set of people that best explains a frame.

A set is worth the sum, over its people, of `base` less the `stake` of every point that a nearer
member or the border hides. So each place in the picture is evidence for one person only. A set
of points is a bit mask.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Flags, Floats, Ints

COLUMNS, ROWS = 5, 12
"""The grid of points on a person. It is compiled into the kernels, so they all live here."""
POINTS = COLUMNS * ROWS
ALL_POINTS = (1 << POINTS) - 1
_BODY_WIDTH, _HEAD_WIDTH, _HEAD_HEIGHT = 0.7, 0.35, 0.14
"""What a person hides, as shares of their box."""
_PASSES = 3
ADDED, REMOVED, REPLACES, ADDED_WEAK = range(4)


class Problem(NamedTuple):
    boxes: Boxes
    base: Floats
    stake: Floats
    """Shape (n, points): what is lost when a point is hidden."""
    outside: Ints
    most_overlap: float


class _State(NamedTuple):
    members: Ints
    """The first `size[0]` entries."""
    size: Ints
    is_member: Flags
    hidden: Ints
    """Up to date for members."""
    gains: Floats
    """Of adding each candidate. NaN until it is worked out."""


@njit(nogil=True, cache=True)
def point_means(sums: Floats, boxes: Boxes) -> Floats:
    """Shape (n, points): the mean of a picture around each point, from its integral image."""
    means = np.empty((len(boxes), POINTS), np.float32)
    xs = np.empty(COLUMNS + 1, np.int64)
    for index in range(len(boxes)):
        x, y, width, height = boxes[index]
        for column in range(COLUMNS + 1):
            xs[column] = min(max(round(x + width * column / COLUMNS), 0), sums.shape[1] - 1)
        for row in range(ROWS):
            top = min(max(round(y + height * row / ROWS), 0), len(sums) - 1)
            bottom = min(max(round(y + height * (row + 1) / ROWS), top + 1), len(sums) - 1)
            for column in range(COLUMNS):
                left, right = xs[column], xs[column + 1]
                total = (
                    sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
                )
                area = max(1, (bottom - top) * (right - left))
                means[index, row * COLUMNS + column] = total / area
    return means


@njit(nogil=True, cache=True, inline="always")
def _points_in(box: Boxes, left: float, top: float, right: float, bottom: float) -> int:
    first = int(min(max((left - box[0]) / box[2] * COLUMNS + 0.5, 0), COLUMNS))
    stop = int(min(max((right - box[0]) / box[2] * COLUMNS + 0.5, 0), COLUMNS))
    above = int(min(max((top - box[1]) / box[3] * ROWS + 0.5, 0), ROWS))
    below = int(min(max((bottom - box[1]) / box[3] * ROWS + 0.5, 0), ROWS))
    in_every_row = ((1 << stop) - (1 << first)) * (ALL_POINTS // ((1 << COLUMNS) - 1))
    return in_every_row & ((1 << below * COLUMNS) - (1 << above * COLUMNS))


@njit(nogil=True, cache=True)
def points_outside(boxes: Boxes, width: int, height: int) -> Ints:
    result = np.empty(len(boxes), np.int64)
    for index in range(len(boxes)):
        result[index] = ALL_POINTS & ~_points_in(boxes[index], 0, 0, width, height)
    return result


@njit(nogil=True, cache=True, inline="always")
def points_hidden(boxes: Boxes, by: int, of: int) -> int:
    """The points of one person that another hides. The one with lower feet is in front."""
    x, y, width, height = boxes[by, 0], boxes[by, 1], boxes[by, 2], boxes[by, 3]
    feet, other_feet = y + height, boxes[of, 1] + boxes[of, 3]
    if feet < other_feet or (feet == other_feet and by >= of):
        return 0
    middle, neck = x + width / 2, y + _HEAD_HEIGHT * height
    body, head = _BODY_WIDTH * width / 2, _HEAD_WIDTH * width / 2
    return _points_in(boxes[of], middle - body, neck, middle + body, feet) | _points_in(
        boxes[of], middle - head, y, middle + head, neck
    )


@njit(nogil=True, cache=True, inline="always")
def _overlap(boxes: Boxes, a: int, b: int) -> float:
    right = min(boxes[a, 0] + boxes[a, 2], boxes[b, 0] + boxes[b, 2])
    width = right - max(boxes[a, 0], boxes[b, 0])
    if width <= 0:
        return 0.0
    bottom = min(boxes[a, 1] + boxes[a, 3], boxes[b, 1] + boxes[b, 3])
    height = bottom - max(boxes[a, 1], boxes[b, 1])
    shared = width * max(height, 0.0)
    return shared / (boxes[a, 2] * boxes[a, 3] + boxes[b, 2] * boxes[b, 3] - shared)


@njit(nogil=True, cache=True, fastmath=True, inline="always")
def _lost(stake: Floats, index: int, points: int) -> float:
    total = np.float32(0)
    if points:
        for point in range(POINTS):
            total += stake[index, point] * np.float32((points >> point) & 1)
    return float(total)


@njit(nogil=True, cache=True)
def _touching(boxes: Boxes, rows: Ints, others: Ints) -> Ints:
    """The rows whose boxes touch the rectangle around those of `others`."""
    left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
    for row in others:
        left, right = min(left, boxes[row, 0]), max(right, boxes[row, 0] + boxes[row, 2])
        top, bottom = min(top, boxes[row, 1]), max(bottom, boxes[row, 1] + boxes[row, 3])
    found, count = np.empty_like(rows), 0
    for row in rows:
        x, y, width, height = boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]
        found[count] = row
        count += (x < right) & (x + width > left) & (y < bottom) & (y + height > top)
    return found[:count]


@njit(nogil=True, cache=True, fastmath={"reassoc"})
def _work_out_gains(problem: Problem, state: _State) -> None:
    """What adding each candidate would change the set's worth by."""
    boxes, base, stake, outside, most_overlap = problem
    members, count, is_member, hidden_of, gains = state
    stale = np.flatnonzero(np.isnan(gains) & ~is_member)
    near = _touching(boxes, members[: count[0]], stale)
    for index in stale:
        gain, hidden = base[index], outside[index]
        for member in near:
            overlap = _overlap(boxes, index, member)
            if overlap > most_overlap:
                gain = -np.inf
                break
            if overlap:
                hidden |= points_hidden(boxes, member, index)
                gain -= _lost(
                    stake, member, points_hidden(boxes, index, member) & ~hidden_of[member]
                )
        gains[index] = gain - _lost(stake, index, hidden) if gain > -np.inf else gain


@njit(nogil=True, cache=True)
def _toggle(problem: Problem, state: _State, index: int) -> None:
    """Add or remove a member, and forget the gains that this may change."""
    boxes, (members, count, is_member, hidden, gains) = problem.boxes, state
    if is_member[index]:
        count[0] -= 1
        members[np.argmax(members == index)] = members[count[0]]
    else:
        members[count[0]] = index
        count[0] += 1
    is_member[index] = not is_member[index]
    changed = [index]
    for member in members[: count[0]]:
        if _overlap(boxes, index, member):
            now = problem.outside[member]
            for other in members[: count[0]]:
                now |= points_hidden(boxes, other, member)
            if now != hidden[member]:
                changed.append(member)
            hidden[member] = now
    gains[_touching(boxes, np.arange(len(boxes)), np.array(changed))] = np.nan


@njit(nogil=True, cache=True)
def _add_best(problem: Problem, state: _State, least: float, banned: int) -> tuple[int, float]:
    """Add the candidate with the best gain above `least`. Gives -1 if there is none."""
    _work_out_gains(problem, state)
    best, gain, gains, is_member = -1, least, state.gains, state.is_member
    for index in range(len(gains)):
        if gains[index] > gain and not is_member[index] and index != banned:
            best, gain = index, gains[index]
    if best >= 0:
        _toggle(problem, state, best)
    return best, gain


@njit(nogil=True, cache=True)
def _fill(problem: Problem, state: _State, cost: float, banned: int) -> float:
    """Add candidates, which go to the end of `members`, for as long as one gains over `cost`."""
    improvement = 0.0
    while True:
        added, gain = _add_best(problem, state, cost, banned)
        if added < 0:
            return improvement
        improvement += gain - cost


@njit(nogil=True, cache=True)
def _without(problem: Problem, state: _State, member: int) -> _State:
    trial = _State(
        state.members.copy(),
        state.size.copy(),
        state.is_member.copy(),
        state.hidden.copy(),
        state.gains.copy(),
    )
    _toggle(problem, trial, member)
    _work_out_gains(problem, trial)
    return trial


@njit(nogil=True, cache=True)
def search(
    problem: Problem, forced: Flags, cost: float, least_gain: float
) -> tuple[Ints, Floats, Ints, Floats, Ints]:
    """The best set for a `cost` per person, then weak additions down to `least_gain`.

    The set is built greedily. Then each member in turn is taken out and the gap filled again
    without it, and the exchange is kept if the whole is worth more.

    Gives the members, their gains, their hidden points, the gain left for every candidate, and the
    moves that were kept. Each row of those has a candidate and `ADDED`, `REMOVED`, `REPLACES` or
    `ADDED_WEAK`.
    """
    size = len(problem.boxes)
    nothing = np.zeros(size, np.int64)
    state = _State(
        nothing.copy(), nothing[:1].copy(), np.zeros(size, np.bool_), nothing, np.full(size, np.nan)
    )
    if not size:
        return nothing, state.gains, nothing, state.gains, nothing.reshape(0, 2)
    for index in np.flatnonzero(forced):
        _toggle(problem, state, index)
    _fill(problem, state, cost, -1)
    moves = [(member, ADDED) for member in state.members[: state.size[0]]]

    gains = np.zeros(size)
    for remaining in range(_PASSES, -1, -1):
        exchanged = False
        for member in state.members[: state.size[0]].copy():
            trial = _without(problem, state, member)
            gains[member] = max(trial.gains[member], least_gain)
            free, to_beat = remaining > 0 and not forced[member], trial.gains[member] - cost
            if free and _fill(problem, trial, cost, member) > to_beat + 1e-4:
                moves.append((member, REMOVED))
                for added in trial.members[state.size[0] - 1 : trial.size[0]]:
                    moves.append((added, REPLACES))
                state, exchanged = trial, True
        if not exchanged:
            break

    hidden = state.hidden.copy()
    while True:
        added, gain = _add_best(problem, state, least_gain, -1)
        if added < 0:
            members = np.flatnonzero(state.is_member)
            made = np.array(moves).reshape(-1, 2) if moves else nothing[:0].reshape(0, 2)
            return members, gains[members], hidden[members], state.gains, made
        moves.append((added, ADDED_WEAK))
        gains[added], hidden[added] = gain, state.hidden[added]
