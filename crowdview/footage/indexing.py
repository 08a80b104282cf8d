"""Indexing a video: which packets are frames, and whether the file is damaged or cut off."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np

from crowdview.core.arrays import Flags
from crowdview.footage.container import VideoContainer, serial_of, unreadable
from crowdview.footage.packets import PacketTable, read_sample_table, scan_packets
from crowdview.footage.seeking import MAX_REORDER, FrameIndex, build_index, packets_from

_MAX_TAIL = 600
"""The most packets that are decoded to check the end of a file."""


@dataclass(frozen=True)
class IndexedVideo:
    index: FrameIndex
    notes: tuple[str, ...]


def index_video(path: Path) -> IndexedVideo:
    """Index a video's frames, with notes on any damage, missing start or missing end."""
    packets = _list_packets(path)
    with VideoContainer(path) as container:
        first = _first_decoded(container)
        if not first:
            raise unreadable(path)
        shown = ~packets.is_hidden & ~_second_fields(packets, first)
        lost = shown & _orphans(packets, first)
        shown &= ~lost
        if not shown.any():
            raise unreadable(path)
        index = build_index(container, packets, shown)
        end = end_if_cut_off(container, index)
        if end is not None and shown[:end].any():
            shown[end:] = False
            index = build_index(container, packets, shown)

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
    return IndexedVideo(index, tuple(notes))


def _list_packets(path: Path) -> PacketTable:
    with VideoContainer(path) as container:
        if container.format != "mov":
            return scan_packets(container)
        table = read_sample_table(container)
    if table:
        return table
    with VideoContainer(path) as container:
        return scan_packets(container)


def _first_decoded(container: VideoContainer) -> list[tuple[int, bool]]:
    """The serial of each of the first frames, and whether it is interlaced."""
    frames: list[tuple[int, bool]] = []
    for frame in islice(container.decode(container.packets()), 2 * MAX_REORDER):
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


def end_if_cut_off(container: VideoContainer, index: FrameIndex) -> int | None:
    """The serial of the first packet that cannot be trusted, or None if the file is whole."""
    count = len(index.frame_of)
    is_cut_off = index.packets.is_cut_off or (container.is_streamed and _ends_with_a_gap(index))
    if not is_cut_off and not container.is_streamed:
        return None
    tail = _decode_tail(container, index)
    if tail is None:
        return count - 1 if is_cut_off else None
    serials, last = tail
    is_whole = index.frame_of[-1] == 0 or (last is not None and not last.is_corrupt)
    if is_whole and last is not None and container.codec.name == "hevc":
        is_whole = not _reads_past_the_end(container, index, last)
    if is_whole and not is_cut_off:
        return None
    end = count if is_whole else count - 1
    # B-frames may be missing before the last frame shown, which would then get the wrong number.
    kept = [serial for serial in serials if serial < end]
    return kept[-1] if container.codec.has_b_frames and kept else end


def _ends_with_a_gap(index: FrameIndex) -> bool:
    """Whether frames come at a steady rate, except among the last anchor frame's B-frames."""
    gaps = np.flatnonzero(np.diff(index.times) > 1.5 / index.fps)
    frames_before_anchor = np.count_nonzero(index.frame_of[: np.argmax(index.frame_of)])
    return bool(index.knows_order and len(gaps) and gaps[0] + 1 >= frames_before_anchor)


def _decode_tail(
    container: VideoContainer, index: FrameIndex, padding: bytes = b""
) -> tuple[list[int], av.VideoFrame | None] | None:
    """From a late keyframe: the serials in display order, and the last packet's frame.

    None if the end cannot be checked.
    """
    count = len(index.frame_of)
    # In an open GOP, the packets just after a keyframe need the keyframe before it.
    key = int(index.entries[index.entries < count - MAX_REORDER].max(initial=0))
    if count - key > _MAX_TAIL:
        return None
    with VideoContainer(container.path) as fresh:
        found = packets_from(fresh, index, key) if key else fresh.packets()
        packets = list(islice(found or (), count - key))
        if len(packets) != count - key:
            return None
        packets[-1] = av.Packet(bytes(packets[-1]) + padding)
        serials, last = [], None
        for frame in fresh.decode(iter(packets), key):
            serials.append(serial_of(frame))
            last = frame if serials[-1] == count - 1 else last
    # With gradual refresh in place of keyframes, nothing may come out this near the end.
    return (serials, last) if serials else None


def _reads_past_the_end(container: VideoContainer, index: FrameIndex, last: av.VideoFrame) -> bool:
    """The H.265 decoder accepts half a packet, but then what follows it changes the picture."""
    if not container.is_streamed:
        return False
    _, padded = _decode_tail(container, index, b"\xa5" * 64) or ([], None)
    return padded is None or not np.array_equal(
        padded.to_ndarray(format="gray"), last.to_ndarray(format="gray")
    )
