"""Truth that is off throughout: by some frames, or by a scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from crowdview.audit.evidence import SURE, with_probabilities
from crowdview.audit.finding import Finding, FindingKind
from crowdview.audit.fixes import Fix, Rescale, Retime
from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import iou
from crowdview.core.labels import Labels
from crowdview.core.progress import check_cancelled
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
    fits = [_Pairs(replace(sample, frame=sample.frame + by), found).fit() for by in offsets]
    pairs = _Pairs(sample, found)
    starts = [np.full(2, scale) for scale in np.geomspace(0.2, 5, 160)]
    starts.append(np.median(_far_corner(found), axis=0) / np.median(_far_corner(sample), axis=0))
    scale = minimize(lambda by: -pairs.fit(by), max(starts, key=pairs.fit), method="Nelder-Mead").x
    fix: Fix
    if pairs.fit(scale) > max(_AGREES, _BETTER_IN_SCALE * fits[0], *fits):
        kind, fix, fit = FindingKind.SCALE, Rescale(*scale.round(3).tolist()), pairs.fit(scale)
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


class _Pairs:
    """Each box of a sample, with every detection on its frame."""

    def __init__(self, sample: BoxTable, found: BoxTable) -> None:
        starts, stops = np.searchsorted(found.frame, [sample.frame, sample.frame + 1])
        counts = stops - starts
        self._row: Ints = np.repeat(np.arange(len(sample)), counts)
        self._found = found.box[
            np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
        ]
        self._boxes, self._compared = sample.box, max(np.count_nonzero(counts), len(sample) / 2)

    def fit(self, scale: Floats | tuple[float, float] = (1.0, 1.0)) -> float:
        check_cancelled()
        best = np.zeros(len(self._boxes))
        np.maximum.at(best, self._row, iou(self._boxes[self._row] * np.tile(scale, 2), self._found))
        return float(best.sum() / self._compared)


def _far_corner(table: BoxTable) -> Floats:
    return np.maximum(table.box[:, :2] + table.box[:, 2:], 1)
