"""Finding out which of a video's packets are frames, and whether the file is whole."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.footage.cursor import MAX_REORDER, frames_from
from crowdview.footage.index import FrameIndex, build_index
from crowdview.footage.packets import PacketTable, scan_packets
from crowdview.footage.sample_table import read_sample_table
from crowdview.footage.source import Source, serial_of, unreadable

_MAX_TAIL = 600
"""The most packets that are decoded to check the end of a file."""


@dataclass(frozen=True)
class Survey:
    index: FrameIndex
    notes: tuple[str, ...]


def survey(path: Path) -> Survey:
    packets = _list_packets(path)
    with Source(path) as source:
        shown = ~packets.is_hidden & _decodable_from_start(source, packets)
        if not shown.any():
            raise unreadable(path)
        index = build_index(source, packets, shown)
        end = _end_if_cut_off(source, index)
        if end is not None and shown[:end].any():
            shown[end:] = False
            index = build_index(source, packets, shown)

    notes = []
    if lost := int(np.argmax(shown | packets.is_hidden)):
        notes.append(f"{path} starts with {lost} frames that cannot be decoded. They are left out.")
    if (damaged := index.frame_of[packets.is_damaged & shown]).size:
        notes.append(f"{path} is damaged near frame {damaged[0]}. Frames may be missing there.")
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


def _decodable_from_start(source: Source, packets: PacketTable) -> Flags:
    """A recording that starts in mid-stream has packets that need frames from before it."""
    decodable = np.ones(len(packets.size), bool)
    serials: list[int] = []
    for frame in islice(source.decode(source.packets()), 2 * MAX_REORDER):
        serials.append(serial_of(frame))
        if len(serials) > 1 and max(serials) == len(serials) - 1:
            return decodable
    serials = [serial for serial in serials if serial < len(decodable)]
    if not serials:
        return ~decodable
    start = min(serials)
    decodable[:start] = False
    decodable[start : min((s for s in serials if s > start), default=len(decodable))] = False
    decodable[start] = True
    return decodable


def _end_if_cut_off(source: Source, index: FrameIndex) -> int | None:
    """The serial of the first packet that cannot be trusted, or None if the file is whole."""
    packets = index.packets
    count = len(packets.size)
    if not packets.is_cut_off and not source.is_streamed:
        return None
    entry = len(index.entries) - 1
    if count - (index.entries[entry] if entry >= 0 else 0) > _MAX_TAIL:
        return count - 1 if packets.is_cut_off else None
    with Source(source.path) as fresh:
        decoded = frames_from(fresh, index, entry) or fresh.decode(fresh.packets())
        frames = [(serial_of(frame), frame.is_corrupt) for frame in decoded]
        reorders = fresh.codec.has_b_frames
    is_whole = (count - 1, False) in frames or index.frame_of[-1] == 0
    if is_whole and not packets.is_cut_off:
        return None
    end = count if is_whole else count - 1
    # Frames may be missing before the last one shown, which would then get the wrong number.
    kept = [serial for serial, _ in frames if serial < end]
    return kept[-1] if reorders and kept else end
