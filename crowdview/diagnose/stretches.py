"""Grouping errors into stretches: a track's boxes on successive frames count as one error."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.table import NO_TRACK, BoxTable


@dataclass(frozen=True, eq=False)
class Stretches:
    boxes: BoxTable
    """The box that stands for each."""
    lengths: Ints
    """In scored frames."""


def longest_first(people: BoxTable, scored: Ints) -> Stretches:
    """Group missed people into stretches, longest and then tallest first.

    Each stretch is shown by its middle box. `scored` holds the scored frames, in order.
    """
    order, starts, lengths = _split(people, scored)
    middle = order[starts + lengths // 2]
    ranked = np.lexsort((-people.box[middle, 3], -lengths))
    return Stretches(people.take(middle[ranked]), lengths[ranked])


def best_score_first(detections: BoxTable, scored: Ints) -> Stretches:
    """Group detections into stretches, each shown and ranked by its best score."""
    order, starts, lengths = _split(detections, scored)
    stretch = np.repeat(np.arange(len(starts)), lengths)
    best = order[np.lexsort((-detections.score[order], stretch))[starts]]
    ranked = np.lexsort((-lengths, -detections.score[best]))
    return Stretches(detections.take(best[ranked]), lengths[ranked])


def frame_by_frame(boxes: BoxTable) -> Stretches:
    """Make each box a stretch of its own, in frame order."""
    return Stretches(boxes.in_frame_order(), np.ones(len(boxes), np.int64))


def _split(boxes: BoxTable, scored: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows by track and frame, and each stretch's start and length in that order."""
    order = np.lexsort((boxes.frame, boxes.track))
    track, place = boxes.track[order], np.searchsorted(scored, boxes.frame[order])
    begins = track == NO_TRACK
    begins[:1] = True
    begins[1:] |= (np.diff(track) != 0) | (np.diff(place) > 1)
    starts = np.flatnonzero(begins)
    return order, starts, np.diff(starts, append=len(boxes))
