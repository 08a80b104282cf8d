"""Moving and deleting boxes."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.table import BoxTable, Origin
from crowdview.project.commands.building import boxes_text, build, in_context
from crowdview.project.edit import Edit
from crowdview.project.keyframes import beside, pinned, reinterpolated
from crowdview.project.reshape import reshaped, valid_boxes
from crowdview.project.truth import Truth


def move(truth: Truth, rows: BoxTable, boxes: ArrayLike) -> Edit:
    """Move or resize, row for row. Each becomes a keyframe, and interpolated boxes follow."""
    return _moved(truth, f"Move {boxes_text(len(rows))}", rows, boxes, Origin.DRAWN)


def snap(truth: Truth, rows: BoxTable, boxes: ArrayLike) -> Edit:
    """Move onto hypotheses, and remember the boxes as adopted."""
    return _moved(truth, f"Snap {boxes_text(len(rows))}", rows, boxes, Origin.ADOPTED)


def delete(truth: Truth, rows: BoxTable) -> Edit:
    """Just these boxes: no other moves. `Truth.along` gives a track's tail, or all of it."""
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
