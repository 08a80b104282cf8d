"""Listing a video's packets without decoding them: by a scan, or from an MP4's sample table."""

import struct
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.footage.container import VideoContainer

UNKNOWN = -(2**63)

_CHECKED_PACKETS = 32
_Span = tuple[int, int]


@dataclass(frozen=True)
class PacketTable:
    """One row for each packet, in the order of the file."""

    stamp: Ints
    """When to show it, in the stream's time base, or UNKNOWN."""
    position: Ints
    """Its byte offset, or UNKNOWN."""
    size: Ints
    is_key: Flags
    is_hidden: Flags
    """Trimmed away by an edit list, though later frames may need it."""
    is_damaged: Flags
    is_cut_off: bool
    """The container shows that more should follow."""


def scan_packets(container: VideoContainer) -> PacketTable:
    """List the packets by reading through a file that was just opened."""
    values = array("q")
    in_decode_order = container.format == "avi"
    for packet in container.packets():
        stamp = packet.dts if in_decode_order else packet.pts
        position = packet.pos
        values.extend((
            UNKNOWN if stamp is None else stamp,
            UNKNOWN if position is None else position,
            packet.size,
            packet.is_keyframe,
            packet.is_discard,
            packet.is_corrupt,
        ))  # fmt: skip
    stamps, positions, sizes, *flags = np.array(values, np.int64).reshape(-1, 6).T
    is_key, is_hidden, is_damaged = (flag.astype(bool) for flag in flags)
    is_cut_off = bool(is_damaged[-1:].any()) or _ends_early(container, positions)
    if container.format == "matroska" and len(sizes) > 2:
        is_damaged[1:] |= _follows_a_hole(stamps, positions, sizes)
    elif container.format == "avi" and not is_cut_off:
        listed = np.array([entry.pos + 8 for entry in container.stream.index_entries if entry.size])
        is_damaged |= np.isin(positions, listed[1:][~np.isin(listed[:-1], positions)])
    return PacketTable(stamps, positions, sizes, is_key, is_hidden, is_damaged, is_cut_off)


def _follows_a_hole(stamps: Ints, positions: Ints, sizes: Ints) -> Flags:
    """Matroska's reader skips damage silently, which leaves a gap in both bytes and time."""
    unread = np.diff(positions) - sizes[:-1]
    # Sound and cluster headers also lie between packets, but in amounts that recur.
    skips_bytes = unread > 2 * np.quantile(unread, 0.98, method="lower") + 256
    in_order = np.sort(stamps)
    steps = np.diff(in_order)
    gap_ends = in_order[1:][steps > 1.5 * np.median(steps)]
    gaps_passed = np.searchsorted(gap_ends, np.maximum.accumulate(stamps), "right")
    return skips_bytes & (np.diff(gaps_passed) > 0)


def _ends_early(container: VideoContainer, positions: Ints) -> bool:
    """Whether the container's own structure shows that the file is too short."""
    size = container.path.stat().st_size
    with container.path.open("rb") as file:
        head = file.read(256)
        file.seek(max(size - 256, 0))
        end = file.read()
    if container.format == "avi":
        stated = int.from_bytes(head[4:8], "little")
        # Past a gigabyte the header's size covers only the first part.
        return stated > size or (size > 10**9 and len(positions) < 0.99 * container.stream.frames)
    if container.format == "matroska":
        start = head.find(b"\x18\x53\x80\x67\x01") + 5  # the segment, with a seven-byte size
        return start > 4 and size < start + 7 + int.from_bytes(head[start : start + 7]) < 2**55
    if container.format == "mpegts":
        return all(end[-length:][:1] != b"G" for length in (188, 204))  # a whole last record
    entries = container.stream.index_entries
    return container.format == "mov" and len(entries) > 0 and entries[-1].pos >= size


def read_sample_table(container: VideoContainer) -> PacketTable | None:
    """List the packets of an MP4 or MOV file from its header, however long the file is.

    Returns None if the header is incomplete, as in a fragmented or edited file. The container must
    be freshly opened, and is used up.
    """
    entries = container.stream.index_entries
    if container.format != "mov" or not 0 < len(entries) == container.stream.frames:
        return None
    rows = [(e.timestamp, e.pos, e.size, e.is_keyframe, e.is_discard) for e in entries]
    decode_stamp, position, size, is_key, is_hidden = np.array(rows, np.int64).T
    with container.path.open("rb") as file:
        delays = _display_delays(file, container.stream.index, len(rows))
        count = _written_samples(file, position, size)
    first = np.array([packet.pts or 0 for packet in islice(container.packets(), _CHECKED_PACKETS)])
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
    """Count the samples present. A partial copy is short, or ends in zeros."""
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
