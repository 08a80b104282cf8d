"""From a decoded video frame to the image that people see."""

import threading
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import av
import numpy as np
from av.sidedata.sidedata import Type as SideData
from av.video.reformatter import VideoReformatter

from crowdview.core.arrays import Image
from crowdview.footage.base import Picture
from crowdview.footage.orientation import Orientation

_per_thread = threading.local()


@dataclass(frozen=True)
class Presentation:
    """Set by the first frame, so that boxes keep their meaning if the stream changes size."""

    width: int
    """With square pixels, before turning."""
    height: int
    orientation: Orientation

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> "Presentation":
        matrix = frame.side_data.get(SideData.DISPLAYMATRIX)
        orientation = Orientation()
        if matrix is not None:
            values = np.frombuffer(bytes(matrix), np.int32).tolist()
            orientation = Orientation.from_display_matrix(values)
        return cls(max(round(frame.width * (pixel_aspect or 1)), 1), frame.height, orientation)

    @property
    def size(self) -> tuple[int, int]:
        return self.orientation.size(self.width, self.height)

    def picture(self, frame: av.VideoFrame) -> Picture:
        return Picture(partial(self._image, frame), sum(p.buffer_size for p in frame.planes))

    def _image(self, frame: av.VideoFrame) -> Image:
        if not hasattr(_per_thread, "reformatter"):
            _per_thread.reformatter = VideoReformatter()
        colour = _per_thread.reformatter.reformat(
            frame, self.width, self.height, "bgr24", threads=1
        )
        image = colour.to_ndarray()
        if colour is frame:
            image = image.copy()
        if frame.interlaced_frame:
            _remove_combing(image)
        return self.orientation.apply(image)


def _remove_combing(image: Image) -> None:
    """Hold each odd row between its neighbours. It needs no other frame, so seeks stay exact."""
    above, odd, below = image[:-2:2], image[1:-1:2], image[2::2]
    np.maximum(odd, np.minimum(above, below), out=odd)
    np.minimum(odd, np.maximum(above, below), out=odd)
