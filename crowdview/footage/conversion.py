"""Converting a decoded video frame to BGR: colour matrix, pixel aspect, interlacing and rotation.

Colour matrices have their numbers from H.273.
"""

import threading
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import VideoReformatter

from crowdview.core.arrays import Image
from crowdview.footage.base import DecodedFrame
from crowdview.footage.pixels import Orientation

_RGB, _UNSPECIFIED, _YCGCO, _BT2020, _BT2020_CONSTANT_LUMINANCE, _ICTCP = 0, 2, 8, 9, 10, 14
_FFMPEG_MATRICES = frozenset({0, 1, 2, 4, 5, 6, 7, 9})
EXACT_MATRICES = _FFMPEG_MATRICES | {_YCGCO}

_LMS_FROM_RGB = np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096
_ICTCP_FROM_LMS = np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096
_FROM_RGB = {
    _YCGCO: np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4,
    # Without the curve that lies between the two steps, so it is right near grey only.
    _ICTCP: _ICTCP_FROM_LMS @ _LMS_FROM_RGB,
}

_per_thread = threading.local()


def matrix_of(frame: av.VideoFrame) -> int:
    """The frame's colour matrix. A frame in RGB or grey needs none, whatever its tag says."""
    has_chroma = not frame.format.is_rgb and len(frame.format.components) >= 3
    return frame.colorspace if has_chroma else _RGB


def to_bgr(frame: av.VideoFrame, width: int, height: int, matrix: int) -> Image:
    """Convert a frame to a new BGR array of this size.

    Pass the stream's `matrix`, since conversion may change the frame's own tag.
    """
    if (tag := frame.colorspace) not in _FFMPEG_MATRICES:  # FFmpeg would not even scale it.
        frame.colorspace = _BT2020 if tag == _BT2020_CONSTANT_LUMINANCE else _UNSPECIFIED
    if matrix not in _FROM_RGB:
        colour = _reformatter().reformat(frame, width, height, "bgr24", threads=1)
        image = np.asarray(colour.to_ndarray(), np.uint8)
        return image.copy() if colour is frame else image
    planes = _reformatter().reformat(
        frame, width, height, "yuv444p", dst_color_range="JPEG", threads=1
    )
    to_colour = np.linalg.inv(_FROM_RGB[matrix])[::-1]
    affine = np.column_stack([to_colour, to_colour @ (0, -128, -128)])
    return np.asarray(cv2.transform(np.dstack(list(planes.to_ndarray())), affine), np.uint8)


def _reformatter() -> VideoReformatter:
    if not hasattr(_per_thread, "reformatter"):
        _per_thread.reformatter = VideoReformatter()
    return _per_thread.reformatter


@dataclass(frozen=True)
class FrameConverter:
    """Turns decoded frames into upright images with square pixels.

    It is set by the first frame, so that boxes keep their meaning if the stream changes size.
    """

    width: int
    """With square pixels, before turning."""
    height: int
    orientation: Orientation
    matrix: int
    """The colour matrix."""

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> "FrameConverter":
        matrix = frame.side_data.get(SideData.DISPLAYMATRIX)
        orientation = Orientation()
        if matrix is not None:
            values = np.frombuffer(bytes(matrix), np.int32).tolist()
            orientation = Orientation.from_display_matrix(values)
        width = max(round(frame.width * (pixel_aspect or 1)), 1)
        return cls(width, frame.height, orientation, matrix_of(frame))

    @property
    def size(self) -> tuple[int, int]:
        return self.orientation.size(self.width, self.height)

    def picture(self, frame: av.VideoFrame) -> DecodedFrame:
        return DecodedFrame(partial(self._image, frame), sum(p.buffer_size for p in frame.planes))

    def _image(self, frame: av.VideoFrame) -> Image:
        image = to_bgr(frame, self.width, self.height, self.matrix)
        if frame.interlaced_frame:
            _remove_combing(image)
        return self.orientation.apply(image)


def _remove_combing(image: Image) -> None:
    """Deinterlace by clamping each odd row between its neighbours, using no other frame."""
    above, odd, below = image[:-2:2], image[1:-1:2], image[2::2]
    np.maximum(odd, np.minimum(above, below), out=odd)
    np.minimum(odd, np.maximum(above, below), out=odd)
