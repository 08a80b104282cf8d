"""Finding where a video that was cut off stops being right."""

from itertools import islice

import av
import numpy as np

from crowdview.footage.cursor import MAX_REORDER, packets_from
from crowdview.footage.index import FrameIndex
from crowdview.footage.source import Source, serial_of

_MAX_TAIL = 600
"""The most packets that are decoded to check the end of a file."""


def end_if_cut_off(source: Source, index: FrameIndex) -> int | None:
    """The serial of the first packet that cannot be trusted, or None if the file is whole."""
    count = len(index.frame_of)
    is_cut_off = index.packets.is_cut_off or (source.is_streamed and _ends_with_a_gap(index))
    if not is_cut_off and not source.is_streamed:
        return None
    tail = _decode_tail(source, index)
    if tail is None:
        return count - 1 if is_cut_off else None
    serials, last = tail
    is_whole = index.frame_of[-1] == 0 or (last is not None and not last.is_corrupt)
    if is_whole and last is not None and source.codec.name == "hevc":
        is_whole = not _reads_past_the_end(source, index, last)
    if is_whole and not is_cut_off:
        return None
    end = count if is_whole else count - 1
    # B-frames may be missing before the last frame shown, which would then get the wrong number.
    kept = [serial for serial in serials if serial < end]
    return kept[-1] if source.codec.has_b_frames and kept else end


def _ends_with_a_gap(index: FrameIndex) -> bool:
    """Whether frames come at a steady rate, except among the last anchor frame's B-frames."""
    gaps = np.flatnonzero(np.diff(index.times) > 1.5 / index.fps)
    frames_before_anchor = np.count_nonzero(index.frame_of[: np.argmax(index.frame_of)])
    return bool(index.knows_order and len(gaps) and gaps[0] + 1 >= frames_before_anchor)


def _decode_tail(
    source: Source, index: FrameIndex, padding: bytes = b""
) -> tuple[list[int], av.VideoFrame | None] | None:
    """From a late keyframe: the serials in display order, and the last packet's frame.

    None if the end cannot be checked.
    """
    count = len(index.frame_of)
    # In an open GOP, the packets just after a keyframe need the keyframe before it.
    key = int(index.entries[index.entries < count - MAX_REORDER].max(initial=0))
    if count - key > _MAX_TAIL:
        return None
    with Source(source.path) as fresh:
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


def _reads_past_the_end(source: Source, index: FrameIndex, last: av.VideoFrame) -> bool:
    """The H.265 decoder accepts half a packet, but then what follows it changes the picture."""
    if not source.is_streamed:
        return False
    _, padded = _decode_tail(source, index, b"\xa5" * 64) or ([], None)
    return padded is None or not np.array_equal(
        padded.to_ndarray(format="gray"), last.to_ndarray(format="gray")
    )
