"""Reading a command's footage and labels, and writing its outputs safely."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

from crowdview.cli.console import say
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output, real_path

if TYPE_CHECKING:
    from crowdview.core.labels import Labels
    from crowdview.footage import Footage
    from crowdview.footage.guard import OutputGuard
    from crowdview.formats import Imported
    from crowdview.pipeline.reviewed import Reviewed
    from crowdview.project import Project

Paths = Sequence[Path | None]


@contextmanager
def load_footage(path: Path) -> "Iterator[Footage]":
    """Open footage and say its notes on stderr."""
    from crowdview.footage import open_footage

    with open_footage(path) as footage:
        for note in footage.notes:
            say(note)
        yield footage


@contextmanager
def load_source(path: Path) -> "Iterator[tuple[Footage, Project | None]]":
    """As `load_footage`, or open a project read-only, with its footage."""
    from crowdview.project import Project
    from crowdview.project.exchange import means_project

    if not means_project(path):
        with load_footage(path) as footage:
            yield footage, None
        return
    with Project.open(path, read_only=True) as project, project.open_footage() as footage:
        yield footage, project


def load_reviewed(project: "Project", cutoff: float | None) -> "Reviewed":
    """Read what Review shows of a project, and say on stderr which run that is."""
    from crowdview.pipeline.reviewed import Reviewed

    reviewed = Reviewed.of(project)
    say(f"The people are those of '{reviewed.run.name}' in the project.")
    return reviewed if cutoff is None else replace(reviewed, cutoff=cutoff)


def footage_if_given(path: Path | None) -> "Footage | nullcontext[None]":
    """A context manager that opens the footage of `--footage`, or gives None."""
    from crowdview.footage import open_footage

    return open_footage(path) if path else nullcontext()


def load_labels(
    path: Path,
    footage: "Footage | None" = None,
    person: str | None = None,
    frame_offset: int | None = None,
    **options: Any,
) -> "Labels":
    """Read labels and say the notes on stderr. `options` are the rest of `read_labels`'s."""
    imported = read_any_labels(
        path, footage=footage, person=person, frame_offset=frame_offset, **options
    )
    for note in imported.notes:
        say(f"{path}: {note}")
    return imported.labels


def read_any_labels(path: Path, **options: Any) -> "Imported":
    """As `read_labels`, and from a project too."""
    from crowdview.formats import read_labels
    from crowdview.project.exchange import means_project, read_project

    run = options.pop("run", None)
    if not means_project(path):
        if run is not None:
            raise CrowdviewError(f"{path} is not a project, so it has no run called {run!r}.")
        return read_labels(path, **options)
    wanted = ("person", "frame_offset", "role", "need_people")
    return read_project(
        path, run=run, **{name: options[name] for name in wanted if name in options}
    )


def guard_for(inputs: Paths, footage: Paths = ()) -> "OutputGuard":
    """A guard that keeps outputs off these paths, and off the footage of any project among them."""
    from crowdview.footage.guard import OutputGuard

    linked = [place for path in inputs if path for place in _footage_of_project(path)]
    return OutputGuard([*footage, *linked], inputs)


@contextmanager
def atomic_outputs(
    outputs: Paths, inputs: Paths, force: bool, *, footage: Paths = ()
) -> Iterator[list[Path | None]]:
    """Yield a scratch path for each output that is not None.

    Not even `force` lets an output replace an input or become part of the footage.
    """
    guard, taken = guard_for(inputs, footage), set()
    for path in filter(None, outputs):
        guard.check(path)
        # On Windows and macOS, names that differ only in case are one file.
        name = str(real_path(path)).casefold()
        if name in taken:
            raise CrowdviewError(f"{path} is given for two outputs. Choose another name.")
        taken.add(name)
    with ExitStack() as stack:
        yield [path and stack.enter_context(atomic_output(path, replace=force)) for path in outputs]


def _footage_of_project(path: Path) -> list[Path]:
    """Every place where a project looks for its footage. Empty for any other file."""
    from crowdview.project import Project, is_project

    if not is_project(path):
        return []
    with Project.open(path, read_only=True) as project:
        link = project.footage
    if link is None:
        return []
    near = filter(None, (link.relative, PureWindowsPath(link.path).name))
    return [Path(link.path), *(real_path(path).parent / name for name in near)]
