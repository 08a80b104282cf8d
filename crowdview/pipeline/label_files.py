"""Reading and writing label files for the window.

A large one goes through a process of its own, since its many objects would hold the GIL.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from crowdview.core.labels import Labels
from crowdview.core.progress import cancellable
from crowdview.footage import Footage, open_footage
from crowdview.footage.guard import OutputGuard
from crowdview.formats import Imported, PersonClassNeeded, read_labels, write_labels
from crowdview.formats.base import Role
from crowdview.pipeline.workers import Result, run_in_subprocess
from crowdview.project.exchange import means_project, read_project

_LARGE_BYTES, _MANY_BOXES = 1_000_000, 15_000


@dataclass(frozen=True)
class ImportOptions:
    """A label file, and how to read it."""

    path: Path
    role: Role | None = None
    """None goes by whether the boxes have scores."""
    person: str | None = None
    frame_offset: int | None = None


def read_file(
    options: ImportOptions, footage: Footage, like: Labels | None
) -> tuple[ImportOptions, Imported]:
    """Read labels, even if no class means a person. The options come back with the role set."""
    path = options.path
    is_large = path.is_dir() or (path.is_file() and path.stat().st_size > _LARGE_BYTES)
    work = partial(_settle, options, like=like)
    return _with_footage(work, footage, in_subprocess=is_large and not means_project(path))


def write_file(
    labels: Labels,
    path: Path,
    format: str,
    footage: Footage,
    replace: bool,
    guard: OutputGuard | None = None,
) -> None:
    """Write labels in the named format. It cannot be cancelled."""
    work = partial(write_labels, labels, path, format, replace=replace, guard=guard)
    with cancellable(lambda: None):  # A save that has begun is finished, whatever comes after it.
        _with_footage(work, footage, in_subprocess=len(labels.boxes) > _MANY_BOXES)


def _with_footage(work: Callable[..., Result], footage: Footage, *, in_subprocess: bool) -> Result:
    # Labels can still be saved once their footage has gone, from what is known of it here.
    if in_subprocess and footage.path.exists():
        return run_in_subprocess(partial(_open_for, work, footage.path))
    with footage.reopen() as reader:
        return work(footage=reader)


def _open_for(work: Callable[..., Result], path: Path) -> Result:
    with open_footage(path) as footage:
        return work(footage=footage)


def _settle(
    options: ImportOptions, footage: Footage, like: Labels | None
) -> tuple[ImportOptions, Imported]:
    try:
        imported = _imported(options, footage, like)
    except PersonClassNeeded:
        # The class that was named is not there.
        options, imported = _settle(replace(options, person=None), footage, like)
        if needs_person(imported.labels):
            return options, imported
        raise
    if options.role is None:
        scored = not np.isnan(imported.labels.boxes.score).all()
        return _settle(replace(options, role="detections" if scored else "truth"), footage, like)
    return options, imported


def needs_person(labels: Labels) -> bool:
    """Whether the user must still say which class means a person."""
    return not labels.person_classes and not labels.boxes.ignore.all()


def _imported(options: ImportOptions, footage: Footage, like: Labels | None) -> Imported:
    path, role, person, offset = options.path, options.role, options.person, options.frame_offset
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
