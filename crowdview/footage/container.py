"""An open video file: its packets, and the frames that they decode to."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeAlias

import av
from av.stream import Disposition

from crowdview.core.errors import CrowdviewError
from crowdview.footage.base import DEFAULT_FPS, MAX_PIXELS, check_size

_UNTIMED = {"h264", "hevc", "m4v", "mpegvideo", "mjpeg", "mpjpeg", "jpeg_pipe"}
_STREAMED = _UNTIMED | {"mpeg", "mpegts"}
_INDEXED = {"mov", "matroska", "avi", "asf", "dhav", "dv", "flv", "gif", "ivf", "mxf", "nut", "ogg"}

# Playlists and scripts are not on the list, so a file cannot name another file or an address.
_OPEN_OPTIONS = {
    "format_whitelist": ",".join(sorted(_STREAMED | _INDEXED | {"yuv4mpegpipe"})),
    "protocol_whitelist": "file",
}
_DECODE_OPTIONS = {"max_pixels": str(MAX_PIXELS)}
# Recorders write tags in any encoding. PyAV 18, the last for Python 3.11, must be told to bear it.
_TAG_OPTIONS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__[:3] == "18." else {}
_MAX_THREADS = 4

Packet: TypeAlias = "av.Packet[Any]"


class DamageError(Exception):
    """Fast decoding met damage, which only plain decoding on one thread handles repeatably."""


class VideoContainer:
    """A video file's demuxer and decoder.

    Packets are known by their *serial*: their place in the file's video stream, from 0.
    """

    def __init__(self, path: Path, *, threaded: bool = False) -> None:
        self.path = path
        self._threaded = threaded
        try:
            self.container = av.open(
                f"file:{path.absolute()}",
                options=_DECODE_OPTIONS,
                container_options=_OPEN_OPTIONS,
                **_TAG_OPTIONS,
            )
        except (av.FFmpegError, OSError) as error:
            if isinstance(error, PermissionError | FileNotFoundError):
                raise CrowdviewError(f"Cannot read {path}: {error.strerror}.") from error
            raise unreadable(path) from error
        try:
            self.stream = self._main_stream()
        except CrowdviewError:
            self.close()
            raise
        self.codec = self.stream.codec_context
        self.codec.options = dict(_DECODE_OPTIONS)
        self.codec.thread_type = "AUTO"
        self.codec.thread_count = min(os.cpu_count() or 1, _MAX_THREADS) if threaded else 1
        self.format = self.container.format.name.split(",")[0]
        self.has_timestamps = self.format not in _UNTIMED
        self.is_streamed = self.format in _STREAMED
        """It states no length, and can be entered at any byte."""

    @property
    def stated_fps(self) -> float:
        of_codec = self.codec.framerate if self.is_streamed else None
        of_container = self.stream.guessed_rate if self.has_timestamps else None
        return float(of_codec or of_container or DEFAULT_FPS)

    def packets(self) -> Iterator[Packet]:
        """Yield packets from the present position, as far as the file can be read."""
        try:
            yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except av.FFmpegError:
            return

    def seek(self, target: int, position: int, size: int) -> Iterator[Packet] | None:
        """The packets from the one with this byte position and size, unless the seek misses it.

        `target` is an earlier byte position in a streamed format, and else a timestamp.
        """
        try:
            self.container.seek(
                target, stream=self.stream, unsupported_byte_offset=self.is_streamed
            )
        except av.FFmpegError:
            return None
        packets = self.packets()
        for packet in packets:
            if packet.pos is not None and packet.pos >= position:
                found = (packet.pos, packet.size) == (position, size)
                return chain([packet], packets) if found else None
        return None

    def decode(self, packets: Iterator[Packet], serial: int = 0) -> Iterator[av.VideoFrame]:
        """Yield frames in display order. Each has its packet's serial as `pts`."""
        for number, packet in enumerate(packets, serial):
            packet.pts, packet.dts = number, None
            yield from self._decode(packet)
        yield from self._decode(None)

    def close(self) -> None:
        self.container.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _decode(self, packet: "Packet | None") -> list[av.VideoFrame]:
        try:
            frames = self.codec.decode(packet)
        except av.FFmpegError as error:
            if self._threaded:
                raise DamageError from error
            return []
        if self._threaded and any(frame.is_corrupt for frame in frames):
            raise DamageError
        return [frame for frame in frames if frame.pts is not None]

    def _main_stream(self) -> av.VideoStream:
        streams = [
            stream
            for stream in self.container.streams.video
            if stream.codec_context and not stream.disposition & Disposition.attached_pic
        ]
        if not streams:
            raise CrowdviewError(
                f"{self.path} holds no video that can be decoded. Export it as H.264 in MP4."
            )
        largest = max(streams, key=lambda s: s.codec_context.width * s.codec_context.height)
        check_size(self.path, largest.codec_context.width, largest.codec_context.height)
        return largest


def serial_of(frame: av.VideoFrame) -> int:
    """The serial of the packet that a frame was decoded from."""
    assert frame.pts is not None
    return frame.pts


def unreadable(path: Path) -> CrowdviewError:
    return CrowdviewError(
        f"Cannot read {path}: it is not a video, or too damaged to open. "
        "Copy it again, or export it as MP4 or MKV."
    )
