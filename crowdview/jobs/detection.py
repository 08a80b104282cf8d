"""Detect over many frames."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

from crowdview.core.arrays import Image
from crowdview.core.parallel import ordered_map
from crowdview.core.table import BoxTable, Origin
from crowdview.footage import Footage
from crowdview.jobs.finder import Finder
from crowdview.jobs.store import ScanStore
from crowdview.scan.hypotheses import Hypotheses


@dataclass(frozen=True)
class FrameResult:
    frame: int
    detections: Hypotheses

    def table(self) -> BoxTable:
        """For scoring and export. The ids are unique across frames."""
        found = self.detections
        ids = (self.frame << 32) + found.id
        return BoxTable.build(
            self.frame, found.box, id=ids, score=found.score, origin=Origin.DETECTED
        )


def detect_frames(
    footage: Footage,
    frames: Iterable[int],
    finder: Finder,
    workers: int | None = None,
    *,
    reuse: bool = True,
) -> Iterator[FrameResult]:
    """Results in the order of `frames`, which is read only a little ahead. Close it to cancel."""

    def detect(item: tuple[int, Image]) -> FrameResult:
        frame, image = item
        return FrameResult(frame, finder.trace(image, store if reuse else None).detections)

    with closing(ScanStore()) as store:
        yield from ordered_map(detect, ((frame, footage.read(frame)) for frame in frames), workers)
