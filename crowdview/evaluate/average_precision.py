"""Definitions of average precision. Each takes the precision at every hit, by falling score."""

import numpy as np

from crowdview.core.arrays import Floats, Ints


def area_under_envelope(precision: Floats, people: int) -> float:
    """All-point interpolated AP, as in Pascal VOC from 2010."""
    return float(np.maximum.accumulate(precision[::-1]).sum() / people)


def envelope_at_101_recalls(precision: Floats, people: int) -> float:
    """101-point interpolated AP, as in COCO."""
    hits = _first_hits_reaching(np.linspace(0, 1, 101), len(precision), people)
    if not len(hits):
        return 0.0
    return float(np.maximum.accumulate(np.maximum.reduceat(precision, hits)[::-1]).sum() / 101)


def raw_at_11_recalls(precision: Floats, people: int) -> float:
    """11-point AP without interpolation, as in MOT17Det."""
    if not len(precision):
        return 0.0
    # Recall 0 is reached by the very first detection, whose precision is 0 unless it is a hit.
    at_zero = float(precision[0] == 1)
    hits = _first_hits_reaching(np.arange(1, 11) / 10, len(precision), people)
    return float((at_zero + precision[hits].sum()) / 11)


def _first_hits_reaching(recalls: Floats, hit_count: int, people: int) -> Ints:
    """The index of the first hit at each recall, compared as floats like the official tools."""
    needed = np.floor(recalls * people)
    needed += needed / people < recalls
    hits = np.maximum(needed, 1).astype(np.int64) - 1
    return hits[hits < hit_count]
