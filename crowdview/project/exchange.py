"""A project as a command's input or output."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.formats import Imported
from crowdview.formats.base import ReadRequest, Role
from crowdview.formats.classes import require_people, with_people
from crowdview.formats.reading import checked_offset, shifted
from crowdview.formats.values import counted
from crowdview.project.files import SUFFIX, WriteLock, is_project, new_file
from crowdview.project.project import Project
from crowdview.project.runs import StoredRun, unique_name

if TYPE_CHECKING:
    from crowdview.footage import Footage

PROJECT_FORMAT = "crowdview"


def means_project(path: Path) -> bool:
    """Whether a path is a project by content or by name, so that a damaged one is reported so."""
    return (path.suffix.lower() == SUFFIX and not path.is_dir()) or is_project(path)


def read_project(
    path: Path,
    *,
    person: str | None = None,
    frame_offset: int | None = None,
    role: Role | None = None,
    need_people: bool = True,
    run: str | None = None,
) -> Imported:
    """Read a project's truth or, for detections or where it has no truth, its latest run.

    With `run`, read the run of that name.
    """
    request = ReadRequest(path, [path], footage=None, like=None, role=role, need_pixels=True)
    offset = frame_offset or 0
    with Project.open(path, read_only=True) as project:
        labels, what = _chosen(project, path, role) if run is None else _named(project, path, run)
    request.notes.append(f"Read {counted(len(labels.boxes), 'box')} from the project's {what}.")
    labels = shifted(labels, checked_offset(offset), request)
    if person is not None:
        labels = with_people(labels, person, request)
    if need_people:
        require_people(labels, path)
    return Imported(labels, PROJECT_FORMAT, tuple(request.notes), offset, ambiguous=False)


def project_facts(path: Path) -> dict[str, Any]:
    """What `crowdview info` says of a project."""
    with Project.open(path, read_only=True) as project:
        return {
            "footage": project.footage and project.footage.path,
            "edits": project.edit_count,
            "adopted": project.truth.adopted_count,
            "runs": [run.name for run in project.runs],
        }


@contextmanager
def project_output(
    path: Path,
    footage: "Footage | None",
    *,
    force: bool,
    truth: Labels | None = None,
    source: str | None = None,
) -> Iterator[Project]:
    """A new project, which appears if the block succeeds.

    With `force` an existing project is added to, since replacing it would lose someone's edits.
    """
    if force and is_project(path):
        with Project.open(path) as project:
            if footage:
                project.relink(footage)
            if truth is not None:
                project.replace_truth(truth, source)
            yield project
        return
    with (
        closing(WriteLock(path)) as lock,
        new_file(lock, replace=force) as scratch,
        Project.new(footage, truth, source) as project,
    ):
        project.save_as(scratch, bound_for=path)
        yield project


def _named(project: Project, path: Path, name: str) -> tuple[Labels, str]:
    """Runs that share a name are numbered, as in the window."""
    runs: dict[str, StoredRun] = {}
    for run in project.runs:
        runs[unique_name(run.name, runs)] = run
    if name not in runs:
        others = f"Choose from {', '.join(map(repr, runs))}." if runs else "It has no run yet."
        raise CrowdviewError(f"{path} has no run called {name!r}. {others}")
    return runs[name].labels(), f"run, '{name}'{_doubt(project, runs[name])}"


def _doubt(project: Project, run: StoredRun) -> str:
    return ", which was made on other footage" * run.is_of_other_footage(project.fingerprint)


def _chosen(project: Project, path: Path, role: Role | None) -> tuple[Labels, str]:
    has_truth = not project.truth.is_blank
    # A run that was cancelled before its first frame would hide the one before it.
    runs = [r for r in project.runs if r.is_imported or len(r.analysed())]
    if role == "truth":
        # Truth with a score column is taken for detections when it is converted.
        runs = [run for run in runs if run.is_imported]
    if runs and (role == "detections" or not has_truth):
        run = runs[-1]
        return run.labels(), f"{'latest ' * (len(runs) > 1)}run, '{run.name}'{_doubt(project, run)}"
    if role and not has_truth:
        raise CrowdviewError(f"{path} holds no {role} yet.")
    return project.truth.labels(), "truth" + ", as it has no run" * (role == "detections")
