"""What is scored at one moment, for a task to work on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.labels import Labels
from crowdview.core.parts import TYPE_KEYS
from crowdview.core.table import BoxTable
from crowdview.evaluate import Matches, match_labels
from crowdview.evaluate.breakdown import OF_PEOPLE
from crowdview.evaluate.comparison import RunComparison, compare
from crowdview.evaluate.notices import mismatch
from crowdview.evaluate.protocols import Protocol
from crowdview.evaluate.report import ReportSpec, Row
from crowdview.gui.session import Session
from crowdview.gui.session.truth import TruthSource
from crowdview.pipeline.runs import DetectedRun, Run

_TYPE_ATTRIBUTES = np.array([{"detector": key} for key in TYPE_KEYS])


@dataclass(frozen=True, eq=False)
class Snapshot:
    source: TruthSource
    run: Run
    rules: Protocol
    cutoff: float
    frames: Ints

    @classmethod
    def of(cls, session: Session, run: Run | None) -> "Snapshot | None":
        if not (run and session.truth.source):
            return None
        cutoff, frames = session.runs.cutoff_of(run), session.playhead.all_frames()
        return cls(session.truth.source, run, session.score.rules, cutoff, frames)

    @cached_property
    def truth(self) -> Labels:
        return self.source.labels()

    @cached_property
    def detections(self) -> Labels:
        """With the ids that the canvas knows them by, and any detector types as an attribute."""
        frames = self.frames[self.run.analysed(self.frames)]
        if isinstance(self.run, DetectedRun) and len(frames):
            boxes = BoxTable.concatenate([_typed(self.run, frame) for frame in frames.tolist()])
        else:
            boxes = self.run.on_frames(frames)
        return Labels(replace(boxes, class_index=np.zeros_like(boxes.class_index)), covered=frames)

    @cached_property
    def matches(self) -> Matches:
        return match_labels(self.truth, self.detections, protocol=self.rules)

    def report(self, *, complete: bool = False) -> Row:
        """As `crowdview eval` gives it, with every breakdown, and if complete errors and curve."""
        typed = any("detector" in (given or ()) for given in self.detections.boxes.attributes[:1])
        by = [*OF_PEOPLE, *["detector"] * typed]
        spec = ReportSpec(self.rules, cutoff=self.cutoff, by=by, errors=complete, curve=complete)
        report, _ = spec.build(self.truth, self.detections)
        if doubt := self.doubt():
            report["notices"].insert(0, doubt)
        return {"run": self.run.name} | report

    def doubt(self) -> str | None:
        return mismatch(self.truth, self.run.labels()) if self.run.finished else None

    def against(self, baseline: "Snapshot") -> RunComparison:
        """Each at its own cut-off, so that the people gained and lost are those on the canvas."""
        cutoffs = self.cutoff, baseline.cutoff
        return compare(self.matches, baseline.matches, self.truth.classes, cutoffs)


def _typed(run: Run, frame: int) -> BoxTable:
    while True:
        found, table = run.hypotheses(frame), run.on_frame(frame)
        if found is None:
            return table
        if len(found) == len(table):  # Otherwise a newer result arrived between the two.
            return replace(table, attributes=_TYPE_ATTRIBUTES[found.part_type])
