"""COCO's twelve summary figures."""

from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import area
from crowdview.core.table import BoxTable
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.matching import GreedyMatcher, Matches
from crowdview.evaluate.rules import Outcome
from crowdview.formats.attributes import AREA

SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
CAPS = (1, 10, 100)


def coco_summary(matches: Matches) -> dict[str, float | None]:
    """COCO's AP and AR figures. None stands for pycocotools' -1: there is no such truth."""
    protocol, evaluation = matches.protocol, Evaluation.of(matches)
    at_iou = dict(zip(protocol.ious, evaluation.ap_by_iou, strict=False))
    matcher = GreedyMatcher(protocol.prepare(matches.truth, matches.detections, ()), protocol)
    truth_area, found_area = _labelled_area(matches.truth), area(matches.detections.box)
    sized = {}
    for name, (least, most) in SIZES.items():
        # Matched again, since a detection prefers people of the wanted size to any others.
        counted = matches.counted & (truth_area >= least) & (truth_area <= most)
        outcomes, _ = matcher.match(counted, excused=(found_area < least) | (found_area > most))
        ranked = outcomes.take(matches.by_score, axis=1)
        sized[name] = replace(evaluation, people=int(counted.sum()), outcomes=ranked)
    capped = {cap: matches.outcomes.take(matcher.order[matcher.rank < cap], axis=1) for cap in CAPS}
    return {
        "ap": evaluation.ap,
        "ap50": at_iou.get(0.5),
        "ap75": at_iou.get(0.75),
        **{f"ap_{name}": part.ap for name, part in sized.items()},
        **{f"ar{cap}": _average_recall(part, evaluation.people) for cap, part in capped.items()},
        **{
            f"ar_{name}": _average_recall(part.outcomes, part.people)
            for name, part in sized.items()
        },
    }


def _labelled_area(truth: BoxTable) -> Floats:
    """A COCO file gives the area of the person's mask, which is less than that of the box."""
    areas = area(truth.box)
    for row in np.flatnonzero(truth.attributes):
        if isinstance(labelled := truth.attributes[row].get(AREA), int | float):
            areas[row] = labelled
    return areas


def _average_recall(outcomes: Ints, people: int) -> float | None:
    hits = int(np.count_nonzero(outcomes == int(Outcome.HIT)))
    return hits / people / len(outcomes) if people else None
