"""A sweep: a method's constants at several values, scored on each sequence of a collection."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import Self

import numpy as np

from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.labels import Labels
from crowdview.core.progress import Report
from crowdview.core.table import BoxTable
from crowdview.evaluate import match_labels, scored_frames
from crowdview.evaluate.notices import mismatch
from crowdview.evaluate.protocols import Protocol
from crowdview.evaluate.report import Row, summary_row
from crowdview.evaluate.tracking import default_cutoff
from crowdview.footage import Footage
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner, reported_results
from crowdview.pipeline.settings import Settings

MOST_SETTINGS = 1000
FIGURES = ("ap", "log_average_miss_rate", "jaccard_index", "best_f1", "hota", "mota", "idf1")
"""Those that the tables compare."""
_AVERAGED = (*FIGURES, "deta", "assa")

Values = dict[str, float]


@dataclass(frozen=True)
class Sweep:
    """The constants to try, and how to score them."""

    base: Settings
    varied: dict[str, list[float]]
    protocol: Protocol
    one_at_a_time: bool = False
    """Each constant is varied with the others at their base values, not in every combination."""

    @classmethod
    def parse(
        cls, base: Settings, texts: Sequence[str], protocol: Protocol, one_at_a_time: bool = False
    ) -> Self:
        """Read texts such as `threshold=0.1,0.2`, and check every name and value."""
        varied: dict[str, list[float]] = {}
        for text in texts:
            name, _, listed = text.partition("=")
            name = name.strip().replace("-", "_")
            try:
                values = [float(value) for value in listed.split(",")]
            except ValueError:
                raise CrowdviewError(
                    f"Cannot vary '{text}'. Write a constant and its values, as threshold=0.1,0.2."
                ) from None
            if name in varied:
                raise CrowdviewError(f"{name} is varied twice. List all of its values together.")
            varied[name] = list(dict.fromkeys(values))
        count = (sum if one_at_a_time else math.prod)(map(len, varied.values()))
        if count > MOST_SETTINGS:
            raise CrowdviewError(
                f"That makes {count:,} settings, and a sweep tries at most {MOST_SETTINGS:,}. "
                "Give fewer values, or vary one constant at a time."
            )
        for name, values in varied.items():
            for value in values:
                base.with_constants(**{name: value})
        return cls(base, varied, protocol, one_at_a_time)

    @property
    def base_values(self) -> Values:
        return {name: float(getattr(self.base.constants, name)) for name in self.varied}

    @property
    def headline(self) -> str:
        """The figure that decides which setting is best."""
        return "log_average_miss_rate" if self.protocol.by_miss_rate else "ap"

    def settings(self) -> list[Values]:
        """The values of each run. One at a time, the base comes first."""
        if not self.one_at_a_time:
            combinations = product(*self.varied.values())
            return [dict(zip(self.varied, values, strict=True)) for values in combinations]
        base = self.base_values
        changes = ((name, value) for name, values in self.varied.items() for value in values)
        return [base, *(base | {name: value} for name, value in changes if value != base[name])]

    def score(
        self,
        name: str,
        footage: Footage,
        truth: Labels,
        frames: range,
        report: Report,
        workers: int | None = None,
    ) -> Iterator[Row]:
        """Yield one sequence's figures under each setting. Later runs reuse the first's scans."""
        detector, settings = self.base.load_detector(), self.settings()
        for number, values in enumerate(settings, 1):
            pipeline = FramePipeline(self.base.with_constants(**values), detector)
            stage = f"{name}: setting {number} of {len(settings)}"
            with DetectionRunner(footage, pipeline, workers) as runner:
                tables = [
                    found.table() for found in reported_results(runner, frames, stage, report)
                ]
            run = Labels(BoxTable.concatenate(tables), covered=np.array(frames))
            matches = match_labels(truth, run, protocol=self.protocol)
            figures = summary_row(matches, truth.classes, default_cutoff(run.boxes))
            doubt = mismatch(truth, run, iou=self.protocol.ious[0])
            doubt = doubt and window_text(doubt)  # The other advice names options of `eval`.
            yield {"sequence": name, "constants": values, **figures, "notice": doubt}


def labelled_span(truth: Labels, frames: range, frame_count: int) -> range:
    """`frames` from the footage's first labelled one to its last. Empty if it has none."""
    whole = Labels(BoxTable.build(), covered=np.arange(1, frame_count + 1))
    scored = scored_frames(truth, whole, frames)
    return range(scored[0], scored[-1] + 1, frames.step) if len(scored) else range(0)


def mean_rows(by_sequence: Sequence[Sequence[Row]]) -> list[Row]:
    """Each setting's figures as a mean over the sequences that have them under any setting.

    Where a setting lacks one of those, its mean would not be comparable, and is None.
    """
    rows = [{key: row[key] for key in ("constants", "protocol", "iou")} for row in by_sequence[0]]
    for figure in _AVERAGED:
        columns = [[row.get(figure) for row in each] for each in by_sequence]
        columns = [column for column in columns if any(value is not None for value in column)]
        for row, values in zip(rows, zip(*columns, strict=True), strict=False):
            known = [value for value in values if value is not None]
            row[figure] = fmean(known) if len(known) == len(values) else None
    return rows


def best_value(rows: Sequence[Row], figure: str) -> float | None:
    known = (row[figure] for row in rows if row.get(figure) is not None)
    best: float | None = (min if figure == "log_average_miss_rate" else max)(known, default=None)
    return best
