"""Choosing the frames to score, and greedy matching of detections to truth on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate.overlaps import capped_threshold, find_overlaps
from crowdview.evaluate.protocols import MatchOutcome, Protocol
from crowdview.evaluate.selection import MatchInput

MOST_FRAMES = 10_000_000

NO_MATCH = -1
SCORE_IF_NONE = 1.0


def scored_frames(truth: Labels, detections: Labels, frames: Iterable[int] = ALL_FRAMES) -> Ints:
    """The sorted `frames` that are both labelled and analysed.

    Where both files cover every frame, the footage is taken to end at the last that either names.
    """
    listed = [labels.covered for labels in (truth, detections) if labels.covered is not None]
    last = max(last_frame(truth), last_frame(detections))
    if not (isinstance(frames, range) and frames.step > 0 and frames.start >= 1):
        chosen = np.array(list(frames))
        if len(chosen) and (chosen.dtype.kind not in "iu" or chosen.min() < 1):
            raise CrowdviewError("Frames must be whole numbers, counted from 1.")
        listed, frames = [*listed, chosen] if listed else [chosen[chosen <= last]], ALL_FRAMES
    if not listed:
        frames = range(frames.start, min(frames.stop, last + 1), frames.step)
        if len(frames) > MOST_FRAMES:
            raise CrowdviewError(
                advised(
                    f"The labels run to frame {last:,}, and at most {MOST_FRAMES:,} frames can be "
                    "scored at once.",
                    command_line="Choose some with --frames.",
                )
            )
        return np.arange(frames.start, frames.stop, frames.step)
    both = np.unique(reduce(np.intersect1d, listed)).astype(np.int64)
    both = both[(both >= frames.start) & (both < frames.stop)]
    return both[(both - frames.start) % frames.step == 0]


def describe_frames(frames: Ints) -> str:
    """Describe sorted frame numbers briefly, such as "frames 1 to 250"."""
    if not len(frames):
        return "no frames"
    first, last, count = int(frames[0]), int(frames[-1]), len(frames)
    if count == 1:
        return f"frame {first}"
    if count == last - first + 1:
        return f"frames {first} to {last}"
    return f"{count:,} frames from {first} to {last}"


def last_frame(labels: Labels) -> int:
    """The last frame that the labels mention, or 0."""
    return max(int(labels.boxes.frame.max(initial=0)), max(labels.frames, default=0))


@dataclass(frozen=True, eq=False)
class Matches:
    """The match result of each box. Matching is by falling score, so it holds at any cut-off."""

    protocol: Protocol
    frames: Ints
    """The sorted frames that were scored, empty ones too."""
    truth: BoxTable
    detections: BoxTable
    outcomes: Ints
    """Shape (IoUs of the protocol, detections): an `MatchOutcome`."""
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
        """Per detection: its `MatchOutcome` at the protocol's first IoU."""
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
        """Per truth: whether it counts, and no detection scoring `cutoff` or more hit it."""
        return self.counted & ~self.found(cutoff)

    def false_alarms(self, cutoff: float = -np.inf) -> Flags:
        """Per detection: whether it is a false alarm that scores `cutoff` or more."""
        return (self.outcome == MatchOutcome.FALSE_ALARM) & (self.detections.score >= cutoff)

    def on_frame(self, frame: int) -> "Matches":
        """The matches of one frame, with rows renumbered from 0."""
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
    prepared = protocol.inputs(truth, detections, classes)
    outcomes, choice = GreedyMatcher(prepared, protocol).match(prepared.counted)
    hit = outcomes[0] == MatchOutcome.HIT
    truth_row = np.where(hit, choice, NO_MATCH)
    found_score = np.full(len(truth), np.nan)
    found_score[truth_row[hit]] = detections.score[hit]
    return Matches(
        protocol, frames, truth, detections, outcomes, truth_row, prepared.counted, found_score
    )


def on_frames(table: BoxTable, frames: Ints) -> BoxTable:
    """The rows of the table that lie on these frames."""
    wanted = np.isin(table.frame, frames)
    return table if wanted.all() else table.take(wanted)


class GreedyMatcher:
    """Matches detections by falling score. The candidate pairs are computed once."""

    def __init__(self, prepared: MatchInput, protocol: Protocol) -> None:
        self._prepared, self._protocol = prepared, protocol
        detections = prepared.detections
        rows = np.flatnonzero(~detections.ignore)
        order = rows[np.lexsort((-detections.score[rows], detections.frame[rows]))]
        frame = detections.frame[order]
        rank = np.arange(len(order)) - np.searchsorted(frame, frame)
        # The cap comes first, as in CityPersons' kit.
        taking_part = (rank < (protocol.cap or len(order))) & prepared.eligible[order]
        self.order: Ints = order[taking_part]
        """The detections that take part, frame by frame and best first. Ties keep their order."""
        self.rank: Ints = rank[taking_part]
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
        if_unmatched = np.full(len(prepared.detections), MatchOutcome.IGNORED, np.int8)
        if_unmatched[self.order] = MatchOutcome.FALSE_ALARM
        if excused is not None:
            if_unmatched[excused] = MatchOutcome.IGNORED
        outcomes = np.tile(if_unmatched, (len(protocol.ious), 1))
        # With no second choice the best box decides, even an ignored one.
        preferred = counted if protocol.second_choice else ~prepared.region
        choice = match_greedily(
            self.order,
            *self._candidates,
            preferred.copy(),
            prepared.shared.copy(),
            np.where(counted, MatchOutcome.HIT, MatchOutcome.IGNORED).astype(np.int8),
            protocol.second_choice,
            not protocol.first_of_equals,
            outcomes,
        )
        return outcomes, choice
