"""Flags, classes and visibility; locking and hiding; checked frames.

For a range of frames, pass `truth.along(rows, frames)`.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable, differs
from crowdview.project.commands.building import build, in_context, with_class
from crowdview.project.edit import Edit, TruthState, owners
from crowdview.project.keyframes import beside, cut_to, pinned, valid_boxes
from crowdview.project.truth import Truth


def set_occluded(truth: Truth, rows: BoxTable, value: bool) -> Edit:
    return _set(truth, _label(value, "occluded"), rows, occluded=value)


def set_ignore(truth: Truth, rows: BoxTable, value: bool) -> Edit:
    """Set or clear the ignore flag. A region that is no longer ignored becomes a plain box."""
    values = {"ignore": True} if value else {"ignore": False, "region": False}
    return _set(truth, _label(value, "ignore"), rows, None, **values)


def set_region(truth: Truth, rows: BoxTable, value: bool) -> Edit:
    return _set(truth, _label(value, "ignore region"), rows, ignore=value, region=value)


def set_class(truth: Truth, rows: BoxTable, name: str) -> Edit:
    """Set the class, and add it to the truth if it is new."""
    state, index = with_class(truth.state, name)
    return _set(truth, "Set class", rows, state, class_index=index)


def set_visibility(truth: Truth, rows: BoxTable, share: float | None) -> Edit:
    """Set the visible share, from 0 to 1, or None for unknown."""
    if share is not None and not 0 <= share <= 1:
        raise CrowdviewError("Visibility goes from 0 to 1.")
    return _set(truth, "Set visibility", rows, visibility=np.nan if share is None else share)


def set_visible_box(
    truth: Truth, rows: BoxTable, visible: ArrayLike | None, within: ArrayLike | None = None
) -> Edit:
    """Set or clear visible boxes.

    Each row gets the same part of its box as `visible` is of `within`, by default the first row's
    box.
    """
    if visible is None:
        return _set(truth, "Clear visible box", rows, visible_box=np.nan)
    context, chosen = in_context(truth, rows)
    full, boxes = valid_boxes(rows.box[0] if within is None else within), context.box[chosen]
    part = cut_to(valid_boxes(visible), full)
    if np.isnan(part).any():
        raise CrowdviewError("The visible box must lie inside the full one.")
    part[:, :2] -= full[:, :2]
    parts = part * np.tile(boxes[:, 2:] / full[:, 2:], 2)
    parts[:, :2] += boxes[:, :2]
    return _set(truth, "Set visible box", rows, visible_box=parts)


def set_locked(truth: Truth, rows: BoxTable, value: bool) -> Edit:
    """Lock or unlock these rows' whole tracks. No command changes a locked track."""
    state = replace(truth.state, locked=_switched(truth, truth.state.locked, rows, value))
    return build(truth, "Lock" if value else "Unlock", rows.frame.min(), state=state)


def set_hidden(truth: Truth, rows: BoxTable, value: bool) -> Edit:
    """Hide or show these rows' whole tracks. Hidden ones are still scored and exported."""
    state = replace(truth.state, hidden=_switched(truth, truth.state.hidden, rows, value))
    return build(truth, "Hide" if value else "Show", rows.frame.min(), state=state)


def mark_checked(truth: Truth, frames: range, value: bool, frame_count: int) -> Edit:
    """Mark frames as checked or not. A checked frame is scored even if it has no box."""
    chosen = np.arange(frames.start, min(frames.stop, frame_count + 1), frames.step)
    changed = chosen[(chosen >= 1) & (truth.is_checked(chosen) != value)]
    label, checked = f"Mark as {'checked' if value else 'not checked'}", truth.state.checked
    if not len(changed):
        return build(truth, label, frames.start)
    checked = np.arange(1, frame_count + 1) if checked is None else checked
    state = replace(truth.state, checked=np.setxor1d(checked, changed))
    return replace(build(truth, label, changed[0], state=state), rechecked=changed)


def _set(
    truth: Truth, label: str, rows: BoxTable, state: TruthState | None = None, **values: ArrayLike
) -> Edit:
    old, chosen = in_context(truth, rows)
    columns, changed = {}, np.zeros(len(old), bool)
    for name, value in values.items():
        columns[name] = getattr(old, name).copy()
        columns[name][chosen] = value
        changed |= differs(getattr(old, name), columns[name])
    new = pinned(replace(old, **columns), truth.step, beside(old, changed))
    return build(truth, label, rows.frame.min(), (old, new), state=state)


def _label(value: bool, what: str) -> str:
    return f"{'Set' if value else 'Clear'} {what}"


def _switched(truth: Truth, now: frozenset[int], rows: BoxTable, value: bool) -> frozenset[int]:
    context, chosen = in_context(truth, rows)
    named = frozenset(owners(context)[chosen].tolist())
    return now | named if value else now - named
