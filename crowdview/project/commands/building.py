"""What all commands share: building an edit, and putting new rows into their tracks."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.classes import means_a_person
from crowdview.formats.values import MAX_FRAME, counted
from crowdview.project.blocks import joined
from crowdview.project.edit import NO_ROWS, Edit, RowDiff, TruthState, changed_states
from crowdview.project.keyframes import (
    beside,
    by_track,
    gap_fillers,
    pinned,
    reinterpolated,
    track_frame_keys,
)
from crowdview.project.truth import Truth

OldAndNew = tuple[BoxTable, BoxTable]


def build(
    truth: Truth,
    label: str,
    go_to: int,
    boxes: OldAndNew = (NO_ROWS, NO_ROWS),
    outside: OldAndNew = (NO_ROWS, NO_ROWS),
    state: TruthState | None = None,
) -> Edit:
    """Make an edit from old and new rows. Raises if it would change a locked track."""
    edit = Edit(
        label,
        int(go_to),
        RowDiff.between(*boxes),
        RowDiff.between(*outside),
        changed_states(truth.state, state or truth.state),
        revision=truth.revision,
    )
    if truth.state.locked:
        diffs = (edit.boxes, edit.outside)
        touched = joined(rows for diff in diffs for rows in (diff.removed, diff.added))
        if len(locked := touched.track[truth.is_locked(touched)]):
            what = "This box" if locked[0] == NO_TRACK else f"Track {locked[0]}"
            raise CrowdviewError(f"{what} is locked. Unlock it first.")
    return edit


def combine(truth: Truth, label: str, *steps: Callable[[Truth], Edit]) -> Edit:
    """Run commands in turn as one undo step. Each gets the truth as those before leave it."""
    whole = build(truth, label, 1)
    for step in steps:
        edit = step(truth)
        whole, truth = whole.then(edit), truth.after(edit)
    return whole


def in_context(truth: Truth, rows: BoxTable) -> tuple[BoxTable, Flags]:
    """The rows as they now are, by track, amid all that a change to them can affect.

    The flags say which of the result are `rows`.
    """
    if not len(rows):
        raise CrowdviewError("Select a box first.")
    loose = truth.boxes.on_frames(rows.frame[rows.track == NO_TRACK])
    loose = loose.take((loose.track == NO_TRACK) & np.isin(loose.id, rows.id))
    tracked = truth.boxes.around(rows.track.tolist(), rows.frame.min(), rows.frame.max())
    context = by_track(joined([loose, tracked]))
    chosen = np.isin(context.id, rows.id)
    if chosen.sum() < len(np.unique(rows.id)):
        raise CrowdviewError("A selected box has since been changed or deleted. Select it again.")
    return context, chosen


def whole_track(truth: Truth, track: int) -> BoxTable:
    """All of a track's rows. Raises if there is no such track."""
    if track == NO_TRACK:
        raise CrowdviewError("This box is not part of a track.")
    rows = truth.track(track)
    if not len(rows):
        raise CrowdviewError(f"There is no track {track}.")
    return rows


def with_class(state: TruthState, name: str | None) -> tuple[TruthState, int]:
    """The state with this class in it, and its index. No name stands for a person."""
    if name is None:
        name = next((own for own in state.classes if own in state.person_classes), "person")
        state = replace(state, person_classes=state.person_classes | {name})
    if name not in state.classes:
        if not name.strip():
            raise CrowdviewError("A class needs a name.")
        people = state.person_classes | ({name} if means_a_person(name) else set())
        state = replace(state, classes=(*state.classes, name), person_classes=people)
    return state, state.classes.index(name)


def boxes_text(count: int) -> str:
    return "box" if count == 1 else counted(count, "box")


def check_frames(frames: Ints) -> None:
    if not len(frames):
        raise CrowdviewError("There is no box to add.")
    if frames.min() < 1 or frames.max() > MAX_FRAME:
        raise CrowdviewError(f"Frames count from 1 to {MAX_FRAME:,}.")


def place(
    truth: Truth,
    label: str,
    new: BoxTable,
    *,
    fill: bool,
    state: TruthState | None = None,
    lifted: BoxTable = NO_ROWS,
) -> Edit:
    """Insert rows. Each takes the place, and the id, of any box of its track on its frame.

    `fill` interpolates up to the track's nearest boxes. `lifted` are boxes without a track that are
    among the new rows, now with one.
    """
    check_frames(new.frame)
    first, last, step = new.frame.min(), new.frame.max(), truth.step
    old = by_track(truth.boxes.around(new.track.tolist(), first, last))
    ids = truth.new_ids(len(new))
    spare = ids[-1] + 1
    _, replaced, replacing = np.intersect1d(
        track_frame_keys(old), track_frame_keys(new), return_indices=True
    )
    ids[replacing] = old.id[replaced]
    same_box = np.isin(new.id + 1j * new.frame, lifted.id + 1j * lifted.frame)
    new = replace(new, id=np.where(same_box, new.id, ids))

    rows = by_track(joined([old.take(~np.isin(old.id, new.id)), new]))
    is_new = np.isin(rows.id, new.id)
    rows = reinterpolated(rows, step, is_new)
    marks = by_track(truth.outside.of_tracks(set(new.track.tolist()) - {NO_TRACK}))
    if fill:
        wanted = (is_new | np.roll(is_new, -1)) & ~_marked_outside(rows, marks)
        fillers = gap_fillers(rows, step, wanted)
        rows = by_track(joined([rows, replace(fillers, id=spare + np.arange(len(fillers)))]))
    rows = pinned(rows, step, beside(rows, np.isin(rows.id, new.id)))
    kept_marks = marks.take(~np.isin(track_frame_keys(marks), track_frame_keys(new)))
    return build(truth, label, first, (joined([old, lifted]), rows), (marks, kept_marks), state)


def _marked_outside(rows: BoxTable, marks: BoxTable) -> Flags:
    """Whether a mark stands on each row's frame, or between it and the next row."""
    so_far = np.searchsorted(track_frame_keys(marks), track_frame_keys(rows))
    return np.diff(so_far, append=len(marks)) > 0
