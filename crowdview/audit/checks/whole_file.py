"""Truth that is off throughout: by some frames, or by a scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from crowdview.audit.evidence import SURE, with_probabilities
from crowdview.audit.finding import Finding, FindingKind
from crowdview.audit.fixes import Fix, Rescale, Retime
from crowdview.audit.rows import touching
from crowdview.core.arrays import Floats
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable

_SAMPLE, _REACH, _LEAST_BOXES = 300, 30, 20
_AGREES, _BETTER_IN_TIME, _BETTER_IN_SCALE = 0.4, 1.05, 1.2
"""The mean IoU that the corrected truth must reach, and by what factor it must gain."""


def find_whole_file(labels: Labels, detections: Labels, frame_count: int) -> Iterator[Finding]:
    """Find the frame offset or the scale, if any, that makes the truth fit much better."""
    truth = labels.boxes.take(labels.is_person() & ~labels.boxes.ignore)
    found = with_probabilities(detections.people())
    found = found.take(found.score > SURE)
    if min(len(truth), len(found)) < _LEAST_BOXES:
        return
    sample = truth.take(np.unique(np.linspace(0, len(truth) - 1, _SAMPLE).astype(int)))
    # Footage cut from a longer recording often keeps that one's frame numbers.
    offsets = np.r_[0, 1 - truth.frame[0], np.arange(-_REACH, _REACH + 1)]
    fits = [_fit(replace(sample, frame=sample.frame + by), found) for by in offsets]
    beside = found.take(np.isin(found.frame, sample.frame))

    def scaled_fit(scale: Floats) -> float:
        return _fit(replace(sample, box=sample.box * np.tile(scale, 2)), beside)

    starts = [np.full(2, scale) for scale in np.geomspace(0.2, 5, 160)]
    starts.append(np.median(_far_corner(found), axis=0) / np.median(_far_corner(sample), axis=0))
    start = max(starts, key=scaled_fit)
    scale = minimize(lambda by: -scaled_fit(by), start, method="Nelder-Mead").x
    fix: Fix
    if scaled_fit(scale) > max(_AGREES, _BETTER_IN_SCALE * fits[0], *fits):
        kind, fix, fit = FindingKind.SCALE, Rescale(*scale.round(3).tolist()), scaled_fit(scale)
        cause = "were drawn on a picture of another size"
    elif max(fits) > max(_AGREES, _BETTER_IN_TIME * fits[0]):
        offset = int(offsets[np.argmax(fits)])
        kind, fix, fit = FindingKind.FRAME_OFFSET, Retime(offset, frame_count), max(fits)
        cause = f"are numbered {abs(offset)} too {'low' if offset > 0 else 'high'} for the frames"
    else:
        return
    reason = (
        f"The labels seem as if they {cause}. Corrected, their mean overlap with the detections "
        f"goes from {fits[0]:.2f} to {fit:.2f}."
    )
    shown = sample.take(np.unique(sample.frame, return_index=True)[1])
    yield Finding(kind, shown.frame.clip(1, frame_count), shown.box, np.inf, reason, fix)


def _fit(sample: BoxTable, found: BoxTable) -> float:
    """The mean IoU of each box with its nearest detection, on the frames that have any."""
    row, _, overlap = touching(sample, found)
    best = np.zeros(len(sample))
    np.maximum.at(best, row, overlap)
    starts, stops = np.searchsorted(found.frame, [sample.frame, sample.frame + 1])
    return float(best.sum() / max(np.count_nonzero(stops - starts), len(sample) / 2))


def _far_corner(table: BoxTable) -> Floats:
    return np.maximum(table.box[:, :2] + table.box[:, 2:], 1)
