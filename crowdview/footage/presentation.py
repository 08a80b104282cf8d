"""From a decoded video frame to the image that people see."""

from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import av
import numpy as np
from av.sidedata.sidedata import Type as SideData

from crowdview.core.arrays import Image
from crowdview.footage.base import Picture
from crowdview.footage.colour import matrix_of, to_bgr
from crowdview.footage.orientation import Orientation


@dataclass(frozen=True)
class Presentation:
    """Set by the first frame, so that boxes keep their meaning if the stream changes size."""

    width: int
    """With square pixels, before turning."""
    height: int
    orientation: Orientation
    matrix: int
    """The colour matrix."""

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_aspect: Fraction | None) -> "Presentation":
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

    def picture(self, frame: av.VideoFrame) -> Picture:
        return Picture(partial(self._image, frame), sum(p.buffer_size for p in frame.planes))

    def _image(self, frame: av.VideoFrame) -> Image:
        image = to_bgr(frame, self.width, self.height, self.matrix)
        if frame.interlaced_frame:
            _remove_combing(image)
        return self.orientation.apply(image)


def _remove_combing(image: Image) -> None:
    """Hold each odd row between its neighbours. It needs no other frame, so seeks stay exact."""
    above, odd, below = image[:-2:2], image[1:-1:2], image[2::2]
    np.maximum(odd, np.minimum(above, below), out=odd)
    np.minimum(odd, np.maximum(above, below), out=odd)
