"""The truth matched to one run's detections: what every check starts from."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import expit

from crowdview.audit.finding import boxes_at
from crowdview.audit.rows import change, changed, groups, touching
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.boxes import from_corners, iou, share_inside, to_corners
from crowdview.core.labels import Labels
from crowdview.core.progress import check_cancelled
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate.overlaps import assign_by_gain
from crowdview.methods.size_prior import learn_prior
from crowdview.tracking.association import LinkLimits, Sightings, link, to_positions
from crowdview.tracking.smoothing import smooth_path

SURE, SAME_PERSON, WITHIN = 0.5, 0.4, 0.85
_NEAR, _PRIOR_SAMPLE = 0.1, 2000
_FAINTEST, _LEAST_FOR_STYLE, _AT_EDGE = 0.05, 20, 0.015
FRAME_SECONDS = 0.05
"""What a frame counts as for the linker, as the audit measures time in frames."""
_FRAMES_AT_ONCE, _LINK_GAP = 25, 3.5
_ECHO = (0.45, 0.8), (1, 0.08)
"""Shares of a detection that lie in a labelled box, and how much of its score is then novel."""
_FAINT = (0.2, 0.7), (0.5, 1)
"""Scores, and what they count for. A detector repeats a mistake, so length alone proves little."""


class Evidence:
    """Truth and detections, matched on the frames that are both labelled and analysed.

    A slot is an index into those `frames`. `size` is the picture's width and height.
    """

    def __init__(self, truth: Labels, found: BoxTable, frames: Ints, size: tuple[int, int]) -> None:
        self.frames, self.size, self.outside = frames, size, truth.outside
        boxes = truth.boxes
        usable = np.isin(boxes.frame, frames) & (boxes.box[:, 2:] > 0).all(axis=1)
        scored = truth.is_person() & ~boxes.ignore
        self.truth, self.others = boxes.take(usable & scored), boxes.take(usable & ~scored)
        """The people, and the boxes that are ignored or of another class."""
        self.slots = np.searchsorted(frames, self.truth.frame)
        self.owner = _linked(self.truth, self.slots)
        self.tracks = groups(self.owner, np.arange(len(self.truth)))
        """The rows of each track, or of each chain of boxes that have none."""
        self.found = _in_style(
            self.truth, with_probabilities(found.take(np.isin(found.frame, frames)))
        )
        clearance = self._clearance(self.truth.box)
        if (abs(clearance) < _AT_EDGE).sum() > 4 * (clearance < -_AT_EDGE).sum():
            self.found = self._cut_at_the_edge(self.found)
        self.touching = touching(self.truth, self.found)
        self.partner = _partners(self.truth, self.touching, self.found.score)
        """For each truth row, the row of its detection, or -1."""
        self.support = np.r_[self.found.score, 0][self.partner]
        """For each truth row, the score of its detection, or 0."""
        fit = iou(self.truth.box, np.r_[self.found.box, np.zeros((1, 4))][self.partner])
        self.confirmed = self.support * np.interp(fit, (0.5, 0.7), (0, 1))
        """The support of a detection that also fits closely."""
        self.free = ~np.isin(np.arange(len(self.found)), self.partner)
        """The detections that no label accounts for."""
        other, row, overlap = touching(self.others, self.found)
        inside = share_inside(self.found.box[row], self.others.box[other]) > 0.5
        self.free[row[(overlap > SAME_PERSON) | (inside & self.others.region[other])]] = False
        self.visible = self.visibility(self.truth)
        self.visible *= np.where(self.truth.occluded, 0.5, 1)
        self.visible = np.fmin(self.visible, self.truth.visibility)
        self.completeness = self._completeness()
        """Near 0 for a sliver of a person, or one who is partly out of the picture. Else 1."""
        row, other, _ = self.touching
        self.inside = share_inside(self.found.box[other], self.truth.box[row])
        """For each pair of `touching`, the share of the detection that is in the truth's box."""
        self.most_inside = np.zeros(len(self.found))
        np.maximum.at(self.most_inside, other, self.inside)
        self.novelty = self.found.score * np.interp(self.most_inside, *_ECHO)
        """Each detection's score as evidence of an unlabelled person."""
        self.nearest = self._nearest()
        """For each truth row its detection or, if that is weak or lacking, a surer one to spare."""
        sample = self.truth.box[:: len(self.truth) // _PRIOR_SAMPLE + 1]
        self.prior = learn_prior(sample, np.ones(len(sample)), np.inf)
        """How tall the labelled people are at each place, if they stand on one plane."""

    def unlabelled_weight(self, rows: Ints, frame_count: int) -> float:
        """Weigh detections as evidence of an unlabelled person. Each further one adds less."""
        each = self.novelty[rows] * self.in_picture(self.found.box[rows]) ** 2
        total, sureness = each.sum(), np.interp(np.percentile(each, 75), *_FAINT)
        return float(np.log1p(total / 2) * np.sqrt(total / frame_count) * sureness)

    def visibility(self, table: BoxTable) -> Floats:
        """The share of each box that is in the picture and behind no labelled person."""
        visible = self.in_picture(table.box)
        row, front, _ = touching(table, self.truth)
        own, other = table.box[row], self.truth.box[front]
        nearer = other[:, 1] + other[:, 3] > own[:, 1] + own[:, 3]
        np.multiply.at(visible, row[nearer], 1 - share_inside(own, other)[nearer])
        return visible.clip(0, 1)

    def in_picture(self, boxes: Boxes) -> Floats:
        """The share of each box that is inside the picture."""
        return share_inside(boxes, np.array([0.0, 0.0, *self.size]))

    def room(self, boxes: Boxes) -> float:
        """1 if all are far from the edge of the picture, where people come and go, and 0 at it."""
        roomy = boxes + boxes[:, 2:3] * np.array([-0.5, -0.25, 1, 0.5])
        return float(self.in_picture(roomy).min() ** 4)

    def _nearest(self) -> Ints:
        row, other, overlap = self.touching
        score, nearest = self.found.score[other], self.partner.copy()
        # One that lies well in the box of somebody else is theirs.
        is_elsewhere = (self.inside < self.most_inside[other]) & (self.most_inside[other] > WITHIN)
        spare = self.free[other] & ~is_elsewhere & (overlap > _NEAR)
        spare &= score > 2 * self.support[row]
        order = np.argsort((overlap * score)[spare])
        nearest[row[spare][order]] = other[spare][order]
        return nearest

    def _clearance(self, boxes: Boxes) -> Floats:
        """To the nearest edge, in heights of the picture, and negative beyond it."""
        margins = np.c_[boxes[:, :2], self.size - to_corners(boxes)[:, 2:]]
        return np.asarray(margins.min(axis=1) / self.size[1])

    def _cut_at_the_edge(self, found: BoxTable) -> BoxTable:
        """For labels whose boxes never reach past it."""
        boxes = from_corners(to_corners(found.box).clip(0, self.size * 2))
        return replace(found, box=boxes).take(boxes[:, 2:].min(axis=1) > 0)

    def _completeness(self) -> Floats:
        boxes = self.truth.box
        shape = boxes[:, 2] / boxes[:, 3]
        slimness = shape / np.median(shape) if len(shape) else shape
        shown = np.where(self._clearance(boxes) < _AT_EDGE, 0.5, 1) * self.in_picture(boxes) ** 2
        return np.interp(slimness, (0.4, 0.7), (0.2, 1)) * shown


def with_probabilities(found: BoxTable) -> BoxTable:
    """Put scores of any kind on a scale from 0 to 1, and drop the faintest detections."""
    score = found.score
    if np.any((score < 0) | (score > 1)):
        score = expit(2 * score / max(float(np.nanstd(score)), 1e-9))
    score = np.nan_to_num(score, nan=1.0)
    return replace(found, score=score).take((score >= _FAINTEST) & (found.box[:, 2:] > 0).all(1))


def detector_tracks(found: BoxTable, frames: Ints) -> Ints:
    """Return each detection's track: the detector's own if it has any, or else linked here."""
    if np.any(found.track != NO_TRACK):
        return np.where(found.track == NO_TRACK, NO_TRACK - 1 - np.arange(len(found)), found.track)
    return _linked(found, np.searchsorted(frames, found.frame))


def _linked(table: BoxTable, slots: Ints) -> Ints:
    """Return each row's track. Rows without one are linked, under numbers below -1."""
    owner, loose = table.track.copy(), np.flatnonzero(table.track == NO_TRACK)
    if len(loose):
        when, starts = np.unique(slots[loose], return_index=True)
        starts, positions = np.append(starts, len(loose)), to_positions(table.box[loose])
        gains, no_appearance = np.ones(len(loose)), np.empty((len(loose), 0))
        times, gap = when * FRAME_SECONDS, _LINK_GAP * FRAME_SECONDS
        seen = Sightings(starts, times, positions, gains, no_appearance)
        owner[loose] -= 1 + link(seen, LinkLimits(1.0, gap))[0]
    return owner


def smooth_boxes(wanted: Ints, frames: Ints, boxes: Boxes) -> Boxes:
    """Interpolate the boxes on `frames` to the `wanted` frames, without outliers or jitter."""
    waits = np.diff(wanted)
    breaks = np.flatnonzero(waits > waits.min(initial=wanted[-1])) + 1
    runs = np.split(boxes_at(wanted, frames, boxes), breaks)
    return np.concatenate([_smoothed(run) for run in runs])


def _smoothed(boxes: Boxes) -> Boxes:
    medians = median_filter(boxes, (5, 1), mode="nearest")
    smooth = smooth_path(np.arange(float(len(boxes))), medians, 1.0)
    # A fitted line can overshoot at an end, even to a negative size.
    return np.clip(smooth, medians.min(axis=0), medians.max(axis=0))


def has_track(table: BoxTable, track: int, frames: Ints) -> bool:
    """Whether the track has a box anywhere from the first of `frames` to the last."""
    span = slice(*np.searchsorted(table.frame, [frames[0], frames[-1] + 1]))
    return bool(np.any(table.track[span] == track))


def subject(track: int) -> str:
    """Name a track as the subject of a sentence."""
    return "A box" if track == NO_TRACK else f"Track {track}"


def _partners(truth: BoxTable, pairs: tuple[Ints, Ints, Floats], score: Floats) -> Ints:
    near = pairs[2] > SAME_PERSON
    row, found, overlap = pairs[0][near], pairs[1][near], pairs[2][near]
    gain, partner = (overlap * (200 + 800 * score[found])).astype(int), np.full(len(truth), -1)
    # All at once, the time would grow with the square of the footage's length.
    for batch in groups(truth.frame[row] // _FRAMES_AT_ONCE, np.arange(len(row))):
        check_cancelled()
        kept = batch[assign_by_gain(row[batch], found[batch], gain[batch])]
        partner[row[kept]] = found[kept]
    return partner


def _in_style(truth: BoxTable, found: BoxTable) -> BoxTable:
    """Fit the detections to the labels' habit of tight or loose boxes, which is no error."""
    sure = found.take(found.score > SURE)
    partner = _partners(truth, touching(truth, sure), sure.score)
    if (paired := partner >= 0).sum() < _LEAST_FOR_STYLE:
        return found
    habit = np.median(change(sure.box[partner[paired]], truth.box[paired]), axis=0)
    return replace(found, box=changed(found.box, habit))
