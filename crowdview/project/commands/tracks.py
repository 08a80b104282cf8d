"""Splitting, swapping and merging tracks, and editing their keyframes and gaps."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.values import counted
from crowdview.project.blocks import joined
from crowdview.project.commands.building import build, combine, in_context, place, whole_track
from crowdview.project.edit import NO_ROWS, Edit, owners
from crowdview.project.keyframes import (
    beside,
    by_track,
    ends,
    fewest_keys,
    gap_fillers,
    needed_keys,
    pinned,
    reinterpolated,
    track_frame_keys,
)
from crowdview.project.truth import Truth


def split(truth: Truth, track: int, frame: int) -> Edit:
    """The boxes from this frame on become a new track."""
    old, marks = whole_track(truth, track), truth.outside.of_tracks([track])
    if not old.frame[0] < frame <= old.frame[-1]:
        raise CrowdviewError(
            f"Track {track} runs from frame {old.frame[0]} to {old.frame[-1]}, "
            f"so a split at frame {frame} would leave one part empty."
        )
    start, other = old.frame[old.frame >= frame][0], int(truth.new_tracks(1)[0])
    new = _exchanged(_cut(old, start), track, other, start)
    new_marks = _exchanged(marks, track, other, start)
    return build(truth, f"Split track {track}", frame, (old, new), (marks, new_marks))


def swap(truth: Truth, first: int, second: int, frame: int) -> Edit:
    """Two tracks exchange their boxes from this frame on."""
    if first == second:
        raise CrowdviewError("Select two different tracks to swap.")
    parts = [whole_track(truth, track) for track in (first, second)]
    old, marks = joined(parts), truth.outside.of_tracks([first, second])
    if frame > old.frame.max():
        raise CrowdviewError(f"Tracks {first} and {second} both end before frame {frame}.")
    new = _exchanged(joined(_cut(part, frame) for part in parts), first, second, frame)
    new_marks = _exchanged(marks, first, second, frame)
    label = f"Swap tracks {first} and {second}"
    return build(truth, label, frame, (old, new), (marks, new_marks))


def merge(truth: Truth, rows: BoxTable) -> Edit:
    """The tracks of these rows, and any lone boxes among them, join the track that starts first.

    Gaps between them stay empty: `fill_gaps` closes them.
    """
    context, chosen = in_context(truth, rows)
    old = truth.along(context.take(chosen))
    who = owners(old)
    if len(np.unique(who)) < 2:
        raise CrowdviewError("Select two or more tracks to merge.")
    if len(shared := np.flatnonzero((np.diff(old.frame) == 0) & (np.diff(who) != 0))):
        pair = " and ".join(
            "a lone box" if track == NO_TRACK else f"track {track}"
            for track in old.track[shared[0] : shared[0] + 2].tolist()
        )
        raise CrowdviewError(
            f"Cannot merge: {pair} are both on frame {old.frame[shared[0]]}, and a track has one "
            "box to a frame. Delete or split off the boxes that overlap first."
        )
    tracks = old.track[old.track != NO_TRACK]
    track = int(tracks[0] if len(tracks) else truth.new_tracks(1)[0])
    new = by_track(replace(old, track=np.full(len(old), track)))
    new = pinned(new, truth.step, beside(new, np.isin(new.id, old.id[who != track])))
    marks = truth.outside.of_tracks(tracks.tolist())
    kept = marks.take(np.unique(marks.frame, return_index=True)[1])
    kept = replace(kept, track=np.full(len(kept), track)).take(~np.isin(kept.frame, new.frame))
    go_to = old.frame[who != who[0]][0]
    return build(truth, f"Merge into track {track}", go_to, (old, new), (marks, kept))


def _cut(track: BoxTable, frame: int) -> BoxTable:
    """With keyframes on both sides of a cut before this frame."""
    keys, at = track.keyframe.copy(), int(np.searchsorted(track.frame, frame))
    keys[max(at - 1, 0) : at + 1] = True
    return replace(track, keyframe=keys)


def _exchanged(rows: BoxTable, first: int, second: int, frame: int) -> BoxTable:
    other = np.where(rows.track == first, second, first)
    return replace(rows, track=np.where(rows.frame >= frame, other, rows.track))


def toggle_keyframe(truth: Truth, rows: BoxTable) -> Edit:
    """All become keyframes where they stand or, if all are already, are interpolated."""
    old, chosen = in_context(truth, rows)
    if not old.keyframe[chosen].all():
        new = replace(old, keyframe=old.keyframe | chosen)
        return build(truth, "Set keyframe", rows.frame.min(), (old, new))
    freed = chosen & ~needed_keys(old, truth.step)
    if not freed.any():
        is_end = ends(old, truth.step)[chosen].any()
        cause = "its track starts or stops" if is_end else "its class or flags change"
        raise CrowdviewError(f"This box must stay a keyframe, since {cause} here.")
    new = reinterpolated(replace(old, keyframe=old.keyframe & ~freed), truth.step, freed)
    return build(truth, "Remove keyframe", rows.frame.min(), (old, new))


def toggle_outside(truth: Truth, track: int, frame: int) -> Edit:
    """Take a track out of the picture until its next keyframe or, if it is out, bring it back."""
    old, marks = whole_track(truth, track), truth.outside.of_tracks([track])
    here = old.on_frame(frame)
    if not len(here):
        return _bring_back(truth, old, marks, frame)
    back = old.frame[(old.frame > frame) & (old.keyframe | ends(old, truth.step))]
    gone = (old.frame >= frame) & (old.frame < back.min(initial=ALL_FRAMES.stop))
    if gone.all():
        raise CrowdviewError(f"This is the only box of track {track}. Delete it instead.")
    new = pinned(old.take(~gone), truth.step, beside(old, gone)[~gone])
    mark = replace(here.take(slice(1)), id=truth.new_ids(1), keyframe=np.ones(1, bool))
    new_marks = joined([marks.take(marks.frame != frame), mark])
    return build(truth, "Mark as outside", frame, (old, new), (marks, new_marks))


def fill_gaps(truth: Truth, track: int, frames: range = ALL_FRAMES) -> Edit:
    """Interpolate over each of the track's gaps that reaches into `frames`, marked or not."""
    old, marks = whole_track(truth, track), truth.outside.of_tracks([track])
    wanted = (old.frame + 1 < frames.stop) & (np.roll(old.frame, -1) > frames.start)
    fillers = gap_fillers(old, truth.step, wanted)
    new = joined([old, replace(fillers, id=truth.new_ids(len(fillers)))])
    kept = marks.take(~np.isin(track_frame_keys(marks), track_frame_keys(fillers)))
    go_to = fillers.frame[0] if len(fillers) else old.frame[0]
    return build(truth, f"Fill gaps in track {track}", go_to, (old, new), (marks, kept))


def thin(truth: Truth, tracks: Iterable[int], tolerance: float) -> Edit:
    """Keep only the keyframes needed for no edge to move by more than `tolerance` pixels."""
    if not tolerance >= 0:
        raise CrowdviewError("The tolerance must be 0 pixels or more.")
    old = by_track(truth.boxes.of_tracks(tracks))
    if not len(old):
        raise CrowdviewError("Select a track to thin.")
    keys = fewest_keys(old, truth.step, tolerance)
    new = reinterpolated(replace(old, keyframe=keys), truth.step, old.keyframe != keys)
    label = f"Thin {counted(len(np.unique(old.track)), 'track')}"
    return build(truth, label, old.frame.min(), (old, new))


def _bring_back(truth: Truth, rows: BoxTable, marks: BoxTable, frame: int) -> Edit:
    """A keyframe where the track was last seen. On the mark itself, this closes the gap."""
    known = joined([rows, marks]).in_frame_order()
    latest = max(int(np.searchsorted(known.frame, frame, "right")) - 1, 0)
    key = known.take(np.array([latest]))
    key = replace(key, frame=np.array([frame]), keyframe=np.ones(1, bool))
    label, mark = "Bring back inside", marks.on_frame(frame)
    return combine(
        truth,
        label,
        lambda now: build(now, label, frame, outside=(mark, NO_ROWS)),
        lambda now: place(now, label, key, fill=True),
    )
