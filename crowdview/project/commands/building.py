"""What all commands share."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Flags
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.classes import means_a_person
from crowdview.formats.values import counted
from crowdview.project.blocks import joined
from crowdview.project.edit import Edit, changed_states
from crowdview.project.keyframes import by_track
from crowdview.project.state import State
from crowdview.project.swap import NO_ROWS, Swap
from crowdview.project.truth import Truth

OldAndNew = tuple[BoxTable, BoxTable]


def build(
    truth: Truth,
    label: str,
    go_to: int,
    boxes: OldAndNew = (NO_ROWS, NO_ROWS),
    outside: OldAndNew = (NO_ROWS, NO_ROWS),
    state: State | None = None,
) -> Edit:
    edit = Edit(
        label,
        int(go_to),
        Swap.between(*boxes),
        Swap.between(*outside),
        changed_states(truth.state, state or truth.state),
        revision=truth.revision,
    )
    if truth.state.locked:
        swaps = (edit.boxes, edit.outside)
        touched = joined(rows for swap in swaps for rows in (swap.removed, swap.added))
        if len(locked := touched.track[truth.is_locked(touched)]):
            what = "This box" if locked[0] == NO_TRACK else f"Track {locked[0]}"
            raise CrowdviewError(f"{what} is locked. Unlock it first.")
    return edit


def combine(truth: Truth, label: str, *steps: Callable[[Truth], Edit]) -> Edit:
    """One undo step. Each of `steps` is given the truth as those before it leave it."""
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
    if track == NO_TRACK:
        raise CrowdviewError("This box is not part of a track.")
    rows = truth.track(track)
    if not len(rows):
        raise CrowdviewError(f"There is no track {track}.")
    return rows


def with_class(state: State, name: str | None) -> tuple[State, int]:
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
