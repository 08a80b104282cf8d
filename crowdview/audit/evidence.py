"""The truth set beside the detections: what every check starts from."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from crowdview.audit.rows import chains, change, changed, groups, touching
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.boxes import share_inside
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate.assignment import assign_by_gain

SURE, SAME_PERSON = 0.5, 0.4
_FAINTEST, _LEAST_FOR_STYLE = 0.05, 20


class Evidence:
    """Of the frames that are both labelled and analysed. A slot is a place among those."""

    def __init__(self, truth: Labels, found: BoxTable, frames: Ints, size: tuple[int, int]) -> None:
        self.frames, self.size, self.outside = frames, size, truth.outside
        boxes = truth.boxes
        usable = np.isin(boxes.frame, frames) & (boxes.box[:, 2:] > 0).all(axis=1)
        scored = truth.is_person() & ~boxes.ignore
        self.truth, self.others = boxes.take(usable & scored), boxes.take(usable & ~scored)
        """The people, and the boxes that are ignored or of another class."""
        self.slots = np.searchsorted(frames, self.truth.frame)
        self.owner = chains(self.truth, self.slots)
        self.tracks = groups(self.owner, np.arange(len(self.truth)))
        """The rows of each track, or of each chain of boxes that have none."""
        self.found = _in_style(self.truth, believable(found.take(np.isin(found.frame, frames))))
        self.touching = touching(self.truth, self.found)
        self.partner = _partners(len(self.truth), self.touching, self.found.score)
        """For each truth row, the row of its detection, or -1."""
        self.support = np.r_[self.found.score, 0][self.partner]
        self.free = ~np.isin(np.arange(len(self.found)), self.partner)
        """The detections that no label accounts for."""
        other, row, overlap = touching(self.others, self.found)
        inside = share_inside(self.found.box[row], self.others.box[other]) > 0.5
        self.free[row[(overlap > SAME_PERSON) | (inside & self.others.region[other])]] = False
        self.visible = self.visibility(self.truth)
        self.visible *= np.where(self.truth.occluded, 0.5, 1)
        self.visible = np.fmin(self.visible, self.truth.visibility)

    def visibility(self, table: BoxTable) -> Floats:
        """The share of each box that is in the picture and behind no labelled person."""
        visible = self.in_picture(table.box)
        row, front, _ = touching(table, self.truth)
        own, other = table.box[row], self.truth.box[front]
        nearer = other[:, 1] + other[:, 3] > own[:, 1] + own[:, 3]
        np.multiply.at(visible, row[nearer], 1 - share_inside(own, other)[nearer])
        return visible.clip(0, 1)

    def in_picture(self, boxes: Boxes) -> Floats:
        return share_inside(boxes, np.array([0.0, 0.0, *self.size]))


def believable(found: BoxTable) -> BoxTable:
    """With scores from 0 to 1, whatever kind they were, and without the faintest."""
    score = found.score
    if np.any((score < 0) | (score > 1)):
        score = expit(2 * score / max(float(np.nanstd(score)), 1e-9))
    score = np.nan_to_num(score, nan=1.0)
    return replace(found, score=score).take((score >= _FAINTEST) & (found.box[:, 2:] > 0).all(1))


def detector_tracks(found: BoxTable, frames: Ints) -> Ints:
    """A detector's own, or else chains of overlapping boxes."""
    if np.any(found.track != NO_TRACK):
        return np.where(found.track == NO_TRACK, NO_TRACK - 1 - np.arange(len(found)), found.track)
    return chains(found, np.searchsorted(frames, found.frame))


def subject(track: int) -> str:
    return "A box" if track == NO_TRACK else f"Track {track}"


def _partners(count: int, pairs: tuple[Ints, Ints, Floats], score: Floats) -> Ints:
    near = pairs[2] > SAME_PERSON
    row, found, overlap = pairs[0][near], pairs[1][near], pairs[2][near]
    kept = assign_by_gain(row, found, (overlap * (200 + 800 * score[found])).astype(int))
    partner = np.full(count, -1)
    partner[row[kept]] = found[kept]
    return partner


def _in_style(truth: BoxTable, found: BoxTable) -> BoxTable:
    """Each set of labels has its own habit of tight or loose boxes, which is no error."""
    sure = found.take(found.score > SURE)
    partner = _partners(len(truth), touching(truth, sure), sure.score)
    if (paired := partner >= 0).sum() < _LEAST_FOR_STYLE:
        return found
    habit = np.median(change(sure.box[partner[paired]], truth.box[paired]), axis=0)
    return replace(found, box=changed(found.box, habit))
