"""COCO's twelve summary figures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import area
from crowdview.core.table import BoxTable
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.matching import Matches, Outcome, best_on_each_frame, match
from crowdview.evaluate.protocols import PROTOCOLS
from crowdview.evaluate.rules import Contest
from crowdview.formats.attributes import AREA

SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
CAPS = (1, 10, 100)


def coco_summary(matches: Matches) -> dict[str, float | None]:
    """From matches under `coco`. None stands where pycocotools gives -1: there is no such truth."""
    evaluation = Evaluation.of(matches)
    at_iou = dict(zip(matches.protocol.ious, evaluation.ap_by_iou, strict=False))
    labelled_area = _labelled_area(matches.truth)
    sized = {name: _within(matches, labelled_area, *limits) for name, limits in SIZES.items()}
    everyone = np.ones(len(matches.detections), bool)
    capped = {cap: best_on_each_frame(matches.detections, everyone, cap) for cap in CAPS}
    return {
        "ap": evaluation.ap,
        "ap50": at_iou.get(0.5),
        "ap75": at_iou.get(0.75),
        **{f"ap_{name}": Evaluation.of(part).ap for name, part in sized.items()},
        **{f"ar{cap}": _average_recall(matches, rows) for cap, rows in capped.items()},
        **{f"ar_{name}": _average_recall(part) for name, part in sized.items()},
    }


def _within(matches: Matches, truth_area: Floats, least: float, most: float) -> Matches:
    """Matched again, since a detection prefers people of the wanted size to any others."""

    def prepare(truth: BoxTable, detections: BoxTable, classes: Sequence[str]) -> Contest:
        contest = PROTOCOLS["coco"].prepare(truth, detections, classes)
        found_area = area(detections.box)
        return replace(
            contest,
            counted=contest.counted & (truth_area >= least) & (truth_area <= most),
            excused=(found_area < least) | (found_area > most),
        )

    protocol = replace(matches.protocol, prepare=prepare)
    return match(matches.truth, matches.detections, matches.frames, protocol)


def _labelled_area(truth: BoxTable) -> Floats:
    """A COCO file gives the area of the person's mask, which is less than that of the box."""
    areas = area(truth.box)
    for row, attributes in enumerate(truth.attributes):
        if attributes and isinstance(attributes.get(AREA), int | float):
            areas[row] = attributes[AREA]
    return areas


def _average_recall(matches: Matches, rows: Ints | slice = slice(None)) -> float | None:
    people = int(matches.counted.sum())
    hits = int(np.count_nonzero(matches.outcomes[:, rows] == int(Outcome.HIT)))
    return hits / people / len(matches.outcomes) if people else None
