"""From sightings to steady boxes, drawn in the annotator's own manner."""

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats
from crowdview.core.boxes import from_corners, share_inside, to_corners

_STEADY = 0.2
"""Seconds over which boxes are averaged."""
_FADE = 0.7
_LASTING = np.array([0.5, 0.7, 0.7, 0.7])
"""How much of the drawn box's offset in x, y, width and height is left after some `_FADE`s."""


def shaped(
    times: Floats, boxes: Boxes, seen: Flags, start: Boxes, goal: Boxes | None, picture: Boxes
) -> Boxes:
    """A box for each time, from `start` and, if there is one, to `goal`."""
    times = np.abs(times - times[0])
    known = seen | (np.arange(len(seen)) > np.flatnonzero(seen)[-1])
    filled = [np.interp(times, times[known], column) for column in _terms(boxes[known]).T]
    path = np.column_stack([_steadied(column, times) for column in filled])
    offset = _offset(path[0], start, times, picture)
    if goal is not None:
        share = np.linspace(0, 1, len(times))[:, None]
        offset += share * (_offset(path[-1], goal, times[-1] - times, picture) - offset)
    size = np.exp(path[:, 2:] + offset[:, 2:])
    centre = path[:, :2] + offset[:, :2] * np.exp(path[:, 3:])
    result = np.hstack([centre - size / 2, size])
    if share_inside(start, picture) > 0.99:
        result = from_corners(to_corners(result).clip(0, np.tile(picture[2:], 2)))
        result[:, 2:] = np.maximum(result[:, 2:], 1)
    return result


def _terms(boxes: Boxes) -> Floats:
    """The centre, and the logarithm of the size."""
    return np.concatenate([boxes[..., :2] + boxes[..., 2:] / 2, np.log(boxes[..., 2:])], axis=-1)


def _steadied(path: Floats, times: Floats) -> Floats:
    if times[-1] == 0:
        return path
    spread = _STEADY * (len(times) - 1) / times[-1]
    reach = min(round(2 * spread), len(times) - 1)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / spread) ** 2)
    padded = np.pad(path, reach, "reflect", reflect_type="odd")
    return np.convolve(padded, weights / weights.sum(), "valid")


def _offset(terms: Floats, drawn: Boxes, seconds: Floats, picture: Boxes) -> Floats:
    offset = _terms(drawn) - terms
    offset[:2] /= np.exp(terms[3])
    # A box that is cut by the picture's edge says little about the person's shape.
    lasting = _LASTING * (share_inside(drawn + np.array([-2, -2, 4, 4]), picture) > 0.999)
    return np.asarray(offset * (lasting + (1 - lasting) * np.exp(-seconds / _FADE)[:, None]))
