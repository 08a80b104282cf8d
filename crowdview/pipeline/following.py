"""Follow a person both ways from one box of the truth."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.arrays import Boxes, Ints
from crowdview.core.progress import check_cancelled
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.footage import Footage
from crowdview.footage.cache import FrameCache
from crowdview.pipeline.runs import Run
from crowdview.project import Edit, Truth
from crowdview.project.commands.following import lay_again, lay_path, loosened, next_own_key
from crowdview.tracking.following import FollowedPath, SearchFrame, StopReason
from crowdview.tracking.following.search import follow_path

_CACHE_BYTES = 128 * 2**20
_RATE = 10
"""Frames searched for each second. People change little in between, so the rest is interpolated."""
_EXAMPLES = 3
"""How many of the boxes that were drawn first show what the person looks like."""


@dataclass(frozen=True, eq=False)
class FollowResult:
    """The paths from one box of the truth: `back` to earlier frames and `on` to later ones."""

    start: BoxTable
    back: FollowedPath
    on: FollowedPath
    stretch: range | None = None
    """The frames that were followed again, over whatever keyframes they had."""

    @property
    def frames(self) -> Ints:
        return np.concatenate([self.back.frames[:0:-1], self.on.frames])

    @property
    def boxes(self) -> Boxes:
        return np.concatenate([self.back.boxes[:0:-1], self.on.boxes])

    def edit(self, truth: Truth) -> Edit:
        """Make the edit that adds the boxes to any truth in which the track is as it was."""
        if self.stretch is None:
            gone = self.back.stop is StopReason.EDGE, self.on.stop is StopReason.EDGE
            return lay_path(truth, self.start, self.frames, self.boxes, gone)
        return lay_again(truth, self.start, self.frames, self.boxes, self.stretch)


def follow(
    truth: Truth,
    start: BoxTable,
    footage: Footage,
    run: Run | None,
    on_frame: Callable[[int], object] = lambda frame: None,
    stretch: range | None = None,
) -> FollowResult:
    """Follow the person in `start`, one row of the truth, backward and forward.

    `run` may be unfinished. `on_frame` is told each frame reached. With a `stretch` of frames that
    holds `start`, the track is followed again over those alone, through any keyframes on them.
    """
    if stretch is not None:
        truth = truth.after(loosened(truth, start, stretch))
    frames = stretch or range(1, footage.frame_count + 1)
    cache = FrameCache(footage, _CACHE_BYTES)

    def view(frame: int) -> SearchFrame:
        check_cancelled()
        others = _others(truth, start, frame)
        return SearchFrame(
            frame, footage.time(frame), cache.read(frame), _found(run, frame), others
        )

    def views(last: int) -> Iterator[SearchFrame]:
        for frame in _searched(int(start.frame[0]), last, round(footage.fps / _RATE), run):
            on_frame(frame)
            yield view(frame)

    def one_way(way: int) -> FollowedPath:
        key = next_own_key(truth, start, way)
        if not len(key):
            last = frames[0] if way < 0 else frames[-1]
            path = follow_path(views(last), start.box[0], None, examples)
            is_through = stretch and path.stop is StopReason.FOOTAGE
            return replace(path, stop=StopReason.STRETCH) if is_through else path
        last = min(int(key.frame[0]), footage.frame_count)
        return follow_path(views(last), start.box[0], (view(last), key.box[0]), examples)

    try:
        on_frame(int(start.frame[0]))
        keys = truth.along(start)
        keys = keys.take(keys.keyframe & (keys.origin == Origin.DRAWN))
        keys = keys.take((keys.frame != start.frame[0]) & (keys.frame <= footage.frame_count))
        keys = keys.take(np.sort(np.argsort(keys.id)[:_EXAMPLES]))
        examples = [(view(f), box) for f, box in zip(keys.frame.tolist(), keys.box, strict=True)]
        return FollowResult(start, one_way(-1), one_way(1), stretch)
    finally:
        cache.wait()


def _searched(frame: int, last: int, step: int, run: Run | None) -> Iterator[int]:
    """About every `step`th frame up to `last`, either way, and for choice those with detections."""
    way, step = (1 if last > frame else -1), max(step, 1)
    strides = np.r_[step:0:-1, step + 1 : 2 * step]
    yield frame
    while frame != last:
        ahead = frame + way * np.minimum(strides, abs(last - frame))
        frame = int(ahead[run.analysed(ahead).argmax() if run else 0])
        yield frame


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
