"""Labels that do not change, looked up by frame."""

from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.labels import Labels


class LabelLookup:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels

    def labels(self, frames: Ints | None = None) -> Labels:
        """All of them, or just the boxes on these sorted frames, at the cost of those alone."""
        if frames is None:
            return self._labels
        boxes = self._labels.boxes
        starts, stops = np.searchsorted(boxes.frame, [frames, frames + 1])
        counts = stops - starts
        rows = np.repeat(stops - counts.cumsum(), counts) + np.arange(counts.sum())
        return replace(self._labels, boxes=boxes.take(rows))


def covers(labels: Labels, frames: Ints) -> Flags:
    """Which of these frames were labelled or analysed."""
    if labels.covered is None:
        return np.ones(len(frames), bool)
    return rows_per_frame(labels.covered, frames) > 0


def rows_per_frame(column: Ints, frames: Ints) -> Ints:
    """How often each of `frames` occurs in a sorted column of frame numbers."""
    return np.searchsorted(column, frames, "right") - np.searchsorted(column, frames)
