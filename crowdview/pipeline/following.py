"""Follow a person both ways from one box of the truth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.arrays import Boxes, Ints
from crowdview.core.progress import check_cancelled
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.footage import Footage
from crowdview.footage.cache import FrameCache
from crowdview.pipeline.runs import Run
from crowdview.project import Edit, Truth
from crowdview.project.commands.following import lay_path, next_own_key
from crowdview.tracking.following import FollowedPath, SearchFrame, StopReason
from crowdview.tracking.following.search import follow_path

_CACHE_BYTES = 128 * 2**20


@dataclass(frozen=True, eq=False)
class FollowResult:
    """The paths from one box of the truth: `back` to earlier frames and `on` to later ones."""

    start: BoxTable
    back: FollowedPath
    on: FollowedPath

    @property
    def frames(self) -> Ints:
        return np.concatenate([self.back.frames[:0:-1], self.on.frames])

    @property
    def boxes(self) -> Boxes:
        return np.concatenate([self.back.boxes[:0:-1], self.on.boxes])

    def edit(self, truth: Truth) -> Edit:
        """Make the edit that adds the boxes to any truth in which the track is as it was."""
        gone = self.back.stop is StopReason.EDGE, self.on.stop is StopReason.EDGE
        return lay_path(truth, self.start, self.frames, self.boxes, gone)


def follow(
    truth: Truth,
    start: BoxTable,
    footage: Footage,
    run: Run | None,
    on_frame: Callable[[int], object] = lambda frame: None,
) -> FollowResult:
    """Follow the person in `start`, one row of the truth, backward and forward.

    `run` may be unfinished. `on_frame` is told each frame reached.
    """
    cache = FrameCache(footage, _CACHE_BYTES)

    def views(first: int, last: int, way: int) -> Iterator[SearchFrame]:
        for frame in range(first, last + way, way):
            check_cancelled()
            on_frame(frame)
            others = _others(truth, start, frame)
            yield SearchFrame(
                frame, footage.time(frame), cache.read(frame), _found(run, frame), others
            )

    def one_way(way: int) -> FollowedPath:
        frame, key = int(start.frame[0]), next_own_key(truth, start, way)
        if not len(key):
            return follow_path(
                views(frame, 1 if way < 0 else footage.frame_count, way), start.box[0]
            )
        last = min(int(key.frame[0]), footage.frame_count)
        goal = next(views(last, last, way)), key.box[0]
        return follow_path(views(frame, last, way), start.box[0], goal)

    try:
        return FollowResult(start, one_way(-1), one_way(1))
    finally:
        cache.wait()


def _others(truth: Truth, start: BoxTable, frame: int) -> Boxes:
    rows = truth.on_frame(frame)
    own = (rows.id == start.id[0]) | ((rows.track == start.track[0]) & (rows.track != NO_TRACK))
    return rows.box[~own & ~rows.region]


def _found(run: Run | None, frame: int) -> BoxTable:
    """Every kind of score is put on one scale, with the usual cut-off at a half."""
    if run is None:
        return BoxTable.build()
    found, scores = run.on_frame(frame), run.scores
    found = found.take(found.box[:, 2:].min(axis=1) >= 1)
    scale = [scores.low, scores.cutoff, scores.high]
    return replace(found, score=np.interp(found.score, scale, [0, 0.5, 1]))
