"""Adding, copying, moving and deleting boxes."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import Labels
from crowdview.core.table import NO_TRACK, BoxTable, Origin
from crowdview.formats.values import MAX_IMPLIED_ROWS
from crowdview.project.commands.building import (
    boxes_text,
    build,
    check_frames,
    in_context,
    place,
    with_class,
)
from crowdview.project.edit import Edit
from crowdview.project.keyframes import (
    beside,
    pinned,
    reinterpolated,
    reshaped,
    valid_boxes,
    without_area,
)
from crowdview.project.truth import Truth

NEW_TRACK = -2


def add(
    truth: Truth,
    frame: ArrayLike,
    box: ArrayLike,
    *,
    track: int = NEW_TRACK,
    fill: bool = True,
    origin: Origin = Origin.DRAWN,
) -> Edit:
    """Add keyframes to a new or an existing track or, with `NO_TRACK`, a lone box.

    `fill` interpolates up to the track's nearest boxes, unless it is marked as outside between. The
    class and flags are those of the track's nearest box; a new track is a person.
    """
    boxes, state = valid_boxes(box), truth.state
    track = int(truth.new_tracks(1)[0]) if track == NEW_TRACK else track
    new = BoxTable.build(frame, boxes, track=track, origin=origin)
    check_frames(new.frame)
    known = truth.boxes.around([track], new.frame[0], new.frame[-1])
    taken = np.concatenate([new.frame[1:][np.diff(new.frame) == 0], known.frame])
    if track != NO_TRACK and len(taken := np.intersect1d(taken, new.frame)):
        raise CrowdviewError(f"Track {track} already has a box on frame {taken[0]}. Move that one.")
    if len(known):
        like = known.take(np.full(len(new), np.abs(known.frame - new.frame[0]).argmin()))
        new = replace(new, attributes=without_area(like.attributes), class_index=like.class_index)
        new = replace(new, ignore=like.ignore, region=like.region)
    else:
        state, new.class_index[:] = with_class(state, None)
    verb = "Adopt" if origin is Origin.ADOPTED else "Add"
    return place(truth, f"{verb} {boxes_text(len(new))}", new, fill=fill, state=state)


def adopt(truth: Truth, frame: ArrayLike, box: ArrayLike, *, track: int = NEW_TRACK) -> Edit:
    """Take a hypothesis's box as truth, and remember that it was adopted."""
    return add(truth, frame, box, track=track, origin=Origin.ADOPTED)


def add_region(truth: Truth, first: int, last: int, box: ArrayLike) -> Edit:
    """Add an area to ignore, on all frames from `first` to `last`."""
    frames = sorted({first, last})
    state, index = with_class(truth.state, None)
    new = BoxTable.build(
        frames,
        valid_boxes(box).repeat(len(frames), axis=0),
        track=truth.new_tracks(1),
        class_index=index,
        ignore=True,
        region=True,
        origin=Origin.DRAWN,
    )
    return place(truth, "Add ignore region", new, fill=True, state=state)


def copy(truth: Truth, rows: BoxTable) -> Labels:
    """Copy rows for `paste`, with their class names, so that they outlast any edit or import."""
    return Labels(rows, truth.state.classes, truth.state.person_classes)


def paste(truth: Truth, frame: int, copied: Labels, offset: ArrayLike = (0, 0)) -> Edit:
    """Paste boxes. Each goes on with its track, or starts one if its track has a box there."""
    rows, state = copied.boxes, truth.state
    indices = rows.class_index.copy()
    for index in np.unique(rows.class_index).tolist():
        name = copied.classes[index]
        is_other_person = name in copied.person_classes and name not in state.classes
        state, own = with_class(state, None if is_other_person else name)
        indices[rows.class_index == index] = own
    free = np.zeros(len(rows), bool)
    free[np.unique(rows.track, return_index=True)[1]] = True
    free &= np.isin(rows.track, truth.tracks().track)
    free &= ~np.isin(rows.track, truth.on_frame(frame).track) & ~truth.is_locked(rows)
    tracks, renamed = rows.track.copy(), ~free & (rows.track != NO_TRACK)
    tracks[renamed] = truth.new_tracks(int(renamed.sum()))
    shift = np.concatenate([np.asarray(offset, float), [0, 0]])
    new = replace(
        _as_keys(rows),
        frame=np.full(len(rows), frame),
        box=valid_boxes(rows.box + shift),
        visible_box=rows.visible_box + shift,
        track=tracks,
        class_index=indices,
    )
    return place(truth, f"Paste {boxes_text(len(new))}", new, fill=False, state=state)


def propagate(truth: Truth, rows: BoxTable, to_frame: int) -> Edit:
    """Hold boxes still as far as a later or an earlier frame, in place of what their tracks had."""
    context, chosen = in_context(truth, rows)
    sources = context.take(chosen)
    check_frames(np.array([to_frame]))
    loose = sources.track == NO_TRACK
    if len(np.unique(sources.track[~loose])) < (~loose).sum():
        raise CrowdviewError("Select one box of each track to propagate.")
    counts = np.abs(to_frame - sources.frame) // truth.step + 1
    if counts.sum() > MAX_IMPLIED_ROWS:
        raise CrowdviewError(f"That is more boxes than the limit of {MAX_IMPLIED_ROWS:,}.")
    if counts.max() == 1:
        raise CrowdviewError("Choose another frame to propagate to.")
    tracks = sources.track.copy()
    tracks[loose] = truth.new_tracks(int(loose.sum()))
    source = np.repeat(np.arange(len(sources)), counts)
    advance = np.arange(len(source)) - (np.cumsum(counts) - counts)[source]
    new = _as_keys(replace(sources, track=tracks)).take(source)
    new.frame[:] += advance * truth.step * np.sign(to_frame - new.frame)
    between = (advance > 0) & (advance < counts[source] - 1)
    new.keyframe[between], new.origin[between] = False, Origin.INTERPOLATED
    new.origin[advance == 0] = sources.origin
    was_loose = sources.take(loose)
    edit = place(truth, f"Propagate {boxes_text(len(rows))}", new, fill=False, lifted=was_loose)
    return replace(edit, go_to=int(rows.frame.min()))


def _as_keys(rows: BoxTable) -> BoxTable:
    origin = np.where(rows.origin == Origin.ADOPTED, rows.origin, np.uint8(Origin.DRAWN))
    return replace(rows, keyframe=np.ones(len(rows), bool), origin=origin)


def move(truth: Truth, rows: BoxTable, boxes: ArrayLike) -> Edit:
    """Move or resize, row for row. Each becomes a keyframe, and interpolated boxes follow."""
    return _moved(truth, f"Move {boxes_text(len(rows))}", rows, boxes, Origin.DRAWN)


def snap(truth: Truth, rows: BoxTable, boxes: ArrayLike) -> Edit:
    """Move onto hypotheses, and remember the boxes as adopted."""
    return _moved(truth, f"Snap {boxes_text(len(rows))}", rows, boxes, Origin.ADOPTED)


def delete(truth: Truth, rows: BoxTable) -> Edit:
    """Delete these boxes, and move no other. `Truth.along` gives a track's tail, or all of it."""
    old, chosen = in_context(truth, rows)
    new = pinned(old.take(~chosen), truth.step, beside(old, chosen)[~chosen])
    marks = truth.outside.of_tracks(rows.track.tolist())
    kept = np.ones(len(marks), bool)
    for track in np.unique(marks.track).tolist():
        # A mark goes when the boxes that it stood after have all gone from an end of the track.
        own, deleted = truth.track(track), rows.frame[rows.track == track]
        left, at = own.frame[~np.isin(own.id, rows.id)], marks.frame[marks.track == track]
        inner = (at < left.max(initial=0)) | (at < deleted.min())
        kept[marks.track == track] = inner & (np.searchsorted(left, at) > 0)
    label = f"Delete {boxes_text(len(rows))}"
    return build(truth, label, rows.frame.min(), (old, new), (marks, marks.take(kept)))


def _moved(truth: Truth, label: str, rows: BoxTable, given: ArrayLike, origin: Origin) -> Edit:
    old, chosen = in_context(truth, rows)
    wanted = np.broadcast_to(valid_boxes(given), rows.box.shape)
    order, boxes = np.argsort(rows.id), old.box.copy()
    boxes[chosen] = wanted[order[np.searchsorted(rows.id[order], old.id[chosen])]]
    moved = (boxes != old.box).any(axis=1)
    new = replace(reshaped(old, boxes, moved, origin), keyframe=old.keyframe | moved)
    return build(truth, label, rows.frame.min(), (old, reinterpolated(new, truth.step, moved)))
