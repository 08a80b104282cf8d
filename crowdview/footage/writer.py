"""Writing H.264 clips."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Self

from crowdview.core.arrays import Image
from crowdview.core.errors import CrowdviewError

_FORMATS = {
    ".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi", ".ts": "mpegts",
}  # fmt: skip
_BT709 = 1


class VideoWriter:
    """Writes BGR images as an H.264 video. An image of another size is letterboxed."""

    def __init__(self, path: Path | str, width: int, height: int, fps: float) -> None:
        import av

        path, width, height = Path(path), operator.index(width), operator.index(height)
        if path.suffix.lower() not in _FORMATS:
            raise CrowdviewError(
                f"Cannot write a video named {path.name}. End it in {', '.join(_FORMATS)}."
            )
        self._path = path
        self._size = (width, height)
        self._count = 0
        self._is_open = True
        with self._plain_errors():
            self._container = av.open(f"file:{path.absolute()}", "w", _FORMATS[path.suffix.lower()])
            rate = Fraction(float(fps)).limit_denominator(1001)
            options = {"crf": "18", "preset": "veryfast", "g": "50"}
            self._stream = self._container.add_stream("libx264", rate, options)
            codec = self._stream.codec_context
            # Players expect 4:2:0, which holds even sizes only, so an odd side gains a pixel.
            codec.width, codec.height = width + width % 2, height + height % 2
            codec.pix_fmt = "yuv420p"
            codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
            self._container.start_encoding()

    def write(self, image: Image) -> None:
        import av

        frame = av.VideoFrame.from_ndarray(self._fitted(image), "bgr24")
        frame = frame.reformat(
            format="yuv420p",
            dst_colorspace="ITU709",
            dst_color_range="MPEG",
            threads=1,
        )
        frame.pts = self._count
        self._count += 1
        with self._plain_errors():
            self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            with self._plain_errors(), self._container:
                self._container.mux(self._stream.encode(None))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _fitted(self, image: Image) -> Image:
        import cv2
        import numpy as np

        width, height = self._size
        if image.shape[:2] != (height, width):
            scale = min(width / image.shape[1], height / image.shape[0])
            columns, rows = (max(round(side * scale), 1) for side in image.shape[1::-1])
            canvas = np.zeros((height, width, 3), np.uint8)
            top, left = (height - rows) // 2, (width - columns) // 2
            canvas[top : top + rows, left : left + columns] = cv2.resize(
                image, (columns, rows), interpolation=cv2.INTER_AREA
            )
            image = canvas
        return np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        import av

        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise CrowdviewError(f"Cannot write {self._path}: {error.strerror}.") from error
