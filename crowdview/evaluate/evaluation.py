"""AP, curves and operating points for one set of detections under one protocol."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from operator import neg

import numpy as np

from crowdview.core.arrays import Floats, Ints
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.evaluate.matching import Matches, describe_frames, match, scored_frames
from crowdview.evaluate.protocols import MatchOutcome, Protocol, choose_protocol, fitted

# NumPy compares an array with a plain int several times faster than with an enum member.
_HIT, _IGNORED = int(MatchOutcome.HIT), int(MatchOutcome.IGNORED)


@dataclass(frozen=True)
class OperatingPoint:
    """The counts among detections that score `cutoff` or more. A ratio of nothing is 0."""

    cutoff: float
    true_positives: int
    false_positives: int
    missed: int
    frame_count: int

    @property
    def precision(self) -> float:
        return self.true_positives / max(self.true_positives + self.false_positives, 1)

    @property
    def recall(self) -> float:
        return self.true_positives / max(self.true_positives + self.missed, 1)

    @property
    def f1(self) -> float:
        twice = 2 * self.true_positives
        return twice / max(twice + self.false_positives + self.missed, 1)

    @property
    def miss_rate(self) -> float:
        return 1 - self.recall

    @property
    def fppi(self) -> float:
        return self.false_positives / max(self.frame_count, 1)


@dataclass(frozen=True, eq=False)
class Curve:
    """Running counts after each hit or false alarm, by falling score."""

    scores: Floats
    true_positives: Ints
    false_positives: Ints
    people: int
    frame_count: int

    def __repr__(self) -> str:
        return f"<Curve: points {len(self):,}, people {self.people:,}, frames {self.frame_count:,}>"

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def precision(self) -> Floats:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def recall(self) -> Floats:
        return self.true_positives / max(self.people, 1)

    @property
    def miss_rate(self) -> Floats:
        return 1 - self.recall

    @property
    def fppi(self) -> Floats:
        """False positives per image."""
        return self.false_positives / max(self.frame_count, 1)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """AP, curves and counts, computed on first use. It is immutable, so any thread may read it."""

    rules: Protocol
    frames: Ints
    people: int
    """The truth boxes that count."""
    scores: Floats
    """Of every detection, falling."""
    outcomes: Ints
    """Shape (IoUs, detections), in the order of `scores`."""
    sequence_count: int = 1
    """More than one where sequences were joined end to end, and `frames` runs through them all."""

    @classmethod
    def of(cls, matches: Matches) -> "Evaluation":
        """Rank the matched detections by score."""
        order = matches.by_score
        return cls(
            matches.protocol,
            matches.frames,
            int(matches.counted.sum()),
            matches.detections.score[order],
            matches.outcomes.take(order, axis=1),
        )

    def __repr__(self) -> str:
        figure = "no truth" if self.ap is None else f"AP {self.ap:.4f}"
        counts = f"people {self.people:,}, detections {len(self.scores):,}"
        return f"<Evaluation: {figure}; {counts}; {self.description}>"

    @property
    def protocol(self) -> str:
        return self.rules.name

    @property
    def iou(self) -> float:
        """The IoU of the curve and the counts. Under `coco`, AP is a mean over ten."""
        return self.rules.ious[0]

    @property
    def iou_text(self) -> str:
        ious = self.rules.ious
        return f"{ious[0]:g}" if len(ious) == 1 else f"{ious[0]:.2f}:{ious[-1]:.2f}"

    @property
    def frames_text(self) -> str:
        if self.sequence_count > 1:
            return f"{len(self.frames):,} frames of {self.sequence_count} sequences"
        return describe_frames(self.frames)

    @property
    def description(self) -> str:
        """Protocol, IoU and frames: to be shown with every figure."""
        return f"{self.protocol} protocol, IoU {self.iou_text}, {self.frames_text}"

    @cached_property
    def ap_by_iou(self) -> tuple[float, ...]:
        """AP at each IoU of the protocol; empty when there is no truth."""
        if not self.people:
            return ()
        return tuple(
            self.rules.average_precision(_precision_at_hits(outcome), self.people)
            for outcome in self.outcomes
        )

    @property
    def ap(self) -> float | None:
        """Average precision, as a mean over the protocol's IoUs. None when there is no truth."""
        return float(np.mean(self.ap_by_iou)) if self.people else None

    @property
    def log_average_miss_rate(self) -> float | None:
        if not self.people:
            return None
        return self.rules.log_average_miss_rate(self.curve.fppi, self.curve.miss_rate)

    @cached_property
    def curve(self) -> Curve:
        """The curve, with a point for every hit and false alarm. To draw it, thin it first."""
        counts = self.outcomes[0] != _IGNORED
        hits = np.cumsum(self.outcomes[0][counts], dtype=np.int64)
        false_alarms = np.arange(1, len(hits) + 1) - hits
        return Curve(self.scores[counts], hits, false_alarms, self.people, len(self.frames))

    def thinned_curve(self, points: int = 2000) -> Curve:
        """At most that many points of the curve, closest together where the scores are high."""
        outcome = self.outcomes[0]
        if len(outcome) <= points:
            return self.curve
        ends = np.unique(np.ceil(np.linspace(0, 1, points + 1)[1:] ** 2 * len(outcome)).astype(int))
        starts = np.append(0, ends[:-1])
        hits, counts = (
            np.add.reduceat(flags, starts, dtype=np.int32).cumsum()
            for flags in (outcome == _HIT, outcome != _IGNORED)
        )
        new = np.diff(counts, prepend=0) > 0
        scores = self.scores[ends[new] - 1]
        return Curve(scores, hits[new], (counts - hits)[new], self.people, len(self.frames))

    def at(self, cutoff: float = -np.inf) -> OperatingPoint:
        """The counts among detections that score `cutoff` or more."""
        shown = self.outcomes[0, : bisect_right(self.scores, -cutoff, key=neg)]
        hits = int(np.count_nonzero(shown == _HIT))
        false_alarms = len(shown) - int(np.count_nonzero(shown))
        return OperatingPoint(cutoff, hits, false_alarms, self.people - hits, len(self.frames))

    def best_f1(self) -> OperatingPoint:
        """The highest cut-off with the best F1. With no detections, its cut-off is 0."""
        curve = self.curve
        if not len(curve):
            return self.at(0.0)
        f1 = curve.true_positives / (curve.true_positives + curve.false_positives + self.people)
        # No cut-off can fall between two equal scores.
        f1[:-1][curve.scores[:-1] == curve.scores[1:]] = -1
        return self.at(float(curve.scores[f1.argmax()]))


def ap_with_outcomes(matches: Matches, outcome: Ints, people: int) -> float | None:
    """The AP if the detections had these outcomes and the truth had this many people."""
    precision = _precision_at_hits(outcome[matches.by_score])
    return matches.protocol.average_precision(precision, people) if people else None


def _precision_at_hits(outcome: Ints) -> Floats:
    ranks = np.flatnonzero(outcome[outcome != _IGNORED] == _HIT)
    ranks += 1
    precision = np.arange(1.0, len(ranks) + 1)
    precision /= ranks
    return precision


def match_labels(
    truth: Labels,
    detections: Labels,
    *,
    protocol: str | Protocol = "paper",
    iou: float | None = None,
    frames: Iterable[int] = ALL_FRAMES,
) -> Matches:
    """Match the people on those of `frames` that are both labelled and analysed."""
    return match(
        truth.people(),
        detections.people(),
        scored_frames(truth, detections, frames),
        fitted(choose_protocol(protocol, iou), truth, detections),
        truth.classes,
    )


def evaluate(
    truth: Labels,
    detections: Labels,
    *,
    protocol: str | Protocol = "paper",
    iou: float | None = None,
    frames: Iterable[int] = ALL_FRAMES,
) -> Evaluation:
    """Score the people on those of `frames` that are both labelled and analysed."""
    return Evaluation.of(match_labels(truth, detections, protocol=protocol, iou=iou, frames=frames))
