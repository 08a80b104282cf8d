"""A table cut into blocks of frames, so that a change copies only the blocks that it touches."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.arrays import Ints
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.table import NO_TRACK, BoxTable, Columns, Origin
from crowdview.project.edit import NO_ROWS, RowDiff

BLOCK_FRAMES = 64
"""Part of the file format."""


@dataclass(frozen=True, eq=False)
class TrackList(Columns):
    """One row per track, by rising id."""

    track: Ints
    first: Ints
    last: Ints
    boxes: Ints
    keyframes: Ints
    class_index: Ints
    """Of the track's first box."""

    @classmethod
    def of(cls, rows: BoxTable) -> "TrackList":
        ones, keys = np.ones(len(rows), np.int64), rows.keyframe.astype(np.int64)
        each = cls(rows.track, rows.frame, rows.frame, ones, keys, rows.class_index)
        return each.take(rows.track != NO_TRACK).joined()

    def joined(self) -> "TrackList":
        """Merge the rows of each track into one. They must be in frame order."""
        parts = self.take(np.argsort(self.track, kind="stable"))
        starts = np.flatnonzero(np.diff(parts.track, prepend=NO_TRACK))
        return TrackList(
            parts.track[starts],
            parts.first[starts],
            np.maximum.reduceat(parts.last, starts),
            np.add.reduceat(parts.boxes, starts),
            np.add.reduceat(parts.keyframes, starts),
            parts.class_index[starts],
        )


class Block:
    """The rows of `BLOCK_FRAMES` frames, in the order of frame and then id."""

    def __init__(self, rows: BoxTable) -> None:
        self.rows = rows
        self.tracks = frozenset(np.unique(rows.track).tolist()) - {NO_TRACK}
        self.highest_id = int(rows.id.max(initial=0))
        self.highest_track = max(self.tracks, default=0)
        self.size = len(rows)
        self.adopted = int(np.isin(rows.origin, (Origin.ADOPTED, Origin.FOLLOWED)).sum())

    @cached_property
    def track_list(self) -> TrackList:
        return TrackList.of(self.rows)

    def of_tracks(self, tracks: set[int]) -> BoxTable:
        wanted, column = list(tracks & self.tracks), self.rows.track
        found = column == wanted[0] if len(wanted) == 1 else np.isin(column, wanted)
        return self.rows.take(np.flatnonzero(found))


class Blocks:
    """An immutable table of boxes, in blocks. Every table that it returns is the caller's own."""

    def __init__(self, blocks: Mapping[int, Block]) -> None:
        self.blocks = {key: blocks[key] for key in sorted(blocks) if blocks[key].size}

    @classmethod
    def of(cls, table: BoxTable) -> "Blocks":
        return cls({key: Block(rows) for key, rows in _cut(table).items()})

    def __len__(self) -> int:
        return sum(block.size for block in self.blocks.values())

    def rows_in(self, key: int) -> BoxTable:
        return self.blocks[key].rows if key in self.blocks else NO_ROWS

    def table(self) -> BoxTable:
        return joined(block.rows for block in self.blocks.values())

    def on_frames(self, frames: ArrayLike) -> BoxTable:
        wanted = np.unique(np.asarray(frames, np.int64))
        keys, starts = np.unique(wanted // BLOCK_FRAMES, return_index=True)
        parts = []
        for key, own in zip(keys.tolist(), np.split(wanted, starts)[1:], strict=True):
            rows = self.rows_in(key)
            span = rows.take(slice(*np.searchsorted(rows.frame, [own[0], own[-1] + 1])))
            unbroken = own[-1] - own[0] == len(own) - 1
            parts.append(span if unbroken else span.take(np.isin(span.frame, own)))
        return joined(parts)

    def of_tracks(self, tracks: Iterable[int], frames: range = ALL_FRAMES) -> BoxTable:
        wanted = set(tracks)
        first, last = frames.start // BLOCK_FRAMES, (frames.stop - 1) // BLOCK_FRAMES
        rows = joined(
            block.of_tracks(wanted)
            for key, block in self.blocks.items()
            if first <= key <= last and not wanted.isdisjoint(block.tracks)
        )
        inside = (rows.frame >= frames.start) & (rows.frame < frames.stop)
        return rows.take(inside & ((rows.frame - frames.start) % frames.step == 0))

    def around(self, tracks: Iterable[int], first: int, last: int) -> BoxTable:
        """The tracks' rows from `first` to `last`, and on to at least a keyframe on either side."""
        wanted, keys = set(tracks) - {NO_TRACK}, list(self.blocks)
        start = bisect_right(keys, (first - 1) // BLOCK_FRAMES)
        stop = bisect_left(keys, (last + 1) // BLOCK_FRAMES)
        parts = [self.of_tracks(wanted, range(first, last + 1))]
        for outward, side in (
            (keys[:start][::-1], lambda frame: frame < first),
            (keys[stop:], lambda frame: frame > last),
        ):
            open_ended = set(wanted)
            for key in outward:
                if not open_ended.isdisjoint(self.blocks[key].tracks):
                    rows = self.blocks[key].of_tracks(open_ended)
                    parts.append(rows := rows.take(side(rows.frame)))
                    open_ended -= set(rows.track[rows.keyframe].tolist())
                if not open_ended:
                    break
        return joined(parts).in_frame_order()

    def track_list(self) -> TrackList:
        parts = [block.track_list for block in self.blocks.values()]
        return TrackList.concatenate([TrackList.of(NO_ROWS), *parts]).joined()

    def patched(self, diff: RowDiff) -> "Blocks":
        """A copy with the diff applied. Blocks that it does not touch are shared."""
        if not diff:
            return self
        removed, added, blocks = _cut(diff.removed), _cut(diff.added), dict(self.blocks)
        for key in removed.keys() | added.keys():
            old, new = self.rows_in(key), added.get(key, NO_ROWS)
            rows = joined([old, new])
            kept = np.ones(len(rows), bool)
            kept[: len(old)] = ~np.isin(old.id, removed.get(key, NO_ROWS).id)
            order = _order(rows)
            blocks[key] = Block(rows.take(order[kept[order]]))
        return Blocks(blocks)


def joined(tables: Iterable[BoxTable]) -> BoxTable:
    """Concatenate any number of tables, even none."""
    return BoxTable.concatenate([NO_ROWS, *tables])


def _order(table: BoxTable) -> Ints:
    return np.lexsort((table.id, table.frame))


def _cut(table: BoxTable) -> dict[int, BoxTable]:
    order = _order(table)
    keys, starts = np.unique(table.frame[order] // BLOCK_FRAMES, return_index=True)
    parts = np.split(order, starts)[1:]
    return {key: table.take(rows) for key, rows in zip(keys.tolist(), parts, strict=True)}
