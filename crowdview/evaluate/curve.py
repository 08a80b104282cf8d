"""Operating points, and the curve through them."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Floats, Ints

REFERENCE_FPPI = 10 ** np.linspace(-2, 0, 9)


@dataclass(frozen=True)
class OperatingPoint:
    """The counts among detections that score `cutoff` or more. A ratio of nothing is 0."""

    cutoff: float
    true_positives: int
    false_positives: int
    missed: int
    frame_count: int

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.missed, 1)

    @property
    def f1(self) -> float:
        twice = 2 * self.true_positives
        return twice / max(twice + self.false_positives + self.missed, 1)

    @property
    def miss_rate(self) -> float:
        return 1 - self.recall

    @property
    def fppi(self) -> float:
        return self.false_positives / max(self.frame_count, 1)


@dataclass(frozen=True, eq=False)
class Curve:
    """Running counts after each hit or false alarm, by falling score."""

    scores: Floats
    true_positives: Ints
    false_positives: Ints
    people: int
    frame_count: int

    def __repr__(self) -> str:
        return f"<Curve: points {len(self):,}, people {self.people:,}, frames {self.frame_count:,}>"

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def precision(self) -> Floats:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def recall(self) -> Floats:
        return self.true_positives / max(self.people, 1)

    @property
    def miss_rate(self) -> Floats:
        return 1 - self.recall

    @property
    def fppi(self) -> Floats:
        """False positives per image."""
        return self.false_positives / max(self.frame_count, 1)

    def log_average_miss_rate(self) -> float:
        """The geometric mean of the last miss rate at or below each of nine FPPI, 0.01 to 1."""
        points = np.searchsorted(self.fppi, REFERENCE_FPPI, side="right")
        return float(np.append(1.0, self.miss_rate)[points].prod() ** (1 / len(points)))
