"""Greedy matching of detections to truth, shared by every protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import BoxTable
from crowdview.evaluate.frames import describe_frames
from crowdview.evaluate.overlaps import capped_threshold, find_overlaps
from crowdview.evaluate.rules import MatchInput, Outcome, Protocol

NO_MATCH = -1
SCORE_IF_NONE = 1.0


@dataclass(frozen=True, eq=False)
class Matches:
    """The match result of each box. Matching is by falling score, so it holds at any cut-off."""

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
    """Per truth: whether the protocol counts it. If not, it is never a miss."""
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
    """Match the boxes that lie on `frames`. `classes` are the truth's class names."""
    truth, detections = on_frames(truth, frames), on_frames(detections, frames)
    score = np.where(np.isnan(detections.score), SCORE_IF_NONE, detections.score)
    detections = replace(detections, score=score)
    prepared = protocol.prepare(truth, detections, classes)
    outcomes, choice = GreedyMatcher(prepared, protocol).match(prepared.counted)
    hit = outcomes[0] == Outcome.HIT
    truth_row = np.where(hit, choice, NO_MATCH)
    found_score = np.full(len(truth), np.nan)
    found_score[truth_row[hit]] = detections.score[hit]
    return Matches(
        protocol, frames, truth, detections, outcomes, truth_row, prepared.counted, found_score
    )


def on_frames(table: BoxTable, frames: Ints) -> BoxTable:
    wanted = np.isin(table.frame, frames)
    return table if wanted.all() else table.take(wanted)


class GreedyMatcher:
    """Matches detections by falling score. The candidate pairs are computed once."""

    def __init__(self, prepared: MatchInput, protocol: Protocol) -> None:
        self._prepared, self._protocol = prepared, protocol
        detections = prepared.detections
        rows = np.flatnonzero(prepared.eligible & ~detections.ignore)
        order = rows[np.lexsort((-detections.score[rows], detections.frame[rows]))]
        frame = detections.frame[order]
        rank = np.arange(len(order)) - np.searchsorted(frame, frame)
        within_cap = rank < (protocol.cap or len(order))
        self.order: Ints = order[within_cap]
        """The detections that take part, frame by frame and best first. Ties keep their order."""
        self.rank: Ints = rank[within_cap]
        """The rank by score of each of those within its frame, from 0."""

        least = min(protocol.ious[0], protocol.region_share or 1)
        pairs = find_overlaps(prepared.detections, prepared.truth, least)
        if prepared.excluded is not None:
            pairs = pairs.take(~prepared.excluded[pairs.second])
        region = prepared.region[pairs.second]
        overlap = np.where(region, pairs.inside, pairs.iou)
        reach = np.zeros(len(pairs), np.int8)
        exceeds = np.greater if protocol.strict else np.greater_equal
        for iou in protocol.ious:
            needed = capped_threshold(iou)
            share = protocol.region_share
            reach += exceeds(overlap, needed if share is None else np.where(region, share, needed))
        starts = np.append(0, np.bincount(pairs.first, minlength=len(detections)).cumsum())
        self._candidates = starts, pairs.second, overlap, reach

    def match(self, counted: Flags, excused: Flags | None = None) -> tuple[Ints, Ints]:
        """Outcomes in shape (IoUs, detections), and the truth row taken at the first IoU, or -1.

        A detection that is `excused` is ignored, rather than a false alarm, if it takes nothing.
        """
        from crowdview.evaluate.kernels import match_greedily

        prepared, protocol = self._prepared, self._protocol
        if_unmatched = np.full(len(prepared.detections), Outcome.IGNORED, np.int8)
        if_unmatched[self.order] = Outcome.FALSE_ALARM
        if excused is not None:
            if_unmatched[excused] = Outcome.IGNORED
        outcomes = np.tile(if_unmatched, (len(protocol.ious), 1))
        # With no second choice the best box decides, even an ignored one.
        preferred = counted if protocol.second_choice else ~prepared.region
        choice = match_greedily(
            self.order,
            *self._candidates,
            preferred.copy(),
            prepared.shared.copy(),
            np.where(counted, Outcome.HIT, Outcome.IGNORED).astype(np.int8),
            protocol.second_choice,
            not protocol.first_of_equals,
            outcomes,
        )
        return outcomes, choice
