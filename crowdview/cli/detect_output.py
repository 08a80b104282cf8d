"""Where `crowdview detect` puts its results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crowdview.core.files import atomic_output
from crowdview.footage import Footage
from crowdview.formats.mot import format_rows
from crowdview.jobs.recipe import recipe_of
from crowdview.jobs.results import FrameResult
from crowdview.jobs.settings import Settings
from crowdview.project import SUFFIX
from crowdview.project.exchange import project_output


@contextmanager
def open_output(
    path: Path,
    footage: Footage,
    settings: Settings,
    force: bool,
    finished: Callable[[Path], object] | None,
) -> Iterator[Callable[[FrameResult], object]]:
    """Yield a function that takes each frame's result. On failure no output is left.

    `finished` is shown a complete MOT file just before it takes its place.
    """
    if path.suffix.lower() != SUFFIX:
        with atomic_output(path, replace=force) as scratch:
            with scratch.open("w", encoding="ascii") as file:
                yield lambda result: file.write(format_rows(result.table()))
            if finished:
                finished(scratch)
        return
    with (
        project_output(path, footage, force=force) as project,
        project.runs.adding(settings.method_name, recipe_of(settings, project.fingerprint)) as run,
    ):

        def write(result: FrameResult) -> None:
            run.put(result.frame, result.detections)
            if project.problem:
                project.save()

        yield write
        if len(run.analysed()) == footage.frame_count:
            run.finish()
