"""Who counts under each benchmark, and which detections its ignored truth excuses."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.arrays import Flags, Floats
from crowdview.core.boxes import to_corners, with_aspect
from crowdview.core.table import BoxTable
from crowdview.evaluate.overlaps import (
    MOST_DENSE_CELLS,
    Overlaps,
    assign_by_gain,
    find_overlaps,
    labelled_visibility,
)

CALTECH_ASPECT = 0.41
CALTECH_BOUNDS = (5, 5, 635, 475)
HEIGHT_MARGIN = 1.25
"""A subset keeps detections up to this many times shorter or taller than its people."""

MOT_PEDESTRIAN = {"pedestrian"}
MOT_OBJECTS = {
    "car",
    "bicycle",
    "motorbike",
    "non motorized vehicle",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "crowd",
}
"""The ignored classes that excuse no detection, unless a protocol names them as distractors."""


@dataclass(frozen=True, eq=False)
class MatchInput:
    """Boxes prepared for matching, with a protocol's masks. Rows keep their order."""

    truth: BoxTable
    detections: BoxTable
    counted: Flags
    """The truth that is either found or missed. A detection that takes other truth is ignored."""
    region: Flags
    """The truth whose overlap is the share of a detection inside it, rather than IoU."""
    shared: Flags
    """The truth that any number of detections may take."""
    eligible: Flags
    """The detections that take part. The others are ignored."""
    excluded: Flags | None = None
    """The truth that no detection may take."""


@dataclass(frozen=True)
class Subset:
    """The people who count, by height in pixels and visible share. The limits are included."""

    least_height: float
    least_visible: float
    most_visible: float = np.inf
    most_height: float = np.inf

    def narrow(self, prepared: MatchInput, visible: Floats) -> MatchInput:
        """Turn everyone else into an ignore region, and drop detections of other heights."""
        height, found = prepared.truth.box[:, 3], prepared.detections.box[:, 3]
        counted = prepared.counted & (height >= self.least_height) & (height <= self.most_height)
        counted &= (visible >= self.least_visible) & (visible <= self.most_visible)
        eligible = found >= self.least_height / HEIGHT_MARGIN
        eligible &= found < self.most_height * HEIGHT_MARGIN
        return replace(
            prepared, counted=counted, region=~counted, shared=~counted, eligible=eligible
        )


def as_labelled(truth: BoxTable, detections: BoxTable, _classes: Sequence[str]) -> MatchInput:
    """Count everybody who is not marked as ignored."""
    ignored = truth.ignore | truth.region
    everyone = np.ones(len(detections), bool)
    return MatchInput(truth, detections, ~ignored, truth.region, shared=ignored, eligible=everyone)


def ignored_as_crowds(truth: BoxTable, detections: BoxTable, classes: Sequence[str]) -> MatchInput:
    """Every ignored box acts as a region, as in COCO and CrowdHuman."""
    prepared = as_labelled(truth, detections, classes)
    return replace(prepared, region=~prepared.counted)


def prepare_caltech(
    truth: BoxTable, detections: BoxTable, classes: Sequence[str], subset: Subset, bounded: bool
) -> MatchInput:
    prepared, visible = as_labelled(truth, detections, classes), labelled_visibility(truth)
    if bounded:
        corners = to_corners(truth.box)
        inside = (corners[:, :2] >= CALTECH_BOUNDS[:2]) & (corners[:, 2:] <= CALTECH_BOUNDS[2:])
        prepared = replace(prepared, counted=prepared.counted & inside.all(axis=1))
    # The benchmark gives unoccluded people infinite visibility, to keep them out of `partial`.
    prepared = subset.narrow(prepared, np.where(visible < 1, visible, np.inf))
    box = np.where(prepared.counted[:, None], with_aspect(truth.box, CALTECH_ASPECT), truth.box)
    return replace(
        prepared,
        truth=replace(truth, box=box),
        detections=replace(detections, box=with_aspect(detections.box, CALTECH_ASPECT)),
    )


def prepare_citypersons(
    truth: BoxTable, detections: BoxTable, classes: Sequence[str], subset: Subset
) -> MatchInput:
    visible = np.nan_to_num(labelled_visibility(truth), nan=1)
    return subset.narrow(as_labelled(truth, detections, classes), visible)


def prepare_mot(
    truth: BoxTable,
    detections: BoxTable,
    classes: Sequence[str],
    objects: Collection[str],
    least_visible: float,
) -> MatchInput:
    visibility = labelled_visibility(truth)
    hidden = visibility < least_visible
    # The benchmark does not read its own flag column. Other labels have nothing else to go by.
    pedestrian = of_class(truth, classes, MOT_PEDESTRIAN) & ~np.isnan(truth.visibility)
    counted = (pedestrian | ~truth.ignore) & ~truth.region & ~hidden
    excusing = hidden | (truth.ignore & ~of_class(truth, classes, objects) & ~pedestrian)
    return MatchInput(
        truth,
        detections,
        counted=counted,
        region=truth.region,
        shared=truth.region,
        eligible=~_assigned_to(excusing, truth, detections),
        excluded=~counted & ~truth.region,
    )


def _assigned_to(wanted: Flags, truth: BoxTable, detections: BoxTable) -> Flags:
    """The detections that fall to `wanted` truth when each frame is matched one to one."""
    pairs = find_overlaps(detections, truth, 0.5)
    pairs = pairs.take((pairs.iou >= 0.5) & ~truth.region[pairs.second])
    frame = detections.frame[pairs.first]
    frames = np.unique(frame[wanted[pairs.second]])
    assigned = np.zeros(len(detections), bool)
    for start, stop in np.searchsorted(frame, np.stack([frames, frames + 1], axis=1)):
        here = pairs.take(slice(start, stop))
        assigned[here.first[_assign_as_motchallenge(here) & wanted[here.second]]] = True
    return assigned


def _assign_as_motchallenge(pairs: Overlaps) -> Flags:
    """Choose one frame's pairs as the kit's Hungarian method does, and return their mask.

    It gains the most IoU over the frame's least, with no fewer pairs than a first-fit pass makes.
    """
    from scipy.optimize import linear_sum_assignment

    rows, columns = (
        np.unique(side, return_inverse=True)[1] for side in (pairs.second, pairs.first)
    )
    taken, last = set(), -1
    for row, column in sorted(zip(rows.tolist(), columns.tolist(), strict=True)):
        if row != last and column not in taken:
            taken.add(column)
            last = row
    height, width = rows.max() + 1, columns.max() + 1
    size, gain = height + width - len(taken), pairs.iou - pairs.iou.min() + 1e-12
    if size**2 > MOST_DENSE_CELLS:
        return assign_by_gain(rows, columns, gain)
    # The spare rows and columns, for boxes left unpaired, are too few for a smaller matching.
    matrix = np.zeros((size, size))
    matrix[:height, :width] = -np.inf
    matrix[rows, columns] = gain
    chosen: Flags = linear_sum_assignment(matrix, maximize=True)[1][rows] == columns
    return chosen


def of_class(truth: BoxTable, classes: Sequence[str], names: Collection[str]) -> Flags:
    """Mask of the truth boxes whose class is among `names`."""
    return np.isin(truth.class_index, [i for i, name in enumerate(classes) if name in names])
