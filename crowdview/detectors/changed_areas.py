"""Where a frame differs from the background, as a few rectangles for the network to look at again.

Rectangles are corners in the frame's pixels: left, top, right, bottom.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from crowdview.core.arrays import Flags, Floats

_SLACK, _CONTEXT = 10, 12
"""In the network's pixels: how far a person's centre may lie outside what changed, and how much
the network is shown beyond that."""
_UNSEEN_SHARE, _MOST_UNSEEN = 0.2, 40
"""Legs or a head may look like the background. As a share of the change's height, and in pixels."""
_WINDOW_COST = 80 * 80
"""What one more run of the network costs, in pixels."""
_MOST_CHANGES, _MOST_SHARE = 300, 0.85
"""Past so many changes, or this share of the frame's cost, it is quicker to look at all of it."""

Rectangle = tuple[float, float, float, float]


class Window(NamedTuple):
    shown: tuple[int, int, int, int]
    """What the network sees."""
    core: Rectangle
    """It answers for the people whose centres lie here."""
    scale: float

    @classmethod
    def whole(cls, frame_size: tuple[int, int], scale: float) -> "Window":
        return cls((0, 0, *frame_size), (-math.inf, -math.inf, math.inf, math.inf), scale)


def changes(foreground: Floats, frame_size: tuple[int, int], standing: Floats) -> Floats:
    """The rectangles around what changed in the thumbnail `foreground`.

    `standing` are the people in the background. One who moves an arm counts as changed all over.
    """
    mask = (cv2.blur(foreground, (2, 3)) > 0.5).astype(np.uint8)
    stretch = np.tile(np.divide(frame_size, mask.shape[::-1]), 2)
    for left, top, right, bottom in np.maximum(standing / stretch, 0).round().astype(int).tolist():
        mask[top:bottom, left:right] = mask[top:bottom, left:right].any()
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    boxes = np.array([cv2.boundingRect(outline) for outline in outlines]).reshape(-1, 4)
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) * stretch


def windows(
    changed: Floats, frame_size: tuple[int, int], scale: float, least: float, side_step: int
) -> list[Window]:
    """Windows on the changes that are over `least` pixels long, in a pass at `scale`.

    At that scale their sides are multiples of `side_step`. If the whole frame costs little more,
    it is the one window.
    """
    changed = changed[scale * (changed[:, 2:] - changed[:, :2]).max(axis=1) > least]
    if len(changed) > _MOST_CHANGES:
        return [Window.whole(frame_size, scale)]
    (width, height), extra, pieces = frame_size, _WINDOW_COST / scale**2, []
    for left, top, right, bottom in changed.tolist():
        slack, unseen = _SLACK / scale, min(_UNSEEN_SHARE * (bottom - top), _MOST_UNSEEN / scale)
        x, y = (slack + _CONTEXT / scale + share * unseen for share in (0.4, 1))
        shown = max(left - x, 0), max(top - y, 0), min(right + x, width), min(bottom + y, height)
        pieces.append((shown, (left - slack, top - slack, right + slack, bottom + slack)))

    def spread(low: float, high: float, limit: int) -> tuple[int, int]:
        step = side_step / scale
        side = min(max(math.ceil((high - low) / step - 0.25), 1) * step, limit)
        start = min(max((low + high - side) / 2, 0), limit - side)
        return round(start), round(start + side)

    found = []
    for shown, (left, top, right, bottom) in _merged(pieces, extra):
        (x0, x1), (y0, y1) = spread(*shown[::2], width), spread(*shown[1::2], height)
        # Someone who is cut by the frame's border may have their centre beyond it.
        left, top = (side if side > 0 else -math.inf for side in (left, top))
        right, bottom = (
            right if right < width else math.inf,
            bottom if bottom < height else math.inf,
        )
        found.append(Window((x0, y0, x1, y1), (left, top, right, bottom), scale))
    if sum(_area(each.shown) + extra for each in found) > _MOST_SHARE * width * height + extra:
        return [Window.whole(frame_size, scale)]
    return found


def _merged(
    pending: list[tuple[Rectangle, Rectangle]], extra: float
) -> list[tuple[Rectangle, Rectangle]]:
    """Join pairs of what is shown and its core, if the cores overlap or they cost less as one."""
    done: list[tuple[Rectangle, Rectangle]] = []
    while pending:
        shown, core = pending.pop()
        for index, (other, near) in enumerate(done):
            meet = (
                core[0] < near[2] and near[0] < core[2] and core[1] < near[3] and near[1] < core[3]
            )
            if meet or _area(_union(shown, other)) < _area(shown) + _area(other) + extra:
                pending.append((_union(shown, other), _union(core, near)))
                del done[index]
                break
        else:
            done.append((shown, core))
    return done


def _union(a: Rectangle, b: Rectangle) -> Rectangle:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def _area(rectangle: Rectangle) -> float:
    return (rectangle[2] - rectangle[0]) * (rectangle[3] - rectangle[1])


def centred_in(corners: Floats, areas: list[Window]) -> Flags:
    """Flag the boxes whose centre lies in the core of any of the windows."""
    cores = np.reshape([area.core for area in areas], (-1, 4))
    centres = (corners[:, None, :2] + corners[:, None, 2:]) / 2
    return np.asarray(
        ((centres >= cores[:, :2]) & (centres < cores[:, 2:])).all(axis=-1).any(axis=-1)
    )
