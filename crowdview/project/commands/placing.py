"""Putting new rows into their tracks."""

from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Flags, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.formats.values import MAX_FRAME
from crowdview.project.blocks import joined
from crowdview.project.commands.building import build
from crowdview.project.edit import Edit
from crowdview.project.keyframes import (
    beside,
    by_track,
    gap_fillers,
    pinned,
    places,
    reinterpolated,
)
from crowdview.project.state import State
from crowdview.project.swap import NO_ROWS
from crowdview.project.truth import Truth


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
    state: State | None = None,
    lifted: BoxTable = NO_ROWS,
) -> Edit:
    """New rows take the place, and the id, of any box of their track on their frame.

    `lifted` are boxes without a track that are among the new rows, now with one.
    """
    check_frames(new.frame)
    first, last, step = new.frame.min(), new.frame.max(), truth.step
    old = by_track(truth.boxes.around(new.track.tolist(), first, last))
    ids = truth.new_ids(len(new))
    spare = ids[-1] + 1
    _, replaced, replacing = np.intersect1d(places(old), places(new), return_indices=True)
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
    kept_marks = marks.take(~np.isin(places(marks), places(new)))
    return build(truth, label, first, (joined([old, lifted]), rows), (marks, kept_marks), state)


def _marked_outside(rows: BoxTable, marks: BoxTable) -> Flags:
    """Whether a mark stands on each row's frame, or between it and the next row."""
    so_far = np.searchsorted(places(marks), places(rows))
    return np.diff(so_far, append=len(marks)) > 0
