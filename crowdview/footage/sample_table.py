"""Listing the packets of an MP4 or MOV file from its header, however long the file is."""

import struct
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.footage.packets import PacketTable
from crowdview.footage.source import Source

_CHECKED_PACKETS = 32
_Span = tuple[int, int]


def read_sample_table(source: Source) -> PacketTable | None:
    """None if the header does not tell everything, as in a fragmented or edited file.

    The source must be freshly opened, and is used up.
    """
    entries = source.stream.index_entries
    if source.format != "mov" or not 0 < len(entries) == source.stream.frames:
        return None
    rows = [(e.timestamp, e.pos, e.size, e.is_keyframe, e.is_discard) for e in entries]
    decode_stamp, position, size, is_key, is_hidden = np.array(rows, np.int64).T
    with source.path.open("rb") as file:
        delays = _display_delays(file, source.stream.index, len(rows))
        count = _written_samples(file, position, size)
    first = np.array([packet.pts or 0 for packet in islice(source.packets(), _CHECKED_PACKETS)])
    if delays is None or not size.all() or not 0 < len(first) <= count:
        return None
    stamp = decode_stamp + delays
    stamp += first[0] - stamp[0]
    if not np.array_equal(stamp[: len(first)], first):
        return None
    return PacketTable(
        stamp[:count],
        position[:count],
        size[:count],
        is_key[:count].astype(bool),
        is_hidden[:count].astype(bool),
        is_damaged=np.zeros(count, bool),
        is_cut_off=count < len(rows),
    )


def _written_samples(file: BinaryIO, position: Ints, size: Ints) -> int:
    """A copy that stops part way leaves a short file, or one that ends in zeros."""
    end = file.seek(0, 2)

    def is_missing(sample: int) -> bool:
        if not 0 <= position[sample] <= end - size[sample]:
            return True
        file.seek(position[sample])
        return not file.read(size[sample]).strip(b"\0")

    count = len(size)
    return bisect_left(range(count), True, key=is_missing) if is_missing(count - 1) else count


def _display_delays(file: BinaryIO, track: int, count: int) -> Ints | None:
    """How long after its decoding time each sample is shown: the one column that PyAV omits."""
    tracks = list(_boxes(file, (0, file.seek(0, 2)), b"moov", b"trak"))
    if track >= len(tracks):
        return None
    for start, end in _boxes(file, tracks[track], b"mdia", b"minf", b"stbl", b"ctts"):
        file.seek(start + 8)
        data = file.read(min(max(end - start - 8, 0), 8 * count))
        repeats, delays = np.frombuffer(data, ">i4", len(data) // 8 * 2).reshape(-1, 2).T
        if (repeats < 0).any() or repeats.sum() != count:
            return None
        return np.repeat(delays, repeats)
    return np.zeros(count, np.int64)


def _boxes(file: BinaryIO, span: _Span, name: bytes, *inner: bytes) -> Iterator[_Span]:
    """The contents of the boxes at a path of names."""
    start, end = span
    while start + 16 <= end:
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16))
        header, size = (16, long_size) if size == 1 else (8, size or end - start)
        if size < header:
            return
        if kind == name:
            content = (start + header, min(start + size, end))
            yield from _boxes(file, content, *inner) if inner else [content]
        start += size
