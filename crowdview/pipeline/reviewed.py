"""A project as Review shows it, for commands: its run, cut-off, places and corrections."""

from dataclasses import dataclass
from typing import Self

import msgspec
import numpy as np

from crowdview.analytics.corrections import Corrections
from crowdview.analytics.counts import Counts
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.analytics.people import find_people
from crowdview.analytics.places import Place
from crowdview.core.errors import CrowdviewError
from crowdview.footage import Footage
from crowdview.pipeline.counting import analysed_in, boxes_of, searched_in
from crowdview.pipeline.runs import FrameByFrameRun, ImportedRun, Run, restore_run
from crowdview.project import Project
from crowdview.project.stored_view import StoredView

_FRAMES_AT_ONCE = 1000


@dataclass(frozen=True, eq=False)
class Reviewed:
    """What Review counts in a project. It is of use only while the project is open."""

    run: Run
    cutoff: float
    places: list[Place]
    corrections: Corrections
    start: str | None
    """When the recording began, if the operator has said."""

    @classmethod
    def of(cls, project: Project) -> Self:
        """Take the run that was shown last, or else the latest, or else the truth."""
        view, fingerprint = StoredView.of(project), project.fingerprint
        runs = {run.id: run for run in project.runs}
        usable = [
            run.id
            for run in runs.values()
            if not run.is_of_other_footage(fingerprint) and (run.is_imported or len(run.analysed()))
        ]
        shown = view.shown_among(list(runs), fingerprint)
        if usable:
            number = shown if shown is not None and shown in usable else usable[-1]
            run = restore_run(runs[number], project)
            cutoff = view.cutoffs.get(number, run.scores.cutoff)
        elif not project.truth.is_blank:
            run, cutoff = ImportedRun("truth", project.truth.labels()), -np.inf
        else:
            raise CrowdviewError(
                f"{project.location} holds no people yet. Open it, or add a run with "
                "'crowdview detect FOOTAGE -o PROJECT --force'."
            )
        places = msgspec.convert(list(project.records("place").all().values()), list[Place])
        start = project.records("start").all().get(1)
        return cls(run, cutoff, places, corrections_in(project), start)

    def counts(self, footage: Footage) -> Counts:
        frames, run = np.arange(1, footage.frame_count + 1), self.run
        blocks = np.split(frames, frames[_FRAMES_AT_ONCE::_FRAMES_AT_ONCE])
        found = ScoredBoxes.concatenate([boxes_of(run, block) for block in blocks])
        is_detected = isinstance(run, FrameByFrameRun)
        people = find_people(found, footage.times(), self.cutoff, is_detected=is_detected)
        analysed, searched = analysed_in(run, frames), searched_in(run, footage)
        return Counts.of(people, self.places, analysed, searched, self.corrections)


def corrections_in(project: Project) -> Corrections:
    made, flags = (project.records(kind).all() for kind in ("correction", "flag"))
    return Corrections.of_records(made, flags)
