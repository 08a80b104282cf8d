"""Columns and JSON as bytes. Columns go by name, so a table may gain some later."""

import json
import struct
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Ints
from crowdview.core.table import BoxTable, differs

Named = Mapping[str, NDArray[Any]]

_USUAL_ROW = BoxTable.build(0, [0, 0, 0, 0])


def to_bytes(value: Any) -> bytes:
    """Encode as compact JSON."""
    return json.dumps(value, separators=(",", ":")).encode()


def join(*parts: bytes) -> bytes:
    """Concatenate byte strings, after a header of their lengths. `split` is the inverse."""
    return b"".join([struct.pack(f"<I{len(parts)}Q", len(parts), *map(len, parts)), *parts])


def split(data: bytes) -> list[bytes]:
    (count,) = struct.unpack_from("<I", data)
    edges = accumulate(struct.unpack_from(f"<{count}Q", data, 4), initial=4 + 8 * count)
    return [data[start:stop] for start, stop in pairwise(edges)]


def pack_columns(columns: Named) -> tuple[bytes, bytes]:
    """Serialise columns as the layout of a row, and the rows. Rows of one layout can be joined."""
    layout = to_bytes([(name, c.dtype.str, c.shape[1:]) for name, c in columns.items()])
    rows = np.empty(len(next(iter(columns.values()), ())), _row_type(layout))
    for name, column in columns.items():
        rows[name] = column
    return layout, rows.tobytes()


def unpack_columns(layout: bytes, data: bytes) -> dict[str, NDArray[Any]]:
    kind = _row_type(layout)
    rows = np.frombuffer(data, kind) if data else np.empty(0, kind)
    return {name: rows[name].copy() for name in kind.names or ()}


def pack_table(table: BoxTable) -> bytes:
    """Serialise a table. A column that holds only its default is left out."""
    columns = {
        name: column
        for name, column in table.columns().items()
        if name in ("id", "frame", "box") or differs(column, getattr(_USUAL_ROW, name)).any()
    }
    distinct: list[Any] = []
    if "attributes" in columns:
        # Interpolated boxes share their keyframe's attributes.
        addresses = np.fromiter(map(id, table.attributes), np.uint64, len(table))
        _, firsts, index = np.unique(addresses, return_index=True, return_inverse=True)
        distinct, columns["attributes"] = table.attributes[firsts].tolist(), index.astype(np.int32)
    return join(*pack_columns(columns), to_bytes(distinct))


def unpack_table(data: bytes) -> BoxTable:
    layout, rows, distinct = split(data)
    columns = unpack_columns(layout, rows)
    index = columns.pop("attributes", None)
    table = BoxTable.build(**columns)
    if index is None:
        return table
    return replace(table, attributes=np.array(json.loads(distinct), object)[index])


def frames_to_json(frames: Ints | None) -> list[list[int]] | None:
    """Run-length encode sorted frames as [step, times] pairs, from frame 0."""
    if frames is None:
        return None
    steps = np.diff(frames, prepend=0).astype(np.int64)
    starts = np.flatnonzero(np.diff(steps, prepend=steps[:1] - 1))
    return np.column_stack([steps[starts], np.diff(starts, append=len(steps))]).tolist()


def frames_from_json(stored: list[list[int]] | None) -> Ints | None:
    if stored is None:
        return None
    steps, times = np.array(stored, np.int64).reshape(-1, 2).T
    return np.cumsum(np.repeat(steps, times))


@lru_cache(64)
def _row_type(layout: bytes) -> np.dtype[Any]:
    kind = np.dtype([(name, text, tuple(shape)) for name, text, shape in json.loads(layout)])
    if kind.hasobject:
        raise ValueError("only columns of numbers can be stored")
    return kind
