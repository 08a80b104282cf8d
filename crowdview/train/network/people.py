"""The labels that the network learns from, and how each data set's labels become them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from crowdview.core.arrays import Flags, Floats
from crowdview.core.boxes import from_corners, to_corners
from crowdview.core.table import Columns

# Indices of COCO's 17 keypoints.
FACE = [0, 1, 2, 3, 4]
SHOULDERS, HIPS, KNEES, ANKLES = [5, 6], [11, 12], [13, 14], [15, 16]
VISIBLE = 2
"""COCO's flag for a keypoint in view. 1 is labelled but covered, and 0 is not labelled."""

_PAIRS = ((1, 2), (3, 4), (6, 7))
"""The left and right shoulder, hip and foot among the parts."""
_STANDING = np.array(
    [
        *[(0.5, 0.08), (0.25, 0.2), (0.75, 0.2), (0.33, 0.52), (0.67, 0.52)],
        *[(0.5, 0.62), (0.35, 0.93), (0.65, 0.93)],
    ]
)
"""Where a standing person's parts lie, as shares of their box."""
_UPRIGHT = 2.0
"""From this height over width, a box is taken to hold a standing person from head to foot."""


@dataclass(frozen=True, eq=False)
class People(Columns):
    """The people in one picture. Boxes are corners: left, top, right, bottom."""

    full: Floats
    """The whole person, as far as that is known."""
    known: Flags
    """Shape (n, 4). False for a side of `full` that the person may reach beyond."""
    visible: Floats
    parts: Floats
    """Shape (n, 8, 2): x and y in the order of `PART_ROLES`. NaN where unknown."""
    labelled: Flags
    """Shape (n, 8). False where a position is only the usual one for a standing person."""
    visibility: Floats
    """Shape (n, 8): 1 for a part in view, 0 for a hidden one, NaN where unknown."""

    @classmethod
    def from_boxes(cls, corners: Floats, whole: Flags | bool = True) -> Self:
        """People of whom only a box is known. Unless `whole`, they may reach below it."""
        corners = np.asarray(corners, np.float64).reshape(-1, 4)
        known = np.ones((len(corners), 4), bool)
        known[:, 3] = whole
        standing = known[:, 3] & is_upright(corners)
        parts = corners[:, None, :2] + _STANDING * (corners[:, None, 2:] - corners[:, None, :2])
        parts[~standing] = np.nan
        visibility = np.where(np.isnan(parts[..., 0]), np.nan, 1.0)
        return cls(corners, known, corners, parts, np.zeros(visibility.shape, bool), visibility)

    @classmethod
    def from_keypoints(cls, corners: Floats, keypoints: Floats) -> Self:
        """People from visible boxes and COCO keypoints, shape (n, 17, 3): x, y and flag."""
        flag = keypoints[..., 2]
        points = np.where(flag[..., None] > 0, keypoints[..., :2], np.nan)
        groups = [FACE, *zip(SHOULDERS + HIPS), HIPS + KNEES, *zip(ANKLES)]
        parts = np.stack([_centre(points[:, list(group)]) for group in groups], axis=1)
        flags = np.stack([flag[:, list(group)].max(axis=1) for group in groups], axis=1)
        flags[:, 5] = flag[:, KNEES].max(axis=1)
        parts[flags == 0] = np.nan
        # A covered keypoint is often only on the far side of the body, which hides nobody.
        visibility = np.choose(flags.astype(int), [0.0, np.nan, 1.0])
        has_head = flags[:, 0] > 0
        has_head |= _centre(points[:, SHOULDERS])[:, 1] > corners[:, [1, 3]] @ [0.9, 0.1]
        visibility[has_head & (flags[:, 0] == 0), 0] = np.nan  # Seen from behind.
        for pair in _PAIRS:  # One of a pair does not tell on which side of the picture it is.
            alone = np.ix_((flags[:, pair] > 0).sum(axis=1) == 1, pair)
            parts[alone], visibility[alone] = np.nan, np.nan

        has_sides = (flag[:, SHOULDERS] > 0).all(axis=1)
        has_feet = (flag[:, ANKLES] > 0).any(axis=1)
        known = np.stack([has_sides, has_head, has_sides, has_feet], axis=1)
        full = np.hstack(
            [
                np.fmin(corners[:, :2], np.fmin.reduce(points, axis=1)),
                np.fmax(corners[:, 2:], np.fmax.reduce(points, axis=1)),
            ]
        )
        return cls(full, known, corners, parts, ~np.isnan(parts[..., 0]), visibility)._sorted()

    def cut_by_border(self, width: int, height: int) -> Self:
        """The same people, with the sides that touch the picture's border unknown."""
        inside = np.hstack([self.visible[:, :2] > 2, self.visible[:, 2:] < (width - 2, height - 2)])
        return replace(self, known=self.known & inside)

    def transformed(self, matrix: Floats) -> Self:
        """The people after an affine transform, given as a 2x3 matrix."""
        linear = matrix[:, :2]
        known = self.known[:, [2, 1, 0, 3]] if linear[0, 0] < 0 else self.known
        if linear[1, 1] < 3 * abs(linear[0, 1]):  # Turned so far that the sides change places.
            known = np.repeat(known.all(axis=1, keepdims=True), 4, axis=1)
        return replace(
            self,
            full=transform_boxes(self.full, matrix),
            known=known,
            visible=transform_boxes(self.visible, matrix),
            parts=self.parts @ linear.T + matrix[:, 2],
        )._sorted()

    def _sorted(self) -> Self:
        """Left and right as seen in the picture."""
        order = np.tile(np.arange(self.parts.shape[1]), (len(self), 1))
        for left, right in _PAIRS:
            swap = self.parts[:, left, 0] > self.parts[:, right, 0]
            order[swap, left], order[swap, right] = right, left
        rows = np.arange(len(self))[:, None]
        return replace(
            self,
            parts=self.parts[rows, order],
            labelled=self.labelled[rows, order],
            visibility=self.visibility[rows, order],
        )


def is_upright(corners: Floats) -> Flags:
    size = from_corners(corners)[..., 2:]
    return size[..., 1] >= _UPRIGHT * size[..., 0]


def transform_boxes(corners: Floats, matrix: Floats) -> Floats:
    """Boxes around the transformed ellipses in the boxes: a person does not fill the corners."""
    boxes = from_corners(corners)
    centre = (boxes[:, :2] + boxes[:, 2:] / 2) @ matrix[:, :2].T + matrix[:, 2]
    size = np.sqrt(boxes[:, 2:] ** 2 @ (matrix[:, :2] ** 2).T)
    return to_corners(np.hstack([centre - size / 2, size]))


def _centre(points: Floats) -> Floats:
    """The mean over axis 1 of the points that are not NaN; NaN if none is."""
    count = (~np.isnan(points)).sum(axis=1)
    return np.nansum(points, axis=1) / np.where(count, count, np.nan)
