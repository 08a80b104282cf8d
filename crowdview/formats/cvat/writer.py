"""Writing CVAT: its layout for video if there are tracks, else its layout for images."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdview.core.table import NO_TRACK
from crowdview.formats.attributes import as_text, pack
from crowdview.formats.cvat.tracks import frame_name, marked_tracks
from crowdview.formats.export import Export, Row, corners, rows, size_losses
from crowdview.formats.markup import DECLARATION, leaf, leaves, opening
from crowdview.formats.values import decimal

_NATIVE = ("track_id", "occluded", "keyframe")


def write(export: Export) -> Iterator[str]:
    yield f"{DECLARATION}<annotations>\n  <version>1.1</version>\n"
    yield from _video(export) if _has_tracks(export) else _images(export)
    yield "</annotations>\n"


def losses(export: Export) -> list[str]:
    if not _has_tracks(export):
        return size_losses(export)
    found = size_losses(export)
    if any(info.name for info in export.labels.frames.values()):
        found.append("Tracks go by frame number, so image names are left out.")
    if export.labels.covered is not None and _task_frames(export) is None:
        found.append("The labelled frames are unevenly spaced, so all will read as labelled.")
    return found


def _has_tracks(export: Export) -> bool:
    return bool((export.labels.boxes.track != NO_TRACK).any() or len(export.labels.outside))


def _task_frames(export: Export) -> range | None:
    """Where they are known, and evenly spaced as CVAT needs."""
    if export.labels.covered is None and export.footage is None:
        return None
    frames = np.union1d(np.array(export.frames, np.int64), export.labels.outside.frame)
    steps = np.unique(np.diff(frames)).tolist() or [1]
    return range(frames[0], frames[-1] + 1, steps[0]) if len(steps) == 1 else None


def _video(export: Export) -> Iterator[str]:
    labels, frames = export.labels, _task_frames(export)
    if frames:
        step, last = frames.step, frames[-1]
        extent = leaves(
            size=len(frames),
            start_frame=frames[0] - 1,
            stop_frame=last - 1,
            frame_filter=f"step={step}" if step > 1 else "",
        )
    else:
        # CVAT refuses a mark after the end of its video, which may be our last frame.
        known = export.footage.frame_count if export.footage else 0
        step, last = 1, max([known, *export.frames[-1:], *labels.outside.frame[-1:].tolist()])
        extent = leaves(size=last)
    if size := export.info((export.frames or [1])[0]).size:
        extent += f"<original_size>{leaves(width=size[0], height=size[1])}</original_size>"
    yield _meta(export, leaves(mode="interpolation") + extent)
    for track, marks in marked_tracks(labels, step, last):
        yield f"  {opening('track', {'id': track, 'label': export.label(marks[0])})}\n"
        for row in marks:
            flags = {key: int(row[key]) for key in ("outside", "keyframe")}
            yield _box(row, {"frame": row["frame"] - 1, **flags})
        yield "  </track>\n"


def _images(export: Export) -> Iterator[str]:
    yield _meta(export, leaves(mode="annotation", size=len(export.frames)))
    for frame, info, own in export.by_frame():
        width, height = info.size or (0, 0)
        name = info.name or frame_name(frame)
        image = {"id": frame - 1, "name": name, "width": width, "height": height}
        yield f"  {opening('image', image)}\n"
        yield from (_box(row, {"label": export.label(row)}) for row in own)
        yield "  </image>\n"


def _meta(export: Export, extent: str) -> str:
    keys: dict[int, dict[str, Any]] = defaultdict(dict)
    for row in rows(export.labels.boxes):
        keys[row["class_index"]].update(pack(row, *_NATIVE))
    labels = "".join(
        f"      <label>{leaves(name=name)}<attributes>"
        f"{''.join(_declared(*pair) for pair in keys[index].items())}</attributes></label>\n"
        for index, name in enumerate(export.labels.classes)
    )
    return f"  <meta><task>\n    {extent}\n    <labels>\n{labels}    </labels>\n  </task></meta>\n"


def _declared(key: str, example: Any) -> str:
    kind, default = ("checkbox", "false") if isinstance(example, bool) else ("text", "")
    fields = leaves(name=key, mutable=True, input_type=kind, default_value=default, values=default)
    return f"<attribute>{fields}</attribute>"


def _box(row: Row, own: dict[str, Any]) -> str:
    sides = dict(zip(("xtl", "ytl", "xbr", "ybr"), map(decimal, corners(row)), strict=True))
    start = opening("box", own | {"occluded": int(row["occluded"]), **sides, "z_order": 0})
    attributes = "".join(
        leaf("attribute", as_text(value), name=key) for key, value in pack(row, *_NATIVE).items()
    )
    return f"    {start}{attributes}</box>\n"
