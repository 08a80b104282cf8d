"""`crowdview detect` at work: each recording in turn, whatever became of the one before."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

from crowdview.cli.console import progress_bars, say
from crowdview.cli.detect_output import open_output
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import make_folder
from crowdview.core.frames import within_footage
from crowdview.footage import Footage, open_footage
from crowdview.footage.guard import OutputGuard
from crowdview.footage.video import Recording
from crowdview.formats.values import counted
from crowdview.pipeline.batch.archive import Entry
from crowdview.pipeline.batch.runner import Results, Runner, RunnerLost
from crowdview.pipeline.cache.receipts import Receipt
from crowdview.pipeline.frame import FramePipeline


@dataclass(frozen=True)
class _Begun:
    entry: Entry
    footage: Footage
    frames: range
    receipt: Receipt | None
    results: Results


@dataclass(eq=False)
class Batch:
    entries: list[Entry]
    guard: OutputGuard
    pipeline: FramePipeline
    runner: Runner
    wanted: range
    cutoff: float | None
    force: bool
    into_folder: bool
    reuse: bool
    _failures: list[str] = field(default_factory=list)
    _written: int = 0
    _passed_over: int = 0

    def run(self) -> None:
        """Raises one error, at the end, for all that failed."""
        begun: deque[_Begun] = deque()
        with progress_bars(1 + (len(self.entries) > 1)) as self._bars:
            try:
                for place, entry in enumerate(self.entries, 1):
                    self._tell(f"Opening {entry.name}" if self.into_folder else "", 0, 1)
                    with self._going_on_after(entry):
                        begun += self._begin(entry, len(self.entries) - place)
                    is_last = place == len(self.entries)
                    while begun and (is_last or not self.runner.wants_more()):
                        with self._going_on_after(begun[0].entry):
                            self._finish(begun.popleft())
            except RunnerLost as error:
                resume = "Run the same command again to go on from here."
                raise CrowdviewError("\n".join([f"{error} {resume}", *self._failures])) from error
        self._sum_up()

    def _begin(self, entry: Entry, still_to_come: int) -> list[_Begun]:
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
            results = self.runner.begin(footage, frames, still_to_come)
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
    def _going_on_after(self, entry: Entry) -> Iterator[None]:
        try:
            yield
        except RunnerLost:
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
