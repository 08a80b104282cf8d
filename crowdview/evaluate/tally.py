"""Errors per frame at any cut-off, with no further matching."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.rules import Outcome


@dataclass(frozen=True, eq=False)
class Tally:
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
            for kind in (Outcome.HIT, Outcome.FALSE_ALARM)
        )
        missed = -hits
        missed[evaluation.frames - 1] += self.people
        return np.stack([missed, false_alarms])
