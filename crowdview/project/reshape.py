"""Giving rows new boxes, and what else changes with a box."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdview.core.arrays import Boxes, Flags
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable, Origin
from crowdview.formats.attributes import AREA
from crowdview.formats.values import MAX_PIXELS

ROUNDING = 1e-9


def valid_boxes(given: ArrayLike) -> Boxes:
    """Shape (n, 4). A negative side, from dragging an edge past its opposite, is turned round."""
    boxes = np.array(given, np.float64).reshape(-1, 4)
    if not (np.abs(boxes) <= MAX_PIXELS).all():
        raise CrowdviewError(f"A box's place and size must be numbers within {MAX_PIXELS:,}.")
    if not boxes[:, 2:].all():
        raise CrowdviewError("A box needs a width and a height.")
    boxes[:, :2] += np.minimum(boxes[:, 2:], 0)
    boxes[:, 2:] = np.abs(boxes[:, 2:])
    return boxes


def reshaped(rows: BoxTable, boxes: Boxes, changed: Flags, origin: Origin) -> BoxTable:
    """A visible box goes along with a move, and is cut to fit by a resize.

    An adopted box stays adopted, since a nudge would not stop it flattering the detector.
    """
    resized = changed & (np.abs(boxes - rows.box)[:, 2:].max(axis=1) > ROUNDING)
    visible, attributes = rows.visible_box.copy(), rows.attributes.copy()
    visible[changed & ~resized, :2] += (boxes - rows.box)[changed & ~resized, :2]
    visible[resized] = cut_to(visible[resized], boxes[resized])
    attributes[resized] = without_area(attributes[resized])
    origins = np.where(changed & (rows.origin != Origin.ADOPTED), np.uint8(origin), rows.origin)
    return replace(rows, box=boxes, visible_box=visible, attributes=attributes, origin=origins)


def cut_to(inner: Boxes, outer: Boxes) -> Boxes:
    """NaN where nothing is left."""
    start = np.maximum(inner[:, :2], outer[:, :2])
    size = np.minimum(inner[:, :2] + inner[:, 2:], outer[:, :2] + outer[:, 2:]) - start
    return np.where(size.min(axis=1, keepdims=True) > 0, np.hstack([start, size]), np.nan)


def without_area(attributes: NDArray[np.object_]) -> NDArray[np.object_]:
    """COCO's area would no longer be that of the object."""
    result = attributes.copy()
    for row in np.flatnonzero(attributes):
        if AREA in attributes[row]:
            result[row] = {k: v for k, v in attributes[row].items() if k != AREA} or None
    return result
