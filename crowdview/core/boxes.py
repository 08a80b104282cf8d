"""Box geometry. Arguments broadcast: `iou(a[:, None], b[None])` compares every pair."""

import numpy as np

from crowdview.core.arrays import Boxes, Floats


def area(boxes: Boxes) -> Floats:
    return boxes[..., 2] * boxes[..., 3]


def to_corners(boxes: Boxes) -> Floats:
    """Convert (..., 4) boxes to left, top, right, bottom."""
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def from_corners(corners: Floats) -> Boxes:
    """Boxes from two opposite corners, given in either order."""
    first, second = corners[..., :2], corners[..., 2:]
    return np.concatenate([np.minimum(first, second), np.abs(second - first)], axis=-1)


def interpolate(start: Boxes, end: Boxes, share: Floats) -> Boxes:
    """The boxes that lie `share` of the way from `start` to `end`."""
    return start + (end - start) * share[..., None]


def intersection(a: Boxes, b: Boxes) -> Floats:
    """The area that the boxes share, in square pixels."""
    start = np.maximum(a[..., :2], b[..., :2])
    end = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    size = np.maximum(end - start, 0)
    return size[..., 0] * size[..., 1]


def iou(a: Boxes, b: Boxes) -> Floats:
    """Intersection over union, from 0 to 1. It is 0 for two empty boxes."""
    shared = intersection(a, b)
    return _ratio(shared, area(a) + area(b) - shared)


def share_inside(a: Boxes, b: Boxes) -> Floats:
    """The share of `a` that lies inside `b`."""
    return _ratio(intersection(a, b), area(a))


def _ratio(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


def with_aspect(boxes: Boxes, aspect: float) -> Boxes:
    """Boxes of the same height and centre, `aspect` times as wide as they are tall."""
    result = np.array(boxes, np.float64)
    result[..., 2] = aspect * boxes[..., 3]
    result[..., 0] += (boxes[..., 2] - result[..., 2]) / 2
    return result
