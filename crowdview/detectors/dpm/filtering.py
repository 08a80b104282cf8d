"""Correlate features with filters and with their mirror images, for the price of one.

Where a filter weighs feature `p` by `a` and its mirrored place `q` by `b`, the mirror image weighs
them the other way round. With `even = (a + b)(p + q) / 2` and `odd = (a - b)(p - q) / 2`, the two
responses are `even + odd` and `even - odd`: two multiplications instead of four.

A map is treated as one long row, so the inner loop never meets an edge. Responses whose window
wraps from one row to the next are meaningless, and are never read.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, njit, types
from numba.core import cgutils
from numba.extending import intrinsic

from crowdview.core.arrays import Floats, Ints
from crowdview.detectors.dpm.model import CHANNELS, MIRRORED_CHANNELS

_CPU = (
    binding.get_host_cpu_features().flatten()
    if config.CPU_FEATURES is None
    else config.CPU_FEATURES
)
LANES = 16 if "+avx512f" in _CPU else 8 if "+avx" in _CPU else 4
# The sums of a tile must fit in the vector registers: 32 with AVX-512 or NEON, else 16.
_GROUP, _GROUP_VECTORS = 4, 3 if "+avx512f" in _CPU or "+neon" in _CPU else 1
_SINGLE_VECTORS = 4
_OVERRUN = LANES * max(_GROUP_VECTORS, _SINGLE_VECTORS)


@dataclass(frozen=True, eq=False)
class FilterBank:
    """Filters of one shape, folded about the middle of their window."""

    places: Ints
    """Shape (taps, 2, 3): the channel, row and column of each tap and of its mirrored place."""
    weights: Floats
    """Shape (groups, taps, filters in a group, 2): the even and odd weights."""

    @cached_property
    def last_column(self) -> int:
        return int(self.places[..., 2].max())

    @classmethod
    def fold(cls, filters: Floats, window_columns: int, x: int = 0, y: int = 0) -> "FilterBank":
        """Filters of shape (filters, rows, columns, channels), at (x, y) in their window."""
        count, rows, columns, _ = filters.shape
        group = _GROUP if count > 1 else 1
        whole = np.zeros((-(-count // group) * group, CHANNELS, y + rows, window_columns))
        whole[:count, :, y:, x : x + columns] = filters.transpose(0, 3, 1, 2)
        index = np.arange(whole[0].size).reshape(whole.shape[1:])
        mirrored = index[MIRRORED_CHANNELS, :, ::-1]
        here = np.unique(np.minimum(index, mirrored)[:, y:, x : x + columns])
        there = mirrored.ravel()[here]

        flat = whole.reshape(len(whole), -1)
        a, b = flat[:, here], np.where(here == there, 0, flat[:, there])
        weights = np.stack([a + b, a - b], axis=-1).reshape(-1, group, len(here), 2) / 2
        places = np.stack(np.unravel_index(np.stack([here, there], axis=1), index.shape), axis=-1)
        return cls(places, np.ascontiguousarray(weights.transpose(0, 2, 1, 3), np.float32))


@dataclass(frozen=True, eq=False)
class BlockBank:
    """Single filters of one window, end to end, so that one call applies them all."""

    taps: FilterBank
    edges: Ints
    """Where each filter's taps begin, and where the last one's end."""

    @classmethod
    def join(cls, banks: list[FilterBank]) -> "BlockBank":
        places = np.concatenate([bank.places for bank in banks])
        weights = np.concatenate([bank.weights for bank in banks], axis=1)
        return cls(FilterBank(places, weights), np.cumsum([0, *(len(b.places) for b in banks)]))


def empty_features(rows: int, columns: int) -> Floats:
    """A map of shape (channels, rows, columns), with room after it for the last tile to read."""
    size = CHANNELS * rows * columns
    buffer = np.empty(size + _OVERRUN, np.float32)
    buffer[size:] = 0
    return buffer[:size].reshape(CHANNELS, rows, columns)


def correlate(features: Floats, bank: FilterBank, rows: int, first_rows: Ints) -> Floats:
    """Shape (filters, 2, rows, columns): each filter and its mirror image at each top left cell.

    Each filter is applied on `rows` rows from its entry in `first_rows`, and its other rows are
    meaningless. `features` comes from `empty_features`, and has the cells under those windows.
    """
    return _correlate(features, bank.places, bank.weights, rows, first_rows, bank.last_column)


def correlate_blocks(features: Floats, bank: BlockBank, slots: Ints, out: Floats) -> None:
    """Write each filter's response, and its mirror image's, to `out[side, slots[side, filter]]`."""
    _correlate_blocks(features, bank.taps.places, bank.taps.weights[0], bank.edges, slots, out)


def _tile(filters: int, vectors: int) -> Any:
    """The inner loop as portable LLVM vector code, since numba cannot keep sums in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        features, offsets, weights, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        )
        start, vector = arguments[4], ir.VectorType(ir.FloatType(), LANES)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{LANES}f32"
        )

        def at(pointer: Any, *steps: Any) -> Any:
            for step in steps:
                pointer = builder.gep(
                    pointer, [start.type(step) if isinstance(step, int) else step]
                )
            return pointer

        def vector_at(pointer: Any, step: Any, number: int) -> Any:
            return builder.bitcast(at(pointer, start, step, number * LANES), vector.as_pointer())

        def broadcast(pointer: Any) -> Any:
            lane = ir.IntType(32)
            one = builder.insert_element(vector(ir.Undefined), builder.load(pointer), lane(0))
            return builder.shuffle_vector(one, one, ir.VectorType(lane, LANES)(None))

        sums = [
            [cgutils.alloca_once_value(builder, vector(None)) for _ in range(vectors)]
            for _ in range(2 * filters)
        ]
        with cgutils.for_range(builder, builder.extract_value(offsets.shape, 0)) as tap:
            pair = at(offsets.data, builder.mul(tap.index, start.type(2)))
            tap_weights = at(weights.data, builder.mul(tap.index, start.type(2 * filters)))
            here, there = (
                [
                    builder.load(vector_at(features.data, builder.load(at(pair, side)), v), align=4)
                    for v in range(vectors)
                ]
                for side in range(2)
            )
            for parity, combine in enumerate((builder.fadd, builder.fsub)):
                folded = [combine(p, q) for p, q in zip(here, there, strict=True)]
                for row in range(parity, 2 * filters, 2):
                    weight = broadcast(at(tap_weights, row))
                    for total, value in zip(sums[row], folded, strict=True):
                        added = builder.call(multiply_add, [weight, value, builder.load(total)])
                        builder.store(added, total)

        for row in range(2 * filters):
            line = builder.mul(builder.extract_value(out.shape, 1), start.type(row))
            combine = builder.fsub if row % 2 else builder.fadd
            for v, (even, odd) in enumerate(zip(sums[row & ~1], sums[row | 1], strict=True)):
                response = combine(builder.load(even), builder.load(odd))
                builder.store(response, vector_at(out.data, line, v), align=4)

    @intrinsic
    def tile(_: Any, features: Any, offsets: Any, weights: Any, out: Any, start: Any) -> Any:
        return types.void(features, offsets, weights, out, types.intp), emit

    return tile


_group_tile = _tile(_GROUP, _GROUP_VECTORS)
_single_tile = _tile(1, _SINGLE_VECTORS)


@njit(nogil=True, cache=True)
def _offsets(features: Floats, places: Ints) -> Ints:
    _, rows, columns = features.shape
    offsets = np.empty(places.shape[:2], np.int64)
    for tap in range(len(places)):
        for side in range(2):
            channel, y, x = places[tap, side, 0], places[tap, side, 1], places[tap, side, 2]
            offsets[tap, side] = (channel * rows + y) * columns + x
    return offsets


@njit(nogil=True, cache=True)
def _correlate(
    features: Floats, places: Ints, weights: Floats, rows: int, first_rows: Ints, last_column: int
) -> Floats:
    offsets, columns = _offsets(features, places), features.shape[2]
    groups, _, size, _ = weights.shape
    room = first_rows.max() + rows + -(-_OVERRUN // columns)
    out = np.empty((groups, 2 * size, room * columns), np.float32)
    firsts, stops = np.empty(groups, np.int64), np.empty(groups, np.int64)
    for group in range(groups):
        own = first_rows[group * size : (group + 1) * size]
        firsts[group], stops[group] = (
            own.min() * columns,
            (own.max() + rows) * columns - last_column,
        )
    step = LANES * (_SINGLE_VECTORS if size == 1 else _GROUP_VECTORS)
    # Groups take turns at each place, while its features are in the processor's cache.
    for start in range(firsts.min(), stops.max(), step):
        for group in range(groups):
            if firsts[group] - step < start < stops[group]:
                if size == 1:
                    _single_tile(features, offsets, weights[group], out[group], start)
                else:
                    _group_tile(features, offsets, weights[group], out[group], start)
    return out.reshape(groups * size, 2, room, columns)


@njit(nogil=True, cache=True)
def _correlate_blocks(
    features: Floats, places: Ints, weights: Floats, edges: Ints, slots: Ints, out: Floats
) -> None:
    offsets, stride = _offsets(features, places), features.shape[2]
    _, _, rows, columns = out.shape
    length = (rows - 1) * stride + columns
    responses = np.empty((2, length + _OVERRUN), np.float32)
    for block in range(len(edges) - 1):
        own_offsets = offsets[edges[block] : edges[block + 1]]
        own_weights = weights[edges[block] : edges[block + 1]]
        for start in range(0, length, LANES * _SINGLE_VECTORS):
            _single_tile(features, own_offsets, own_weights, responses, start)
        for side in range(2):
            for y in range(rows):
                source, target = responses[side, y * stride :], out[side, slots[side, block], y]
                for x in range(columns):
                    target[x] = source[x]
