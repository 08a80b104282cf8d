"""Reading a label file for the window, off the interface thread."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crowdview.footage import Footage
from crowdview.formats import Imported, PersonClassNeeded, read_labels
from crowdview.formats.draft import Role
from crowdview.gui.session.truth import TruthSource
from crowdview.jobs.lookup import LabelLookup
from crowdview.jobs.runs import ImportedRun
from crowdview.project.exchange import means_project, read_project


@dataclass(frozen=True)
class Choices:
    path: Path
    role: Role | None = None
    """None goes by whether the boxes have scores."""
    person: str | None = None
    frame_offset: int | None = None


@dataclass(frozen=True)
class Reading:
    choices: Choices
    """With the role settled."""
    imported: Imported
    result: LabelLookup | ImportedRun
    """Truth, or a run."""

    @property
    def needs_person(self) -> bool:
        labels = self.imported.labels
        return not labels.person_classes and not labels.boxes.ignore.all()


def read(choices: Choices, footage: Footage, truth: TruthSource | None) -> Reading:
    """With no class known to mean a person, it still reads: see `Reading.needs_person`."""
    detections = choices.role == "detections"
    try:
        imported = _imported(choices, footage, truth)
    except PersonClassNeeded:
        # The class that was named is not there.
        reading = read(replace(choices, person=None), footage, truth)
        if reading.needs_person:
            return reading
        raise
    if choices.role is None:
        scored = not np.isnan(imported.labels.boxes.score).all()
        return read(replace(choices, role="detections" if scored else "truth"), footage, truth)
    if detections:
        return Reading(choices, imported, ImportedRun(choices.path.name, imported.labels))
    return Reading(choices, imported, LabelLookup(imported.labels))


def _imported(choices: Choices, footage: Footage, truth: TruthSource | None) -> Imported:
    path, role, person, offset = choices.path, choices.role, choices.person, choices.frame_offset
    if means_project(path):
        return read_project(path, person=person, frame_offset=offset, role=role, need_people=False)
    with footage.reopen() as reader:
        return read_labels(
            path,
            footage=reader,
            person=person,
            frame_offset=offset,
            role=role,
            like=truth.labels() if truth and role != "truth" else None,
            allow_empty=role == "detections",
            need_people=False,
        )
