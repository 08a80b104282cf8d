"""`crowdview detect` at work: each recording in turn, and the output that it goes to."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from crowdview.cli.console import progress_bars, say
from crowdview.core.detections import FrameResult
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output, make_folder
from crowdview.core.frames import within_footage
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.footage import Footage, open_footage
from crowdview.footage.guard import OutputGuard
from crowdview.footage.video import Recording
from crowdview.formats.base import reaches_cutoff
from crowdview.formats.mot import format_rows
from crowdview.formats.values import counted
from crowdview.pipeline.batch import Backend, BackendLost, BatchEntry, Results
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.recipe import recipe_of
from crowdview.pipeline.resume import Receipt
from crowdview.project import SUFFIX
from crowdview.project.exchange import project_output


@dataclass(frozen=True)
class _Begun:
    entry: BatchEntry
    footage: Footage
    frames: range
    receipt: Receipt | None
    results: Results


@dataclass(eq=False)
class Batch:
    """One `detect` command. A recording that fails does not stop the others."""

    entries: list[BatchEntry]
    guard: OutputGuard
    pipeline: FramePipeline
    backend: Backend
    wanted: range
    cutoff: float | None
    force: bool
    into_folder: bool
    reuse: bool
    _failures: list[str] = field(default_factory=list)
    _written: int = 0
    _passed_over: int = 0

    def run(self) -> None:
        """Detect in every entry. Raises one error, at the end, for all that failed."""
        begun: deque[_Begun] = deque()
        with progress_bars(1 + (len(self.entries) > 1)) as self._bars:
            try:
                for place, entry in enumerate(self.entries, 1):
                    self._tell(f"Opening {entry.name}" if self.into_folder else "", 0, 1)
                    with self._going_on_after(entry):
                        begun += self._begin(entry, len(self.entries) - place)
                    is_last = place == len(self.entries)
                    while begun and (is_last or not self.backend.wants_more()):
                        with self._going_on_after(begun[0].entry):
                            self._finish(begun.popleft())
            except BackendLost as error:
                resume = "Run the same command again to go on from here."
                raise CrowdviewError("\n".join([f"{error} {resume}", *self._failures])) from error
        self._sum_up()

    def _begin(self, entry: BatchEntry, still_to_come: int) -> list[_Begun]:
        self.guard.check(entry.target)
        # Closed while it waits its turn, as a large cluster has hundreds waiting.
        with open_footage(entry.source) as footage:
            frames, receipt = within_footage(self.wanted, footage.frame_count), None
            if self.into_folder and self.reuse:
                receipt = Receipt(footage, self.pipeline, frames, self.cutoff)
                if receipt.is_for(entry.target):
                    self._passed_over += 1
                    say(f"{entry.target} is up to date.")
                    return []
            if entry.target.exists() and not self.force:
                doubt = ", and is not known to come from this footage, model and settings"
                raise CrowdviewError(
                    f"{entry.target} already exists{doubt * self.into_folder}. "
                    "Choose another output, or use --force."
                )
            results = self.backend.begin(footage, frames, still_to_come)
            return [_Begun(entry, footage, frames, receipt, results)]

    def _finish(self, begun: _Begun) -> None:
        target, boxes = begun.entry.target, 0
        place = f" ({self._settled + 1:,} of {len(self.entries):,})" * (len(self.entries) > 1)
        with ExitStack() as stack:
            footage = stack.enter_context(begun.footage)
            if self.into_folder:
                make_folder(target.parent)
            finished = begun.receipt.sign if begun.receipt else None
            cutoff = self.cutoff
            write = stack.enter_context(
                open_output(target, footage, self.pipeline, self.force, finished, cutoff)
            )
            for note in footage.notes:
                say(note)
            if isinstance(footage, Recording) and len(footage.files) > 1:
                say(f"The {len(footage.files):,} videos in {footage.path} are joined as one.")
            results = begun.results(f"Detecting in {begun.entry.name}{place}", self._tell)
            for result in stack.enter_context(closing(results)):
                write(result)
                boxes += len(result.detections)
        self._written += 1
        frames = counted(len(begun.frames), "frame")
        found = counted(boxes, "detection")
        what = found if cutoff is None else f"what the cut-off keeps of {found}"
        say(f"Wrote {what} on {frames} to {target}.")

    @property
    def _settled(self) -> int:
        return self._written + self._passed_over + len(self._failures)

    def _tell(self, stage: str, done: int, total: int) -> None:
        if len(self.entries) > 1:
            overall = self._settled + done / total
            self._bars[0](f"Detecting in {len(self.entries):,} inputs", overall, len(self.entries))
        self._bars[-1](stage, done, total)

    @contextmanager
    def _going_on_after(self, entry: BatchEntry) -> Iterator[None]:
        try:
            yield
        except BackendLost:
            raise
        except Exception as error:
            if len(self.entries) == 1 and not isinstance(error, CrowdviewError | OSError):
                raise
            reason = str(error) if isinstance(error, CrowdviewError | OSError) else repr(error)
            is_named = len(self.entries) == 1 or str(entry.source) in reason
            self._failures.append(reason if is_named else f"{entry.source}: {reason}")

    def _sum_up(self) -> None:
        if len(self.entries) > 1:
            say(f"Wrote {counted(self._written, 'result')}; {self._passed_over:,} up to date.")
            if self._failures:
                self._failures.insert(
                    0, f"{len(self._failures):,} of {len(self.entries):,} inputs failed."
                )
        if self._failures:
            raise CrowdviewError("\n".join(self._failures))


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
            project.runs.add_imported(f"{settings.method.name} from {cutoff:g}", labels)
        return
    with (
        project_output(path, footage, force=force) as project,
        project.runs.adding(
            settings.method.name, recipe_of(settings, project.fingerprint, digest)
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
