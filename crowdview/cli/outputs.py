"""Checking and writing a command's outputs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output, real_path

if TYPE_CHECKING:
    from crowdview.footage.guard import OutputGuard

Paths = Sequence[Path | None]


def guard_for(inputs: Paths, footage: Paths = ()) -> "OutputGuard":
    """Protects these paths, and the footage of any project among the inputs."""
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
