"""Spread each hypothesis's evidence over a grid on the person, so that any of it can be hidden."""

from functools import cache

import cv2
import numpy as np

from crowdview.core.arrays import Boxes, Floats
from crowdview.core.boxes import from_corners, share_inside
from crowdview.core.detections import Detections
from crowdview.detectors.dpm.model import Component
from crowdview.methods.crowd.search import COLUMNS, ROWS, point_means

_SILHOUETTE = np.array(
    [[0, 0.3, 1, 0.3, 0], [0, 0.6, 1, 0.6, 0]]
    + [[0.5, 1, 1, 1, 0.5]] * 5
    + [[0.2, 1, 1, 1, 0.2]] * 2
    + [[0.2, 0.7, 0.7, 0.7, 0.2]] * 3,
    np.float32,
).ravel()
"""How often each point lies on the body."""
BODY_SHARES = _SILHOUETTE / _SILHOUETTE.sum()


@cache
def block_shares(component: Component) -> Floats:
    """Shape (blocks, points): how much of each block lies at each point. Margins go to the edge."""
    x, y, width, height = component.person_boxes[0]
    xs, ys = np.linspace(x, x + width, COLUMNS + 1), np.linspace(y, y + height, ROWS + 1)
    xs[[0, -1]] = ys[[0, -1]] = -1000, 1000
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)
    points = from_corners(np.concatenate([grid[:-1, :-1], grid[1:, 1:]], axis=-1)).reshape(-1, 4)
    roots = [(b.x, b.y, b.width, b.height) for b in component.layout.root_blocks]
    blocks = np.concatenate([roots, component.part_rests.mean(axis=0)])
    return share_inside(blocks[:, None], points).astype(np.float32)


def appearance(hypotheses: Detections, component: Component) -> Floats:
    """Shape (n, points). A row adds up to the window's full-body score."""
    evidence = hypotheses.block_scores + component.block_bias[hypotheses.mirrored.astype(np.intp)]
    return np.einsum("nb,bp->np", evidence.astype(np.float32), block_shares(component))


def at_points(picture: Floats, boxes: Boxes, frame_width: int) -> Floats:
    """Shape (n, points): the mean of a one-channel thumbnail around each point."""
    sums = cv2.integral(picture, sdepth=cv2.CV_64F)
    return point_means(sums, boxes * (picture.shape[1] / frame_width))
