"""Listing a video's packets without decoding them."""

from array import array
from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.footage.source import Source

UNKNOWN = -(2**63)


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


def scan_packets(source: Source) -> PacketTable:
    """Read through a file that was just opened."""
    values = array("q")
    in_decode_order = source.format == "avi"
    for packet in source.packets():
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
    is_cut_off = bool(is_damaged[-1:].any()) or _ends_early(source, positions)
    if source.format == "matroska" and len(sizes) > 2:
        is_damaged[1:] |= _follows_a_hole(stamps, positions, sizes)
    elif source.format == "avi" and not is_cut_off:
        listed = np.array([entry.pos + 8 for entry in source.stream.index_entries if entry.size])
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


def _ends_early(source: Source, positions: Ints) -> bool:
    """Whether the container's own structure shows that the file is too short."""
    size = source.path.stat().st_size
    with source.path.open("rb") as file:
        head = file.read(256)
        file.seek(max(size - 256, 0))
        end = file.read()
    if source.format == "avi":
        stated = int.from_bytes(head[4:8], "little")
        # Past a gigabyte the header's size covers only the first part.
        return stated > size or (size > 10**9 and len(positions) < 0.99 * source.stream.frames)
    if source.format == "matroska":
        start = head.find(b"\x18\x53\x80\x67\x01") + 5  # the segment, with a seven-byte size
        return start > 4 and size < start + 7 + int.from_bytes(head[start : start + 7]) < 2**55
    if source.format == "mpegts":
        return all(end[-length:][:1] != b"G" for length in (188, 204))  # a whole last record
    entries = source.stream.index_entries
    return source.format == "mov" and len(entries) > 0 and entries[-1].pos >= size
