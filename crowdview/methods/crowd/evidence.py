"""Spread each hypothesis's evidence over a grid on the person, so that any of it can be hidden."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numba import njit

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.boxes import from_corners, share_inside
from crowdview.core.detections import Detections
from crowdview.core.parts import HEAD, PART_ROLES
from crowdview.detectors.base import Detector
from crowdview.methods.crowd.search import COLUMNS, POINTS, ROWS, point_means

_SILHOUETTE = np.array(
    [[0, 0.3, 1, 0.3, 0], [0, 0.6, 1, 0.6, 0]]
    + [[0.5, 1, 1, 1, 0.5]] * 5
    + [[0.2, 1, 1, 1, 0.2]] * 2
    + [[0.2, 0.7, 0.7, 0.7, 0.2]] * 3,
    np.float32,
).ravel()
"""How often each point lies on the body."""
BODY_SHARES = _SILHOUETTE / _SILHOUETTE.sum()
_POINTS = ((np.mgrid[:ROWS, :COLUMNS][::-1].reshape(2, -1) + 0.5) / [[COLUMNS], [ROWS]]).astype(
    "f4"
)
"""Shape (2, points): x and y of each point, as shares of the person's box."""
_LEGS = [PART_ROLES.index(role) for role in ("thigh", "left foot", "right foot")]


class Appearance(NamedTuple):
    """What hypotheses look like, point by point. Both have shape (n, points)."""

    evidence: Floats
    """A row adds up to the hypothesis's score as a whole person."""
    claim: Floats
    """The share of the person that is taken to be in view at each point. A row adds up to 1."""


def appearance(hypotheses: Detections, detector: Detector) -> Appearance:
    """From the blocks' scores where there are any, and else from the score as a whole."""
    if hypotheses.has("block_scores"):
        blocks = detector.block_evidence(hypotheses).astype(np.float32)
        evidence = np.einsum("nb,bp->np", blocks, block_shares(detector))
        return Appearance(evidence, np.full((1, POINTS), 1 / POINTS))
    claim = np.tile(BODY_SHARES, (len(hypotheses), 1))
    if hypotheses.has("visibility"):
        claim *= _in_view(hypotheses)
        claim /= claim.sum(axis=1, keepdims=True)
    return Appearance(hypotheses.score.astype(np.float32)[:, None] * claim, claim)


def part_cover(hypotheses: Detections, hidden: Ints, detector: Detector) -> Floats:
    """Shape (n, parts): the hidden share of each part.

    It comes from the bit masks in `hidden`, and from the detector's own estimate if it has one.
    """
    if hypotheses.has("visibility"):
        parts, box = hypotheses.part_boxes, hypotheses.box[:, None]
        shares = (parts[..., :2] + parts[..., 2:] / 2 - box[..., :2]) / box[..., 2:]
        column, row = np.clip(shares * (COLUMNS, ROWS), 0, (COLUMNS - 1, ROWS - 1)).astype(int).T
        covered = (hidden >> (row * COLUMNS + column)).T & 1
        # The network may take the legs of whoever is in front for this person's. Where people
        # stand side by side, it knows better than their boxes who hides whom.
        is_behind = covered[:, _LEGS].all(axis=1) & (covered[:, PART_ROLES.index(HEAD)] == 0)
        return np.maximum(1 - hypotheses.visibility, covered * is_behind[:, None])
    assert detector.layout
    points = (hidden[:, None] >> np.arange(POINTS)) & 1
    return points @ block_shares(detector)[detector.layout.parts].T


def _in_view(hypotheses: Detections) -> Floats:
    """Shape (n, points): the nearest part's visibility, or little outside the visible box."""
    box, visible, parts = (
        boxes.astype(np.float32)
        for boxes in (hypotheses.box, hypotheses.visible_box, hypotheses.part_boxes)
    )
    x, y = (box[:, [axis]] + box[:, [axis + 2]] * _POINTS[axis] for axis in (0, 1))
    inside = (x >= visible[:, [0]]) & (x <= visible[:, [0]] + visible[:, [2]])
    inside &= (y >= visible[:, [1]]) & (y <= visible[:, [1]] + visible[:, [3]])
    centres = parts[..., :2] + parts[..., 2:] / 2
    return inside * _of_nearest(
        x, y, centres, hypotheses.visibility.astype(np.float32)
    ) + np.float32(1e-3)


@njit(nogil=True, cache=True)
def _of_nearest(x: Floats, y: Floats, centres: Floats, values: Floats) -> Floats:
    """For each hypothesis and point, the value of the part whose centre is nearest."""
    found = np.empty(x.shape, np.float32)
    for row in range(len(x)):
        for point in range(x.shape[1]):
            least = np.inf
            for part in range(centres.shape[1]):
                distance = abs(x[row, point] - centres[row, part, 0])
                distance += abs(y[row, point] - centres[row, part, 1])
                if distance < least:
                    least, found[row, point] = distance, values[row, part]
    return found


@lru_cache(maxsize=4)
def block_shares(detector: Detector) -> Floats:
    """Shape (blocks, points): how much of each block lies at each point. Margins go to the edge."""
    (x, y, width, height), blocks = detector.block_boxes()
    xs, ys = np.linspace(x, x + width, COLUMNS + 1), np.linspace(y, y + height, ROWS + 1)
    xs[[0, -1]] = ys[[0, -1]] = -1000, 1000
    grid = np.stack(np.meshgrid(xs, ys), axis=-1)
    points = from_corners(np.concatenate([grid[:-1, :-1], grid[1:, 1:]], axis=-1)).reshape(-1, 4)
    return share_inside(blocks[:, None], points).astype(np.float32)


def at_points(picture: Floats, boxes: Boxes, frame_width: int) -> Floats:
    """Shape (n, points): the mean of a one-channel thumbnail around each point."""
    sums = cv2.integral(picture, sdepth=cv2.CV_64F)
    return point_means(sums, boxes * (picture.shape[1] / frame_width))
