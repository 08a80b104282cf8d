"""What became of each box under a protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import BoxTable
from crowdview.evaluate.frames import describe_frames
from crowdview.evaluate.referee import Referee
from crowdview.evaluate.rules import Outcome, Protocol

NO_MATCH = -1
SCORE_IF_NONE = 1.0


@dataclass(frozen=True, eq=False)
class Matches:
    """What became of each box, row for row. It holds at any cut-off, as the best choose first."""

    protocol: Protocol
    frames: Ints
    """The sorted frames that were scored, empty ones too."""
    truth: BoxTable
    detections: BoxTable
    outcomes: Ints
    """Shape (IoUs of the protocol, detections): an `Outcome`."""
    truth_row: Ints
    """Per detection: the row of `truth` that it hit, or NO_MATCH."""
    counted: Flags
    """Per truth: whether the protocol wants it found. If not, it is never a miss."""
    found_score: Floats
    """Per truth: the score of the detection that hit it, or NaN."""

    def __repr__(self) -> str:
        return (
            f"<Matches: hits {self.found().sum():,}, false alarms {self.false_alarms().sum():,}, "
            f"missed {self.missed().sum():,}; {self.protocol.name} protocol, "
            f"{describe_frames(self.frames)}>"
        )

    @property
    def outcome(self) -> Ints:
        """Per detection: its `Outcome` at the protocol's first IoU."""
        return self.outcomes[0]

    @cached_property
    def by_score(self) -> Ints:
        """The rows of `detections` by falling score. Ties keep their order."""
        if tie_key := self.protocol.tie_key:
            return np.lexsort((tie_key(self.detections.frame), -self.detections.score))
        return np.argsort(-self.detections.score, kind="stable")

    def found(self, cutoff: float = -np.inf) -> Flags:
        """Per truth: whether a detection scoring `cutoff` or more hit it."""
        return self.found_score >= cutoff

    def missed(self, cutoff: float = -np.inf) -> Flags:
        return self.counted & ~self.found(cutoff)

    def false_alarms(self, cutoff: float = -np.inf) -> Flags:
        """Per detection: whether it is a false alarm that scores `cutoff` or more."""
        return (self.outcome == Outcome.FALSE_ALARM) & (self.detections.score >= cutoff)

    def on_frame(self, frame: int) -> "Matches":
        people, shown = self.truth.rows_on(frame), self.detections.rows_on(frame)
        rows = self.truth_row[shown]
        return Matches(
            self.protocol,
            np.array([frame]),
            self.truth.take(people),
            self.detections.take(shown),
            self.outcomes[:, shown],
            np.where(rows == NO_MATCH, NO_MATCH, rows - people.start),
            self.counted[people],
            self.found_score[people],
        )


def match(
    truth: BoxTable,
    detections: BoxTable,
    frames: Ints,
    protocol: Protocol,
    classes: Sequence[str] = (),
) -> Matches:
    """Match the boxes that lie on `frames`. Only `mot17` reads the names of the truth's classes."""
    truth, detections = on_frames(truth, frames), on_frames(detections, frames)
    score = np.where(np.isnan(detections.score), SCORE_IF_NONE, detections.score)
    detections = replace(detections, score=score)
    contest = protocol.prepare(truth, detections, classes)
    outcomes, choice = Referee(contest, protocol).judge(contest.counted)
    hit = outcomes[0] == Outcome.HIT
    truth_row = np.where(hit, choice, NO_MATCH)
    found_score = np.full(len(truth), np.nan)
    found_score[truth_row[hit]] = detections.score[hit]
    return Matches(
        protocol, frames, truth, detections, outcomes, truth_row, contest.counted, found_score
    )


def on_frames(table: BoxTable, frames: Ints) -> BoxTable:
    wanted = np.isin(table.frame, frames)
    return table if wanted.all() else table.take(wanted)
