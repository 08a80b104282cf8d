"""Reading a label file for the window, off the interface thread."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from crowdview.core.labels import Labels
from crowdview.footage import Footage, open_footage
from crowdview.formats import Imported, PersonClassNeeded, read_labels
from crowdview.formats.draft import Role
from crowdview.gui.session.truth import TruthSource
from crowdview.jobs.apart import run_apart
from crowdview.jobs.lookup import LabelLookup
from crowdview.jobs.runs import ImportedRun
from crowdview.project.exchange import means_project, read_project

_LARGE_BYTES = 1_000_000
"""Parsing more than this in the window's process would make it stutter."""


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
        return _needs_person(self.imported.labels)


def read(choices: Choices, footage: Footage, truth: TruthSource | None) -> Reading:
    """With no class known to mean a person, it still reads: see `Reading.needs_person`."""
    path, like = choices.path, truth.labels() if truth and choices.role != "truth" else None
    is_large = path.is_dir() or (path.is_file() and path.stat().st_size > _LARGE_BYTES)
    if is_large and not means_project(path):
        choices, imported = run_apart(partial(_open_and_settle, choices, footage.path, like))
    else:
        with footage.reopen() as reader:
            choices, imported = _settle(choices, reader, like)
    if choices.role == "detections":
        return Reading(choices, imported, ImportedRun(path.name, imported.labels))
    return Reading(choices, imported, LabelLookup(imported.labels))


def _open_and_settle(choices: Choices, path: Path, like: Labels | None) -> tuple[Choices, Imported]:
    with open_footage(path) as footage:
        return _settle(choices, footage, like)


def _settle(choices: Choices, footage: Footage, like: Labels | None) -> tuple[Choices, Imported]:
    try:
        imported = _imported(choices, footage, like)
    except PersonClassNeeded:
        # The class that was named is not there.
        choices, imported = _settle(replace(choices, person=None), footage, like)
        if _needs_person(imported.labels):
            return choices, imported
        raise
    if choices.role is None:
        scored = not np.isnan(imported.labels.boxes.score).all()
        return _settle(replace(choices, role="detections" if scored else "truth"), footage, like)
    return choices, imported


def _needs_person(labels: Labels) -> bool:
    return not labels.person_classes and not labels.boxes.ignore.all()


def _imported(choices: Choices, footage: Footage, like: Labels | None) -> Imported:
    path, role, person, offset = choices.path, choices.role, choices.person, choices.frame_offset
    if means_project(path):
        return read_project(path, person=person, frame_offset=offset, role=role, need_people=False)
    return read_labels(
        path,
        footage=footage,
        person=person,
        frame_offset=offset,
        role=role,
        like=like if role != "truth" else None,
        allow_empty=role == "detections",
        need_people=False,
    )
