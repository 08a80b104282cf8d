"""The size prior: on a ground plane, a person's height follows from where their feet are."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from crowdview.core.arrays import Boxes, Floats
from crowdview.core.errors import CrowdviewError

TOLERANCE = 0.26
"""The largest misfit that is searched."""
_FITS = 0.16
_LEAST_PEOPLE, _LEAST_AGREEMENT = 5, 0.7
_MOST_SLOPE = 2.5
_TRIALS = 200
_USUAL_SLOPES, _SLOPE_DOUBT = np.array([0.3, 0.0]), np.array([0.5, 0.05])
"""What the height gains per row and per column, before anybody has been seen."""
_NOISE = 0.15
"""Of one height. It is generous, since most sightings are of the same few people."""


@dataclass(frozen=True)
class SizePrior:
    """height = `at_origin` + `per_row` * y + `per_column` * x, for feet at (x, y), in pixels."""

    at_origin: float
    per_row: float
    per_column: float = 0.0
    middle_row: float = 0.0
    """Where the people that it was learned from stood."""
    doubt: float = 0.0
    """Of `per_row`. Far from `middle_row` it widens the heights that are allowed."""
    usual_smallest: float = 0.0
    """Few were smaller. Near the horizon the plane alone would admit any speck."""
    exceptions: tuple[tuple[float, float], ...] = ()
    """Foot row and height of people who clearly did not fit, such as children or those on steps."""

    @property
    def plane(self) -> list[float]:
        return [self.at_origin, self.per_row, self.per_column]

    @classmethod
    def from_plane(cls, plane: list[float]) -> "SizePrior":
        if len(plane) != 3 or not all(abs(value) < 1e6 for value in plane):
            raise CrowdviewError("size_prior must be three numbers: height = a + b * y + c * x.")
        return cls(float(plane[0]), float(plane[1]), float(plane[2]))

    def height_at(self, x: Floats | float, y: Floats | float) -> Floats:
        return self.at_origin + self.per_row * np.asarray(y) + self.per_column * np.asarray(x)

    def misfit(self, boxes: Boxes) -> Floats:
        """How far each height is from the expected one, as a share of it, less what is in doubt."""
        return self._misfit(boxes[:, 0] + boxes[:, 2] / 2, boxes[:, 1] + boxes[:, 3], boxes[:, 3])

    @lru_cache(maxsize=256)  # noqa: B019 - a prior is a few numbers
    def foot_rows(self, height: float, frame_size: tuple[int, int]) -> tuple[float, float]:
        """The first and last row where a person this tall may stand. The last is less if none."""
        rows = np.arange(0, frame_size[1] + height, height / 12)
        middle = frame_size[0] / 2
        spare = abs(self.per_column) * middle / height / math.hypot(1, self.per_row)
        allowed = rows[self._misfit(middle, rows, height) <= TOLERANCE + spare]
        return (allowed[0], allowed[-1]) if len(allowed) else (height, 0.0)

    def _misfit(self, x: Floats | float, y: Floats, height: Floats | float) -> Floats:
        expected = self.height_at(x, y)
        away = np.maximum(abs(height - expected) - self.doubt * abs(y - self.middle_row), 0)
        # A steep plane, as seen from eye level, turns a small error in the feet into a large one.
        misfit = 2 * away / (height + np.maximum(expected, 0)) / math.hypot(1, self.per_row)
        # Very small people are doubted as much as can be without being ruled out.
        smallness = np.clip(2.5 * (0.9 - height / max(self.usual_smallest, 1)), 0, 0.99)
        misfit = np.maximum(misfit, TOLERANCE * smallness)
        for row, tall in self.exceptions:
            misfit = np.minimum(
                misfit, np.maximum(np.abs(height / tall - 1) * 2, abs(y - row) / tall)
            )
        return misfit


def learn_prior(boxes: Boxes, sureness: Floats, certain: float) -> SizePrior | None:
    """From confident detections. None if they are too few, or lie on no one plane.

    A detection with a `sureness` above `certain` is believed even where it does not fit.
    """
    if len(boxes) < _LEAST_PEOPLE:
        return None
    x, y, height = boxes[:, 0] + boxes[:, 2] / 2, boxes[:, 1] + boxes[:, 3], boxes[:, 3]
    prior = _consensus(y, height, sureness)
    for _ in range(4):
        weights = sureness * np.exp(-2 * (prior.misfit(boxes) / _FITS) ** 2)
        prior, doubt = _weighted_fit(x, y, height, weights)
    misfit = prior.misfit(boxes)
    fits = misfit < _FITS
    if fits.sum() < _LEAST_PEOPLE or sureness[fits].sum() < _LEAST_AGREEMENT * sureness.sum():
        return None
    odd = (misfit > _FITS) & (sureness > certain)
    exceptions = tuple(zip(y[odd].tolist(), height[odd].tolist(), strict=True))
    smallest = float(np.percentile(height[fits], 10))
    middle = float(np.average(y, weights=weights))
    return SizePrior(
        prior.at_origin, prior.per_row, prior.per_column, middle, doubt, smallest, exceptions
    )


def _consensus(y: Floats, height: Floats, weights: Floats) -> SizePrior:
    """The line through two people that most others agree with."""
    first, second = np.random.default_rng(0).integers(len(y), size=(2, _TRIALS, 1))
    slope = np.clip(
        (height[first] - height[second]) / (y[first] - y[second] + 1e-9), 0, _MOST_SLOPE
    )
    error = (height[first] + slope * (y - y[first])) / height - 1
    best = np.argmax((weights * np.exp(-2 * (error / _FITS) ** 2 / (1 + slope**2))).sum(axis=1))
    anchor, per_row = first[best, 0], float(slope[best, 0])
    return SizePrior(float(height[anchor] - per_row * y[anchor]), per_row)


def _weighted_fit(x: Floats, y: Floats, height: Floats, weights: Floats) -> tuple[SizePrior, float]:
    """Least squares, drawn toward the usual slopes where people cover too little ground to tell."""
    terms = np.column_stack([np.ones(len(y)), y, x])
    precision = weights / (_NOISE * height) ** 2
    belief = np.r_[1e-12, _SLOPE_DOUBT**-2]
    covariance = np.linalg.inv(terms.T @ (terms * precision[:, None]) + np.diag(belief))
    solution = covariance @ (terms.T @ (precision * height) + belief * np.r_[0, _USUAL_SLOPES])
    return SizePrior(*solution.tolist()), float(np.sqrt(covariance[1, 1]))
