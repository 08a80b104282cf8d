"""Every figure of an evaluation as plain rows, ready for JSON, CSV or the terminal."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.boxes import area
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate.breakdown import OF_PEOPLE, Breakdown, by_category
from crowdview.evaluate.comparison import RunComparison, compare
from crowdview.evaluate.errors import ErrorAnalysis, ErrorKind
from crowdview.evaluate.evaluation import Curve, Evaluation, match_labels
from crowdview.evaluate.jaccard import best_jaccard_index
from crowdview.evaluate.matching import GreedyMatcher, Matches
from crowdview.evaluate.notices import caveats
from crowdview.evaluate.protocols import MatchOutcome, Protocol
from crowdview.evaluate.tracking import score_tracks
from crowdview.formats.attributes import AREA

Row = dict[str, Any]

COCO_SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
COCO_CAPS = (1, 10, 100)


def context_row(evaluation: Evaluation) -> Row:
    """The protocol, frames and IoU (of the curve and counts) that go with every export."""
    return {
        "protocol": evaluation.protocol,
        "iou": evaluation.iou,
        "frames": evaluation.frames_text,
    }


def summary_row(matches: Matches, classes: Sequence[str], cutoff: float) -> Row:
    """The headline figures. The cut-off applies to counts and tracks, and never to AP."""
    evaluation = Evaluation.of(matches)
    point, best, people = evaluation.at(cutoff), evaluation.best_f1(), evaluation.people
    row = context_row(evaluation) | {
        "frame_count": len(evaluation.frames),
        "people": people,
        "ap": evaluation.ap,
        "ap_iou": evaluation.iou_text,
        "log_average_miss_rate": evaluation.log_average_miss_rate,
        "cutoff": cutoff if np.isfinite(cutoff) else None,
        "true_positives": point.true_positives,
        "false_positives": point.false_positives,
        "missed": point.missed,
        "precision": point.precision if point.true_positives + point.false_positives else None,
        "recall": point.recall if people else None,
        "f1": point.f1 if people else None,
        "best_f1": best.f1 if people else None,
        "best_f1_cutoff": best.cutoff if best.true_positives else None,
    }
    if evaluation.protocol == "coco":
        row |= coco_summary(matches)
    if matches.protocol.has_jaccard_index:
        row["jaccard_index"], row["jaccard_threshold"] = best_jaccard_index(matches) or (None, None)
    if tracks := score_tracks(matches, classes, cutoff):
        row |= asdict(tracks)
    return row


def break_down(matches: Matches, by: str, cutoff: float = -np.inf) -> Breakdown:
    """Group the results by visibility, height, crowding or an attribute of the detections."""
    if by in OF_PEOPLE:
        return OF_PEOPLE[by](matches, cutoff)
    attributes = [given or {} for given in matches.detections.attributes]
    known = sorted(set().union(*attributes))
    if attributes and by not in known:
        raise CrowdviewError(
            f"The detections have no attribute '{by}'. "
            f"Choose from {', '.join([*OF_PEOPLE, *known[:20]])}."
        )
    return by_category(
        matches, by, [str(given.get(by, "not given")) for given in attributes], cutoff
    )


def breakdown_rows(breakdown: Breakdown) -> list[Row]:
    return [
        {
            "by": breakdown.by,
            "group": group.name,
            "people": group.people,
            "true_positives": group.true_positives,
            "false_positives": group.false_positives,
            "recall": group.recall,
            "precision": group.precision,
            "ap": group.ap,
            "estimated": breakdown.estimated > 0,
        }
        for group in breakdown.groups
    ]


def error_tables(matches: Matches, cutoff: float = -np.inf) -> dict[str, list[Row]]:
    """The tables of errors by kind, with their cost in AP, and of errors per frame."""
    analysis = ErrorAnalysis(matches)
    costs = analysis.ap_costs()
    frames, counts = analysis.at(cutoff).per_frame()
    keys = [kind.name.lower() for kind in ErrorKind]
    return {
        "errors": [
            {"kind": kind.label, "count": int(counts[:, kind].sum()), "ap_cost": costs.get(kind)}
            for kind in ErrorKind
        ],
        "errors_per_frame": [
            {"frame": frame, **dict(zip(keys, row, strict=True))}
            for frame, row in zip(frames.tolist(), counts.tolist(), strict=True)
        ],
    }


def comparison_row(comparison: RunComparison) -> Row:
    low, high = comparison.interval or (None, None)
    return {
        "compared_frames": comparison.run.frames_text,
        "ap": comparison.run.ap,
        "baseline_ap": comparison.baseline.ap,
        "ap_difference": comparison.difference,
        "interval_low": low,
        "interval_high": high,
        "block_frames": comparison.block_frames,
        "gained": len(comparison.gained),
        "lost": len(comparison.lost),
        "cutoff": comparison.cutoffs[0],
        "baseline_cutoff": comparison.cutoffs[1],
    }


def changed_people_columns(comparison: RunComparison) -> dict[str, list[Any]]:
    """The people gained and lost, with the box that each run has on them, or None."""
    changed, sides = comparison.changed, ("x", "y", "width", "height")
    numbers = dict(zip(sides, changed.box.T, strict=True))
    for index, run in enumerate(("run", "baseline")):
        values = (*changed.nearest[:, index].T, changed.scores[:, index])
        numbers |= {f"{run}_{n}": v for n, v in zip((*sides, "score"), values, strict=True)}
    return {
        "change": np.where(changed.gained, "gained", "lost").tolist(),
        "frame": changed.frame.tolist(),
        "track": changed.track.tolist(),
        **{
            name: [None if np.isnan(v) else v for v in each.tolist()]
            for name, each in numbers.items()
        },
    }


def curve_rows(curve: Curve) -> list[Row]:
    """One row for each cut-off that makes a difference."""
    columns = {
        "cutoff": curve.scores,
        "true_positives": curve.true_positives,
        "false_positives": curve.false_positives,
        "precision": curve.precision,
        "recall": curve.recall,
        "miss_rate": curve.miss_rate,
        "fppi": curve.fppi,
    }
    last_of_tie = np.diff(curve.scores, append=-np.inf) != 0
    values = zip(*(column[last_of_tie].tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


@dataclass(frozen=True)
class ReportSpec:
    """What a report covers: the protocol, frames, cut-off and optional tables."""

    protocol: Protocol
    frames: range = ALL_FRAMES
    cutoff: float | None = None
    """For counts, errors, tracks and the comparison."""
    by: Sequence[str] = ()
    errors: bool = False
    curve: bool = False
    default_cutoff: float = -np.inf
    """Stands in for a missing `cutoff`, except that runs are then compared at their best F1."""

    def build(
        self, truth: Labels, detections: Labels, baseline: Labels | None = None
    ) -> tuple[Row, list[Evaluation]]:
        """The report, and the evaluations to plot: the run's, then the baseline's."""
        cutoff = self.default_cutoff if self.cutoff is None else self.cutoff
        matches = match_labels(truth, detections, protocol=self.protocol, frames=self.frames)
        evaluations = [Evaluation.of(matches)]
        result = summary_row(matches, truth.classes, cutoff)
        notices = result["notices"] = caveats(matches)
        for by in self.by:
            breakdown = break_down(matches, by, cutoff)
            result.setdefault("breakdown", []).extend(breakdown_rows(breakdown))
            if breakdown.estimated:
                notices.append(
                    f"Visibility is not labelled for {breakdown.estimated:,} of the "
                    f"{result['people']:,} people, so it was estimated from nearer boxes."
                )
        if self.errors:
            result |= error_tables(matches, cutoff)
        if self.curve:
            result["curve"] = curve_rows(evaluations[0].curve)
        if baseline is not None:
            other = match_labels(truth, baseline, protocol=self.protocol, frames=self.frames)
            cutoffs = None if self.cutoff is None else (cutoff, cutoff)
            comparison = compare(matches, other, truth.classes, cutoffs)
            result["comparison"] = comparison_row(comparison)
            evaluations = [comparison.run, comparison.baseline]
        return result, evaluations


def coco_summary(matches: Matches) -> dict[str, float | None]:
    """COCO's twelve AP and AR figures. None stands for pycocotools' -1: there is no such truth."""
    protocol, evaluation = matches.protocol, Evaluation.of(matches)
    at_iou = dict(zip(protocol.ious, evaluation.ap_by_iou, strict=False))
    matcher = GreedyMatcher(protocol.inputs(matches.truth, matches.detections, ()), protocol)
    truth_area, found_area = _labelled_area(matches.truth), area(matches.detections.box)
    sized = {}
    for name, (least, most) in COCO_SIZES.items():
        # Matched again, since a detection prefers people of the wanted size to any others.
        counted = matches.counted & (truth_area >= least) & (truth_area <= most)
        outcomes, _ = matcher.match(counted, excused=(found_area < least) | (found_area > most))
        ranked = outcomes.take(matches.by_score, axis=1)
        sized[name] = replace(evaluation, people=int(counted.sum()), outcomes=ranked)
    capped = {
        cap: matches.outcomes.take(matcher.order[matcher.rank < cap], axis=1) for cap in COCO_CAPS
    }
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
    hits = int(np.count_nonzero(outcomes == int(MatchOutcome.HIT)))
    return hits / people / len(outcomes) if people else None
