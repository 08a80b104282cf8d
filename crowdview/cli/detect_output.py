"""Where `crowdview detect` puts its results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdview.core.detections import FrameResult
from crowdview.core.files import atomic_output
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.footage import Footage
from crowdview.formats.base import reaches_cutoff
from crowdview.formats.mot import format_rows
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import recipe_of
from crowdview.project import SUFFIX
from crowdview.project.exchange import project_output


@contextmanager
def open_output(
    path: Path,
    footage: Footage,
    pipeline: FramePipeline,
    force: bool,
    finished: Callable[[Path], object] | None,
    cutoff: float | None = None,
) -> Iterator[Callable[[FrameResult], object]]:
    """Yield a function that takes each frame's result. On failure no output is left.

    `finished` is shown a complete MOT file just before it takes its place.
    `cutoff` leaves out what `from_cutoff` does.
    """
    if path.suffix.lower() != SUFFIX:
        with atomic_output(path, replace=force) as scratch:
            with scratch.open("w", encoding="ascii") as file:

                def empty_file() -> None:
                    file.seek(0)
                    file.truncate()

                yield _Cutter(cutoff, lambda boxes: file.write(format_rows(boxes)), empty_file)
            if finished:
                finished(scratch)
        return
    settings, digest = pipeline.settings, pipeline.detector.digest
    if cutoff is not None:
        # As plain boxes, since a run that lacks some of its results cannot be resumed.
        tables: list[BoxTable] = []
        with project_output(path, footage, force=force) as project:
            yield (cutter := _Cutter(cutoff, tables.append, tables.clear))
            boxes = BoxTable.concatenate(tables)
            boxes = replace(boxes, id=np.arange(1, len(boxes) + 1))
            labels = Labels(boxes, covered=np.array(cutter.frames, np.int64))
            project.runs.add_imported(f"{settings.method_name} from {cutoff:g}", labels)
        return
    with (
        project_output(path, footage, force=force) as project,
        project.runs.adding(
            settings.method_name, recipe_of(settings, project.fingerprint, digest)
        ) as run,
    ):

        def write(result: FrameResult) -> None:
            run.put(result.frame, result.detections)
            if project.problem:
                project.save()

        yield write
        if len(run.analysed()) == footage.frame_count:
            run.finish()


class _Cutter:
    """Cuts a frame at a time. Loose boxes are written until the first track, and then dropped."""

    def __init__(
        self,
        cutoff: float | None,
        write: Callable[[BoxTable], object],
        start_over: Callable[[], object],
    ) -> None:
        self.frames: list[int] = []
        self._cutoff, self._write, self._start_over = cutoff, write, start_over
        self._has_tracks = False

    def __call__(self, result: FrameResult) -> None:
        boxes = result.table()
        if self._cutoff is None:
            self._write(boxes)
            return
        tracked = boxes.track != NO_TRACK
        if tracked.any() and not self._has_tracks:
            self._has_tracks = True
            self._start_over()
        kept = reaches_cutoff(boxes, self._cutoff) & (tracked | (not self._has_tracks))
        self._write(boxes.take(kept))
        self.frames.append(result.frame)
