"""The matching engine, shared by every protocol, the window and the command line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import BoxTable
from crowdview.evaluate.overlaps import Overlaps, find_overlaps
from crowdview.evaluate.rules import Contest, Protocol

NO_MATCH = -1
SCORE_IF_NONE = 1.0


class Outcome(IntEnum):
    FALSE_ALARM = 0
    HIT = 1
    IGNORED = 2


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

    @property
    def outcome(self) -> Ints:
        """Per detection: its `Outcome` at the protocol's first IoU."""
        return self.outcomes[0]

    @property
    def truth_id(self) -> Ints:
        """Per detection: the id of the truth that it hit, or NO_MATCH."""
        return np.append(self.truth.id, NO_MATCH)[self.truth_row]

    @cached_property
    def by_score(self) -> Ints:
        """The rows of `detections` by falling score. Ties keep their order."""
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
    detections = with_scores(detections)
    contest = protocol.prepare(truth, detections, classes)
    order = best_on_each_frame(detections, contest.entered, protocol.cap)
    least = min(*protocol.ious, protocol.region_share or 1)
    pairs = find_overlaps(contest.detections, contest.truth, least)
    if contest.absent is not None:
        pairs = pairs.take(~contest.absent[pairs.second])

    if_unmatched = np.full(len(detections), Outcome.IGNORED, np.int8)
    if_unmatched[order] = Outcome.FALSE_ALARM
    if contest.excused is not None:
        if_unmatched[contest.excused] = Outcome.IGNORED
    if_taken = np.append(np.where(contest.counted, Outcome.HIT, Outcome.IGNORED), 0).astype(np.int8)
    choices = _choose(contest, pairs, order, protocol)
    outcomes = np.stack([np.where(row == NO_MATCH, if_unmatched, if_taken[row]) for row in choices])

    hit = outcomes[0] == Outcome.HIT
    truth_row = np.where(hit, choices[0], NO_MATCH)
    found_score = np.full(len(truth), np.nan)
    found_score[truth_row[hit]] = detections.score[hit]
    return Matches(
        protocol, frames, truth, detections, outcomes, truth_row, contest.counted, found_score
    )


def with_scores(detections: BoxTable) -> BoxTable:
    score = np.where(np.isnan(detections.score), SCORE_IF_NONE, detections.score)
    return replace(detections, score=score)


def on_frames(table: BoxTable, frames: Ints) -> BoxTable:
    wanted = np.isin(table.frame, frames)
    return table if wanted.all() else table.take(wanted)


def best_on_each_frame(detections: BoxTable, wanted: Flags, cap: int | None) -> Ints:
    """The wanted rows, frame by frame and best first, up to `cap` each. Ties keep their order."""
    rows = np.flatnonzero(wanted & ~detections.ignore)
    order = rows[np.lexsort((-detections.score[rows], detections.frame[rows]))]
    if cap is None:
        return order
    frame = detections.frame[order]
    return order[np.arange(len(order)) - np.searchsorted(frame, frame) < cap]


def _choose(contest: Contest, pairs: Overlaps, order: Ints, protocol: Protocol) -> list[Ints]:
    """For each IoU of the protocol, the truth row that each detection takes."""
    from crowdview.evaluate.kernels import take_greedily

    region = contest.region[pairs.second]
    overlap = np.where(region, pairs.inside, pairs.iou)
    starts = np.searchsorted(pairs.first, np.arange(len(contest.detections) + 1))
    # With no second choice the best box decides, even an ignored one.
    preferred = contest.counted if protocol.second_choice else ~contest.region
    choices = []
    for iou in protocol.ious:
        # Rounding can leave two equal boxes just short of an IoU of 1.
        needed = np.where(region, protocol.region_share or iou, iou).clip(max=1 - 1e-10)
        enough = overlap > needed if protocol.strict else overlap >= needed
        choices.append(
            take_greedily(
                order,
                starts,
                pairs.second,
                overlap * enough,
                preferred.copy(),
                contest.shared.copy(),
                protocol.second_choice,
                not protocol.strict,
            )
        )
    return choices
