"""A score that follows edits and incoming detections, matching only the frames that change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.matching import Matches, match
from crowdview.evaluate.protocols import MatchOutcome, Protocol, choose_protocol, fitted


@dataclass(frozen=True, eq=False)
class FrameCounts:
    """An evaluation with each count's frame, which gives errors per frame at any cut-off."""

    evaluation: Evaluation
    people: Ints
    """On each of the evaluation's frames."""
    frame_by_rank: Ints
    """For each of the evaluation's scores."""

    def errors(self, cutoff: float, frame_count: int) -> Ints:
        """Shape (2, frame_count): the misses and the false alarms of each frame from the first."""
        evaluation = self.evaluation
        shown = evaluation.scores >= cutoff
        frames, outcome = self.frame_by_rank[shown] - 1, evaluation.outcomes[0, shown]
        hits, false_alarms = (
            np.bincount(frames[outcome == int(kind)], minlength=frame_count)
            for kind in (MatchOutcome.HIT, MatchOutcome.FALSE_ALARM)
        )
        missed = -hits
        missed[evaluation.frames - 1] += self.people
        return np.stack([missed, false_alarms])


class LiveScore:
    """An evaluation that is updated frame by frame.

    Give it only frames that are both labelled and analysed, and only `Labels.people()`.
    Change it from one thread at a time. The first change in a process loads the compiled kernels,
    so make that one (even with no frames) off the interface thread.
    """

    def __init__(
        self,
        protocol: str | Protocol = "paper",
        iou: float | None = None,
        classes: Sequence[str] = (),
    ) -> None:
        """`classes` are the truth's `Labels.classes`, which `mot17` and `mot20` need."""
        self._rules = choose_protocol(protocol, iou)
        self._classes = classes
        self._batch_of_frame: dict[int, Matches] = {}
        nothing = np.zeros(0, np.int64)
        self._people_per_frame: Ints = nothing
        self._frame_by_rank: Ints = nothing
        outcomes = np.zeros((len(self._rules.ious), 0), np.int8)
        self._evaluation = Evaluation(self._rules, nothing, 0, np.zeros(0), outcomes)

    @classmethod
    def for_truth(
        cls, truth: Labels, protocol: str | Protocol = "paper", iou: float | None = None
    ) -> "LiveScore":
        """An empty score that uses the truth's class names and image ids, as `evaluate` does."""
        return cls(fitted(choose_protocol(protocol, iou), truth), classes=truth.classes)

    def evaluation(self) -> Evaluation:
        """The score as it stands. Later changes leave the returned object alone."""
        return self._evaluation

    def frame_counts(self) -> FrameCounts:
        """The evaluation, with the frame that each count comes from."""
        return FrameCounts(self._evaluation, self._people_per_frame, self._frame_by_rank)

    def matches(self, frame: int) -> Matches | None:
        """One frame's matches, row for row with its tables. None if it is not scored."""
        batch = self._batch_of_frame.get(frame)
        return None if batch is None else batch.on_frame(frame)

    def set_frames(self, frames: ArrayLike, truth: BoxTable, detections: BoxTable) -> None:
        """Add or replace frames. Rows on other frames are skipped."""
        changed = np.unique(np.asarray(frames, np.int64))
        batch = match(truth, detections, changed, self._rules, self._classes)
        self._replace(changed, batch)
        self._batch_of_frame.update(dict.fromkeys(changed.tolist(), batch))

    def drop_frames(self, frames: ArrayLike) -> None:
        """Take frames out of the score."""
        dropped, empty = np.unique(np.asarray(frames, np.int64)), BoxTable.build()
        self._replace(dropped, match(empty, empty, dropped[:0], self._rules))
        for frame in dropped.tolist():
            self._batch_of_frame.pop(frame, None)

    def _replace(self, changed: Ints, batch: Matches) -> None:
        """Take out all that is on the changed frames, and put the batch in."""
        old = self._evaluation
        kept = ~_among(old.frames, changed)
        people = np.diff(
            np.searchsorted(batch.truth.frame[batch.counted], batch.frames, "right"), prepend=0
        )
        places = np.searchsorted(old.frames[kept], batch.frames)
        frames = np.insert(old.frames[kept], places, batch.frames)
        self._people_per_frame = np.insert(self._people_per_frame[kept], places, people)

        order = batch.by_score
        new_scores, new_frames = batch.detections.score[order], batch.detections.frame[order]
        new_outcomes = batch.outcomes.take(order, axis=1)
        stale = np.flatnonzero(_among(self._frame_by_rank, changed))
        scores, by_rank, outcomes = old.scores, self._frame_by_rank, old.outcomes
        if np.array_equal(scores[stale], new_scores) and np.array_equal(by_rank[stale], new_frames):
            # An edit to the truth leaves every detection its rank.
            outcomes = outcomes.copy()
            outcomes[:, stale] = new_outcomes
        else:
            if len(stale):
                scores, by_rank = np.delete(scores, stale), np.delete(by_rank, stale)
                outcomes = np.delete(outcomes, stale, axis=1)
            ranks = np.searchsorted(self._keys(scores, by_rank), self._keys(new_scores, new_frames))
            scores = np.insert(scores, ranks, new_scores)
            outcomes = np.stack(
                [np.insert(o, ranks, n) for o, n in zip(outcomes, new_outcomes, strict=True)]
            )
            self._frame_by_rank = np.insert(by_rank, ranks, new_frames)
        total = int(self._people_per_frame.sum())
        self._evaluation = Evaluation(self._rules, frames, total, scores, outcomes)

    def _keys(self, scores: Floats, frames: Ints) -> NDArray[np.complex128]:
        """Complex numbers sort by the real part and then the imaginary: by score, then frame."""
        keys, tie_key = np.empty(len(scores), np.complex128), self._rules.tie_key
        keys.real, keys.imag = -scores, tie_key(frames) if tie_key else frames
        return keys


def _among(values: Ints, frames: Ints) -> Flags:
    """`np.isin` for sorted frames, and much quicker when they are few or adjacent."""
    if not len(frames):
        return np.zeros(len(values), bool)
    among = (values >= frames[0]) & (values <= frames[-1])
    rows = np.flatnonzero(among)
    among[rows] = np.isin(values[rows], frames)
    return among
