"""Where people stand and walk."""

import cv2
import numpy as np

from crowdview.analytics.geometry import feet
from crowdview.analytics.people import People
from crowdview.core.arrays import Image

_CELLS_ACROSS, _BLUR_CELLS, _MOST_OPAQUE = 160, 2.0, 200


def heat_map(people: People, width: int, height: int) -> Image:
    """A small picture to stretch over the frame, in blue, green, red and opacity."""
    cells = [max(1, round(_CELLS_ACROSS * side / max(width, height))) for side in (height, width)]
    x, y = feet(people.everyone.box).clip(0, (width, height)).T
    seen = np.histogram2d(y, x, cells, ((0, height), (0, width)))[0]
    # The root keeps paths visible beside a spot where someone stood for long.
    heat = np.sqrt(cv2.GaussianBlur(seen, (0, 0), _BLUR_CELLS).clip(min=0))
    heat /= heat.max() or 1
    colours = cv2.applyColorMap((70 + 185 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return np.dstack([colours, _MOST_OPAQUE * np.minimum(3 * heat, 1)]).astype(np.uint8)
