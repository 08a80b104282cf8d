"""The 32 gradient features of each cell (Felzenszwalb et al., 2010).

Everything is planar, (channels, rows, columns), so that the loops vectorise along a row. Inner
loops index row slices from zero: an index that might be negative stops the vectoriser.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from crowdview.core.arrays import Floats

Planes = NDArray[np.uint8]
"""Shape (3, height, width): blue, green, red."""

_DIRECTIONS = 18
_OUTSIDE_CHANNEL = 31
_CLIP = np.float32(0.2)
_SECTOR_EDGES = tuple(np.tan(np.radians([10, 30, 50, 70])).astype(np.float32))


@dataclass(frozen=True)
class Gradients:
    """Per pixel, in its strongest colour. Both cell sizes of one picture share them."""

    magnitude: Floats
    direction: NDArray[np.uint8]


def gradients(planes: Planes) -> Gradients:
    result = Gradients(np.empty(planes.shape[1:], np.float32), np.empty(planes.shape[1:], np.uint8))
    _fill_gradients(planes, result.magnitude, result.direction)
    return result


def histograms(pixels: Gradients, cell: int) -> Floats:
    """Shape (18, rows, columns): magnitude by direction, spread bilinearly over the cells."""
    rows, columns = (int(size / cell + 0.5) for size in pixels.magnitude.shape)
    result = np.empty((_DIRECTIONS, rows, columns), np.float32)
    _fill_histograms(pixels.magnitude, pixels.direction, _corner_weights(cell), result)
    return result


def normalise(histogram: Floats, top: int, left: int, out: Floats) -> None:
    """Fill `out`, (32, rows, columns), with the first cell at (top, left) and the rest outside."""
    _fill_features(histogram, top, left, out)


@cache
def _corner_weights(cell: int) -> Floats:
    """Shape (cell, cell, 4): how a pixel between four cell centres is shared among them."""
    far = (np.arange(cell) + cell // 2 + 0.5) / cell - 0.5
    shares = np.stack([1 - far, far], axis=1)
    return np.einsum("ya,xb->yxab", shares, shares).reshape(cell, cell, 4).astype(np.float32)


@njit(nogil=True, cache=True, fastmath=True)
def _fill_gradients(planes: Planes, magnitude: Floats, direction: NDArray[np.uint8]) -> None:
    height, width = magnitude.shape
    magnitude[0], magnitude[-1], magnitude[:, 0], magnitude[:, -1] = 0, 0, 0, 0
    direction[0], direction[-1], direction[:, 0], direction[:, -1] = 0, 0, 0, 0
    best_dx, best_dy = np.empty(width, np.float32), np.empty(width, np.float32)
    for y in range(1, height - 1):
        best_dx[:], best_dy[:] = 0, 0
        for colour in range(2, -1, -1):
            above, row, below = planes[colour, y - 1], planes[colour, y], planes[colour, y + 1]
            for x in range(width - 2):
                dx = np.float32(row[x + 2]) - np.float32(row[x])
                dy = np.float32(below[x + 1]) - np.float32(above[x + 1])
                old_dx, old_dy = best_dx[x], best_dy[x]
                stronger = dx * dx + dy * dy > old_dx * old_dx + old_dy * old_dy
                best_dx[x] = dx if stronger else old_dx
                best_dy[x] = dy if stronger else old_dy
        magnitudes, directions = magnitude[y, 1:], direction[y, 1:]
        for x in range(width - 2):
            dx, dy = best_dx[x], best_dy[x]
            magnitudes[x] = np.sqrt(dx * dx + dy * dy)
            sector = np.float32(0)
            for edge in _SECTOR_EDGES:
                sector += np.float32(abs(dy) > abs(dx) * edge)
            downward = np.float32(9) - sector if dx < 0 else sector
            upward = np.float32(18) - sector if dx > 0 else np.float32(9) + sector
            snapped = upward if dy < 0 else downward
            directions[x] = np.int32(snapped if snapped < 18 else np.float32(0))


@intrinsic
def _add_four(_: Any, sums: Any, at: Any, weights: Any, start: Any, factor: Any) -> Any:
    """`sums[at:at + 4] += weights[start:start + 4] * factor`, which numba will not vectorise."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        four = ir.VectorType(ir.FloatType(), 4)

        def address(position: int) -> Any:
            array = context.make_array(signature.args[position])(
                context, builder, arguments[position]
            )
            return builder.bitcast(
                builder.gep(array.data, [arguments[position + 1]]), four.as_pointer()
            )

        spread = four(ir.Undefined)
        for lane in range(4):
            spread = builder.insert_element(spread, arguments[4], ir.IntType(32)(lane))
        addition = builder.fmul(builder.load(address(2), align=4), spread)
        total = builder.fadd(builder.load(address(0), align=4), addition)
        builder.store(total, address(0), align=4)

    return types.void(sums, types.intp, weights, types.intp, types.float32), emit


@njit(nogil=True, cache=True, fastmath=True)
def _fill_histograms(
    magnitude: Floats, direction: NDArray[np.uint8], weights: Floats, out: Floats
) -> None:
    """Pixels between the same four cell centres form a tile, which sums what each corner gets."""
    cell = len(weights)
    _, rows, columns = out.shape
    height, width = (
        min(len(magnitude), rows * cell - 1),
        min(magnitude.shape[1], columns * cell - 1),
    )
    lead = cell - cell // 2
    tile_of = (np.arange(width) + lead) // cell * 4
    weight_of = (np.arange(width) + lead) % cell * 4
    stride = 4 * (columns + 1)
    tiles = np.empty((_DIRECTIONS, stride), np.float32)
    for row in range(-1, rows):
        tiles[:] = 0
        first = row * cell + cell // 2
        for y in range(max(first, 0), min(first + cell, height)):
            magnitudes, directions, shares = magnitude[y], direction[y], weights[y - first]
            for x in range(width):
                at = directions[x] * stride + tile_of[x]
                _add_four(tiles, at, shares, weight_of[x], magnitudes[x])
        for turn in range(_DIRECTIONS):
            corners = tiles[turn]
            if row >= 0:
                upper = out[turn, row]
                for x in range(columns):
                    upper[x] += corners[4 * x + 1] + corners[4 * x + 4]
            if row + 1 < rows:
                lower = out[turn, row + 1]
                for x in range(columns):
                    lower[x] = corners[4 * x + 3] + corners[4 * x + 6]


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _block_normalisers(histogram: Floats) -> Floats:
    """One for each 2x2 block of cells, at the block's top left cell."""
    _, rows, columns = histogram.shape
    result = np.zeros((rows, columns), np.float32)
    for y in range(rows):
        energy = result[y]
        for turn in range(_DIRECTIONS // 2):
            one_way, other_way = histogram[turn, y], histogram[turn + _DIRECTIONS // 2, y]
            for x in range(columns):
                energy[x] += (one_way[x] + other_way[x]) * (one_way[x] + other_way[x])
    pairs = np.empty(columns, np.float32)
    for y in range(rows - 1):
        upper, lower = result[y], result[y + 1]
        for x in range(columns):
            pairs[x] = upper[x] + lower[x]
        for x in range(columns - 1):
            upper[x] = np.float32(1) / np.sqrt(pairs[x] + pairs[x + 1] + np.float32(1e-4))
    return result


@njit(nogil=True, cache=True, fastmath=True)
def _fill_features(histogram: Floats, top: int, left: int, out: Floats) -> None:
    _, rows, columns = histogram.shape
    normalisers = _block_normalisers(histogram)
    # The outermost ring of cells lacks neighbours, and counts as outside.
    skip = max(0, -left - 1)
    first = min(left + 1 + skip, out.shape[2])
    count = max(0, min(columns - 2 - skip, out.shape[2] - first))
    half, texture_scale = np.float32(0.5), np.float32(0.2357)
    for out_row in range(out.shape[1]):
        y = out_row - top
        inside = count if 0 < y < rows - 1 else 0
        for channel in range(len(out)):
            line, outside = out[channel, out_row], np.float32(channel == _OUTSIDE_CHANNEL)
            line[:first] = outside
            line[first + inside :] = outside
            if channel >= 27:
                line[first : first + inside] = 0
        if not inside:
            continue
        above, below = normalisers[y - 1, skip:], normalisers[y, skip:]
        for turn in range(27):
            cells, line = histogram[turn % _DIRECTIONS, y, skip:], out[turn, out_row, first:]
            opposite = histogram[turn - 9 if turn >= _DIRECTIONS else turn, y, skip:]
            both = np.float32(turn >= _DIRECTIONS)
            for x in range(count):
                value = cells[x + 1] + both * opposite[x + 1]
                line[x] = half * (
                    min(value * below[x + 1], _CLIP)
                    + min(value * above[x + 1], _CLIP)
                    + min(value * below[x], _CLIP)
                    + min(value * above[x], _CLIP)
                )
        for block, normaliser in enumerate((below[1:], above[1:], below[0:], above[0:])):
            line = out[27 + block, out_row, first:]
            for turn in range(0, _DIRECTIONS, 3):
                a, b, c = (
                    histogram[turn, y, skip:],
                    histogram[turn + 1, y, skip:],
                    histogram[turn + 2, y, skip:],
                )
                for x in range(count):
                    line[x] += texture_scale * (
                        min(a[x + 1] * normaliser[x], _CLIP)
                        + min(b[x + 1] * normaliser[x], _CLIP)
                        + min(c[x + 1] * normaliser[x], _CLIP)
                    )
