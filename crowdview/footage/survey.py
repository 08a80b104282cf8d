"""Finding out which of a video's packets are frames, and whether the file is whole."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.footage.cursor import MAX_REORDER
from crowdview.footage.cut_off import end_if_cut_off
from crowdview.footage.index import FrameIndex, build_index
from crowdview.footage.packets import PacketTable, scan_packets
from crowdview.footage.sample_table import read_sample_table
from crowdview.footage.source import Source, serial_of, unreadable


@dataclass(frozen=True)
class Survey:
    index: FrameIndex
    notes: tuple[str, ...]


def survey(path: Path) -> Survey:
    packets = _list_packets(path)
    with Source(path) as source:
        first = _first_decoded(source)
        if not first:
            raise unreadable(path)
        shown = ~packets.is_hidden & ~_second_fields(packets, first)
        lost = shown & _orphans(packets, first)
        shown &= ~lost
        if not shown.any():
            raise unreadable(path)
        index = build_index(source, packets, shown)
        end = end_if_cut_off(source, index)
        if end is not None and shown[:end].any():
            shown[end:] = False
            index = build_index(source, packets, shown)

    notes = []
    if lost.any():
        notes.append(f"{path} starts in mid-stream. {lost.sum()} partial frames are left out.")
    if (damaged := index.frame_of[packets.is_damaged & shown]).size:
        notes.append(
            f"{path} is damaged near frame {damaged[0]}. Frames may be missing there, "
            "so check that labels made on a whole copy line up after it."
        )
    if end is not None:
        notes.append(f"{path} is cut off after frame {index.frame_count}.")
    return Survey(index, tuple(notes))


def _list_packets(path: Path) -> PacketTable:
    with Source(path) as source:
        if source.format != "mov":
            return scan_packets(source)
        table = read_sample_table(source)
    if table:
        return table
    with Source(path) as source:
        return scan_packets(source)


def _first_decoded(source: Source) -> list[tuple[int, bool]]:
    """The serial of each of the first frames, and whether it is interlaced."""
    frames: list[tuple[int, bool]] = []
    for frame in islice(source.decode(source.packets()), 2 * MAX_REORDER):
        frames.append((serial_of(frame), frame.interlaced_frame))
        if len(frames) > 1 and max(frames)[0] == len(frames) - 1:
            break  # Every packet so far is a frame, which is the usual case.
    return frames


def _second_fields(packets: PacketTable, first: list[tuple[int, bool]]) -> Flags:
    """Some interlaced video has a packet for each field, so that two make one frame."""
    serials = np.arange(len(packets.size))
    start = min(first)[0]
    in_fields = len(first) > 2 and all(
        interlaced and (serial - start) % 2 == 0 for serial, interlaced in first
    )
    if not in_fields:
        return np.zeros(len(serials), bool)
    starts_gop = packets.is_key & ~np.r_[False, packets.is_key[:-1]]
    return (serials - np.maximum.accumulate(serials * starts_gop)) % 2 == 1


def _orphans(packets: PacketTable, first: list[tuple[int, bool]]) -> Flags:
    """A recording that starts in mid-stream has packets that need frames from before it."""
    orphans = np.zeros(len(packets.size), bool)
    start, *later = sorted(serial for serial, _ in first)
    if start > 0 and packets.is_key[0]:
        return orphans  # It starts well and is damaged, so its frames keep their numbers.
    orphans[:start] = True
    orphans[start + 1 : later[0] if later else None] = True
    if (np.diff(packets.stamp) < 0).any():  # The stamps tell which are shown before the start.
        orphans[start:] &= packets.stamp[start:] <= packets.stamp[start]
    return orphans
