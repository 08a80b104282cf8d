"""The MOT17 detection protocol, which leaves out hidden people and those that distract."""

from collections.abc import Sequence

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.core.table import BoxTable
from crowdview.evaluate.assignment import assign_by_iou
from crowdview.evaluate.overlaps import find_overlaps
from crowdview.evaluate.rules import Contest
from crowdview.evaluate.visibility import labelled_visibility

LEAST_VISIBLE = 0.5
PEDESTRIAN = {"pedestrian"}
THINGS = {
    "car",
    "bicycle",
    "motorbike",
    "non motorized vehicle",
    "occluder",
    "occluder on the ground",
    "occluder full",
    "crowd",
}
"""MOT17's ignored classes that excuse no detection."""


def prepare_mot17(truth: BoxTable, detections: BoxTable, classes: Sequence[str]) -> Contest:
    visibility = labelled_visibility(truth)
    hidden = visibility < LEAST_VISIBLE
    # The benchmark does not read its own flag column. Other labels have nothing else to go by.
    pedestrian = _of_class(truth, classes, PEDESTRIAN) & ~np.isnan(truth.visibility)
    counted = (pedestrian | ~truth.ignore) & ~truth.region & ~hidden
    excusing = hidden | distractors(truth, classes) & ~pedestrian
    return Contest(
        truth,
        detections,
        counted=counted,
        region=truth.region,
        shared=truth.region,
        entered=~assigned_to(excusing, truth, detections),
        absent=~counted & ~truth.region,
    )


def distractors(truth: BoxTable, classes: Sequence[str]) -> Flags:
    """The ignored boxes on which a detection is no mistake."""
    return truth.ignore & ~_of_class(truth, classes, THINGS)


def assigned_to(wanted: Flags, truth: BoxTable, detections: BoxTable) -> Flags:
    """The detections that fall to `wanted` truth when each frame is matched one to one."""
    pairs = find_overlaps(detections, truth, 0.5)
    pairs = pairs.take((pairs.iou >= 0.5) & ~truth.region[pairs.second])
    frame = detections.frame[pairs.first]
    frames = np.unique(frame[wanted[pairs.second]])
    assigned = np.zeros(len(detections), bool)
    for start, stop in np.searchsorted(frame, np.stack([frames, frames + 1], axis=1)):
        first, second = pairs.first[start:stop], pairs.second[start:stop]
        assigned[first[assign_by_iou(first, second, pairs.iou[start:stop]) & wanted[second]]] = True
    return assigned


def _of_class(truth: BoxTable, classes: Sequence[str], names: set[str]) -> Flags:
    return np.isin(truth.class_index, [i for i, name in enumerate(classes) if name in names])
