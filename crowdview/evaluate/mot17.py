"""The MOT17 and MOT20 detection protocols, which leave out hidden people and distractors."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.core.table import BoxTable
from crowdview.evaluate.assignment import assign_by_iou
from crowdview.evaluate.average_precision import raw_at_11_recalls
from crowdview.evaluate.overlaps import find_overlaps
from crowdview.evaluate.rules import MOT17_DISTRACTORS, MatchInput, Protocol
from crowdview.evaluate.visibility import labelled_visibility

LEAST_VISIBLE = 0.5
PEDESTRIAN = {"pedestrian"}
OBJECTS = {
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
MOT20_DISTRACTORS = MOT17_DISTRACTORS | {"non motorized vehicle"}


def mot_protocol(name: str, summary: str, distractors: frozenset[str]) -> Protocol:
    prepare = partial(_prepare, objects=OBJECTS - distractors)
    return Protocol(name, summary, prepare, raw_at_11_recalls, distractors=distractors)


def _prepare(
    truth: BoxTable, detections: BoxTable, classes: Sequence[str], objects: Collection[str]
) -> MatchInput:
    visibility = labelled_visibility(truth)
    hidden = visibility < LEAST_VISIBLE
    # The benchmark does not read its own flag column. Other labels have nothing else to go by.
    pedestrian = of_class(truth, classes, PEDESTRIAN) & ~np.isnan(truth.visibility)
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
        first, second = pairs.first[start:stop], pairs.second[start:stop]
        assigned[first[assign_by_iou(first, second, pairs.iou[start:stop]) & wanted[second]]] = True
    return assigned


def of_class(truth: BoxTable, classes: Sequence[str], names: Collection[str]) -> Flags:
    return np.isin(truth.class_index, [i for i, name in enumerate(classes) if name in names])
