"""What was asked of an evaluation, and the report that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.evaluate import report
from crowdview.evaluate.comparison import compare
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.notices import caveats
from crowdview.evaluate.report import Row
from crowdview.evaluate.rules import Protocol
from crowdview.evaluate.scoring import match_labels


@dataclass(frozen=True)
class Study:
    protocol: Protocol
    frames: range = ALL_FRAMES
    cutoff: float | None = None
    """For counts, errors, tracks and the comparison."""
    by: Sequence[str] = ()
    errors: bool = False
    curve: bool = False
    default_cutoff: float = -np.inf
    """Stands in for a missing `cutoff`, except that runs are then compared at their best F1."""

    def run(
        self, truth: Labels, detections: Labels, baseline: Labels | None = None
    ) -> tuple[Row, list[Evaluation]]:
        """The report, and the evaluations to plot: the run's, then the baseline's."""
        cutoff = self.default_cutoff if self.cutoff is None else self.cutoff
        matches = match_labels(truth, detections, protocol=self.protocol, frames=self.frames)
        evaluations = [Evaluation.of(matches)]
        result = report.summary_row(matches, truth.classes, cutoff)
        notices = result["notices"] = caveats(matches)
        for by in self.by:
            breakdown = report.break_down(matches, by, cutoff)
            result.setdefault("breakdown", []).extend(report.breakdown_rows(breakdown))
            if breakdown.estimated:
                notices.append(
                    f"Visibility is not labelled for {breakdown.estimated:,} of the "
                    f"{result['people']:,} people, so it was estimated from nearer boxes."
                )
        if self.errors:
            result |= report.error_tables(matches, cutoff)
        if self.curve:
            result["curve"] = report.curve_rows(evaluations[0].curve)
        if baseline is not None:
            other = match_labels(truth, baseline, protocol=self.protocol, frames=self.frames)
            cutoffs = None if self.cutoff is None else (cutoff, cutoff)
            comparison = compare(matches, other, truth.classes, cutoffs)
            result["comparison"] = report.comparison_row(comparison)
            evaluations = [comparison.run, comparison.baseline]
        return result, evaluations
