"""Changing which track boxes belong to. No box moves."""

from dataclasses import replace

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.project.blocks import joined
from crowdview.project.commands.building import build, in_context, whole_track
from crowdview.project.edit import Edit
from crowdview.project.keyframes import beside, by_track, pinned
from crowdview.project.state import owners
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
