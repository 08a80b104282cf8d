"""How each benchmark sums a curve up: its average precision and its log-average miss rate."""

import numpy as np

from crowdview.core.arrays import Floats, Ints

REFERENCE_FPPI = 10 ** np.linspace(-2, 0, 9)
_ROUNDED_FPPI = REFERENCE_FPPI.round(4)
"""As the CityPersons and CrowdHuman kits list them."""


def all_point_ap(precision: Floats, people: int) -> float:
    """All-point interpolated AP, as in Pascal VOC from 2010.

    Like the other definitions, it takes the precision at each hit, by falling score.
    """
    return float(np.maximum.accumulate(precision[::-1]).sum() / people)


def coco_ap(precision: Floats, people: int) -> float:
    """101-point interpolated AP, as in COCO."""
    hits = _first_hits_reaching(np.linspace(0, 1, 101), len(precision), people)
    if not len(hits):
        return 0.0
    return float(np.maximum.accumulate(np.maximum.reduceat(precision, hits)[::-1]).sum() / 101)


def mot_ap(precision: Floats, people: int) -> float:
    """11-point AP without interpolation, as in MOT17Det."""
    if not len(precision):
        return 0.0
    # Recall 0 is reached by the very first detection, whose precision is 0 unless it is a hit.
    at_zero = float(precision[0] == 1)
    hits = _first_hits_reaching(np.linspace(0, 1, 11)[1:], len(precision), people)
    return float((at_zero + precision[hits].sum()) / 11)


def crowdhuman_ap(precision: Floats, people: int) -> float:
    """Trapezoids under the raw curve from its first point, so a first hit there adds nothing."""
    earlier_hits = np.arange(len(precision))
    earlier = np.round((earlier_hits + 1) / precision) - 1
    heights = (earlier_hits / np.maximum(earlier, 1) + precision) / 2
    return float(heights[earlier > 0].sum() / people)


def _first_hits_reaching(recalls: Floats, hit_count: int, people: int) -> Ints:
    """The index of the first hit at each recall, compared as floats like the official tools."""
    needed = np.floor(recalls * people)
    needed += needed / people < recalls
    hits = np.maximum(needed, 1).astype(np.int64) - 1
    return hits[hits < hit_count]


def caltech_miss_rate(fppi: Floats, miss_rate: Floats, at: Floats = REFERENCE_FPPI) -> float:
    """The geometric mean of the last miss rate at or below each of nine FPPI, 0.01 to 1."""
    return _geometric_mean(np.append(1.0, miss_rate)[np.searchsorted(fppi, at, side="right")])


def citypersons_miss_rate(fppi: Floats, miss_rate: Floats) -> float:
    return caltech_miss_rate(fppi, miss_rate, _ROUNDED_FPPI)


def crowdhuman_miss_rate(fppi: Floats, miss_rate: Floats) -> float:
    """As Caltech's, but of the first miss rate at or above each FPPI, or else the curve's last."""
    points = np.minimum(np.searchsorted(fppi, _ROUNDED_FPPI) + 1, len(fppi))
    return _geometric_mean(np.append(1.0, miss_rate)[points])


def _geometric_mean(values: Floats) -> float:
    return float(values.prod() ** (1 / len(values)))
