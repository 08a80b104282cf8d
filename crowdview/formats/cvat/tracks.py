"""CVAT runs a track on from each mark to the next, while we keep every box as a row."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.core.boxes import interpolate
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.formats.export import Row, rows
from crowdview.formats.limits import MAX_IMPLIED_ROWS
from crowdview.formats.values import BadValue


def frame_name(frame: int) -> str:
    """What CVAT calls a frame of a video."""
    return f"frame_{frame - 1:06d}"


def between_marks(marks: BoxTable, outside: Flags, step: int) -> BoxTable:
    """The boxes that are marked, and those between marks. A track ends at its last mark."""
    order = np.lexsort((marks.frame, marks.track))
    before, after = order[:-1], order[1:]
    span = marks.frame[after] - marks.frame[before]
    runs_on = (marks.track[before] == marks.track[after]) & ~outside[before]
    missing = np.where(runs_on, np.maximum((span - 1) // step, 0), 0)
    total = int(missing.sum())
    if total > MAX_IMPLIED_ROWS:
        raise BadValue(f"its keyframes imply more boxes than the limit of {MAX_IMPLIED_ROWS:,}")
    gap = np.repeat(np.arange(len(missing)), missing)
    advance = (np.arange(total) - (np.cumsum(missing) - missing)[gap] + 1) * step
    start = marks.take(before[gap])
    filled = replace(
        start,
        id=len(marks) + 1 + np.arange(total),
        frame=start.frame + advance,
        box=interpolate(start.box, marks.box[after[gap]], advance / span[gap]),
        visible_box=np.full((total, 4), np.nan),
        keyframe=np.zeros(total, bool),
    )
    boxes = BoxTable.concatenate([marks.take(~outside), filled]).in_frame_order()
    boxes.origin[~boxes.keyframe] = Origin.INTERPOLATED
    return boxes


def marked_tracks(labels: Labels, step: int, last: int) -> Iterator[tuple[int, list[Row]]]:
    """Each track's id and rows, with `outside` set so that CVAT shows exactly our boxes."""
    tracks: dict[tuple[int, int, int], list[Row]] = defaultdict(list)
    repeats: Counter[tuple[int, int]] = Counter()
    for table in (labels.boxes, labels.outside):
        for row in rows(table):
            row["outside"] = table is labels.outside
            # A CVAT track has one class, and one row to a frame.
            repeat = repeats[row["track"], row["frame"]]
            repeats[row["track"], row["frame"]] += 1
            if not (row["outside"] and repeat):
                part = row["id"] if row["track"] == NO_TRACK else repeat
                tracks[row["track"], row["class_index"], part].append(row)
    spare, seen = count(max((key[0] for key in tracks), default=0) + 1), {NO_TRACK}
    for (track, _, _), own in sorted(tracks.items()):
        own.sort(key=lambda row: row["frame"])
        yield next(spare) if track in seen else track, list(_closed(own, step, last))
        seen.add(track)


def _closed(track: list[Row], step: int, last: int) -> Iterator[Row]:
    shown = False
    for row, following in zip(track, [*track[1:], None], strict=True):
        next_frame = row["frame"] + step
        ends = not row["outside"] and (following is None or following["frame"] != next_frame)
        yield row | {"keyframe": row["keyframe"] or row["outside"] or ends or not shown}
        if ends and next_frame <= last:
            yield row | {"frame": next_frame, "outside": True, "keyframe": True}
        shown = not ends and not row["outside"]
