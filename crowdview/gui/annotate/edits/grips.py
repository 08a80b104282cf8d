"""Where a box is held, and what a drag then does to it."""

import numpy as np
from PySide6.QtCore import Qt

from crowdview.core.arrays import Boxes, Flags, Floats
from crowdview.core.boxes import from_corners, to_corners

Grip = tuple[bool, bool, bool, bool]
"""Whether the left, top, right and bottom edges follow the pointer."""
WHOLE: Grip = (True, True, True, True)


def within(boxes: Boxes, at: tuple[float, float], reach: float) -> Flags:
    corners = to_corners(boxes)
    return np.all((corners[:, :2] - reach <= at) & (at <= corners[:, 2:] + reach), axis=1)


def grip_at(box: Boxes, at: tuple[float, float], reach: float) -> Grip:
    """For a point in or near the box. Even a tiny box keeps a middle to be moved by."""
    corners, inward = to_corners(box), np.minimum(reach, box[2:] / 4)
    left, top = (at <= corners[:2] + inward).tolist()
    right, bottom = (at >= corners[2:] - inward).tolist()
    return (left, top, right, bottom) if left or top or right or bottom else WHOLE


def dragged(boxes: Boxes, grip: Grip, shift: Floats) -> Boxes:
    if grip == WHOLE:
        return boxes + np.append(shift, [0, 0])
    return from_corners(to_corners(boxes) + np.tile(shift, 2) * grip)


def cursor_for(grip: Grip) -> Qt.CursorShape:
    left, top, right, bottom = grip
    shape = Qt.CursorShape
    if grip == WHOLE:
        return shape.SizeAllCursor
    if (left or right) and (top or bottom):
        return shape.SizeFDiagCursor if left == top else shape.SizeBDiagCursor
    return shape.SizeHorCursor if left or right else shape.SizeVerCursor
