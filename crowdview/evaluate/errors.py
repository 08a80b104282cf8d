"""Four kinds of error, where each one is, and the AP that each kind costs."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.table import Columns
from crowdview.evaluate.evaluation import ap_with_outcomes
from crowdview.evaluate.matching import NO_MATCH, Matches
from crowdview.evaluate.overlaps import capped_threshold, find_overlaps
from crowdview.evaluate.protocols import MatchOutcome

BACKGROUND_IOU = 0.1


class ErrorKind(IntEnum):
    MISSED = 0
    BACKGROUND = 1
    DUPLICATE = 2
    BADLY_PLACED = 3

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False)
class Errors(Columns):
    """One row per miss or false alarm, in frame order."""

    kind: Ints
    frame: Ints
    id: Ints
    """Of the truth for a miss, else of the detection."""
    box: Boxes
    score: Floats
    """For a miss, that of the detection under the cut-off which hits it, or NaN."""

    def per_frame(self) -> tuple[Ints, Ints]:
        """The frames that have errors, and their counts in shape (frames, kinds)."""
        frames, rows = np.unique(self.frame, return_inverse=True)
        counts = np.zeros((len(frames), len(ErrorKind)), np.int64)
        np.add.at(counts, (rows, self.kind), 1)
        return frames, counts


class ErrorAnalysis:
    """Classifies the false alarms once, at the protocol's first IoU, for use at any cut-off."""

    def __init__(self, matches: Matches) -> None:
        self._matches = matches
        detections = matches.detections
        false_alarms = np.flatnonzero(matches.false_alarms())
        pairs = find_overlaps(detections.take(false_alarms), matches.truth, BACKGROUND_IOU)
        pairs = pairs.take(matches.counted[pairs.second] & (pairs.iou >= BACKGROUND_IOU))
        nearest = pairs.greatest_iou()
        self._nearest_truth = np.full(len(detections), NO_MATCH)
        self._nearest_truth[false_alarms[nearest.first]] = nearest.second

        taken = matches.found_score[pairs.second] >= detections.score[false_alarms[pairs.first]]
        close = pairs.iou >= capped_threshold(matches.protocol.ious[0])
        self._kind = np.full(len(detections), -1)
        self._kind[false_alarms] = ErrorKind.BACKGROUND
        self._kind[false_alarms[nearest.first]] = ErrorKind.BADLY_PLACED
        self._kind[false_alarms[pairs.first[taken & close]]] = ErrorKind.DUPLICATE

    def at(self, cutoff: float = -np.inf) -> Errors:
        """Every miss and false alarm of that operating point."""
        matches = self._matches
        missed, false_alarms = matches.missed(cutoff), matches.false_alarms(cutoff)
        people, shown = matches.truth.take(missed), matches.detections.take(false_alarms)
        kinds = np.full(len(people), ErrorKind.MISSED)
        errors = Errors.concatenate(
            [
                Errors(kinds, people.frame, people.id, people.box, matches.found_score[missed]),
                Errors(self._kind[false_alarms], shown.frame, shown.id, shown.box, shown.score),
            ]
        )
        return errors.take(np.argsort(errors.frame, kind="stable"))

    def ap_costs(self) -> dict[ErrorKind, float]:
        """The AP gained by fixing each kind alone. Empty when there is no truth.

        A badly placed detection is moved onto its person, if nobody else found them. Other false
        alarms are removed. So are the missed people whom no badly placed detection accounts for.
        """
        matches = self._matches
        people = int(matches.counted.sum())
        ap = ap_with_outcomes(matches, matches.outcome, people)
        if ap is None:
            return {}
        movable = self._movable()
        within_reach = int(matches.found().sum()) + len(movable)
        fixed = {ErrorKind.MISSED: ap_with_outcomes(matches, matches.outcome, within_reach)}
        for kind in (ErrorKind.BACKGROUND, ErrorKind.DUPLICATE, ErrorKind.BADLY_PLACED):
            outcome = np.where(self._kind == kind, MatchOutcome.IGNORED, matches.outcome)
            if kind is ErrorKind.BADLY_PLACED:
                outcome[movable] = MatchOutcome.HIT
            fixed[kind] = ap_with_outcomes(matches, outcome, people)
        # With nobody within reach, the misses are the whole of the loss.
        return {kind: (1.0 if new is None else new) - ap for kind, new in fixed.items()}

    def _movable(self) -> Ints:
        """The best badly placed detection of each missed person."""
        ranked = self._matches.by_score
        rows = ranked[self._kind[ranked] == ErrorKind.BADLY_PLACED]
        rows = rows[self._matches.missed()[self._nearest_truth[rows]]]
        return rows[np.unique(self._nearest_truth[rows], return_index=True)[1]]
