"""What a person looks like. A place is a box's centre and height: x, y, height."""

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats, Image

_ROWS, _COLUMNS = 32, 12
"""The size of a patch."""
_SPAN = 0.9
_COLOUR = 2.0


def places_of(boxes: Boxes) -> Floats:
    return np.concatenate([boxes[..., :2] + boxes[..., 2:] / 2, boxes[..., 3:]], axis=-1)


def boxes_of(places: Floats, aspect: float | Floats) -> Boxes:
    size = np.stack([places[..., 2] * aspect, places[..., 2]], axis=-1)
    return np.concatenate([places[..., :2] - size / 2, size], axis=-1)


def patch(image: Image, place: Floats, aspect: float, margin: int = 0) -> Floats:
    """The middle of the box in Lab, with `margin` more pixels of the patch on every side."""
    columns, rows = _COLUMNS + 2 * margin, _ROWS + 2 * margin
    # Sampled twice as finely and then averaged, against aliasing.
    across, down = pixel(place, aspect) / 2
    left, top = place[0] - across * (columns - 0.5), place[1] - down * (rows - 0.5)
    fine = cv2.warpAffine(
        image,
        np.array([[across, 0, left - 0.5], [0, down, top - 0.5]]),
        (2 * columns, 2 * rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    small = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_BGR2Lab).astype(np.float32) / 255
    lab[..., 1:] *= _COLOUR
    return lab


def clothes(image: Image, place: Floats, aspect: float) -> Floats:
    """Colours from head to foot, which a step or a small shift hardly changes."""
    middle = patch(image, place, aspect)[:, 2:-2]
    return np.asarray(cv2.resize(middle, (2, 8), interpolation=cv2.INTER_AREA), np.float32).ravel()


def difference(clothes: Floats, others: Floats) -> Floats:
    """Between every pair."""
    return np.asarray(np.abs(clothes[:, None] - others[None]).mean(axis=2))


def pixel(place: Floats, aspect: float) -> Floats:
    return np.asarray(place[2] * np.array([_SPAN * aspect / _COLUMNS, 1 / _ROWS]))
