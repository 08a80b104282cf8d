"""Where training starts: an untrained root, and parts cut from the trained one."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import zoom

from crowdview.core.parts import PART_ROLES
from crowdview.detectors.dpm.model import CHANNELS, Component
from crowdview.detectors.layout import paper_layout
from crowdview.train.dpm.recipe import Recipe

_ZONES = {
    "head": (0.5, 0.07),
    "left shoulder": (0.22, 0.25),
    "right shoulder": (0.78, 0.25),
    "left hip": (0.22, 0.48),
    "right hip": (0.78, 0.48),
    "thigh": (0.5, 0.7),
    "left foot": (0.25, 0.92),
    "right foot": (0.75, 0.92),
}
"""Roughly where each part's middle belongs, as shares of the person's width and height."""
_ZONE_REACH = 1.25
"""In part cells."""
_FIRST_DEFORMATION = (0.05, 0.0, 0.05, 0.0)
_FIRST_PART_NORM = 0.3


def untrained(recipe: Recipe) -> Component:
    """Faint noise, so that the first negatives are random ones. The parts have no cells yet."""
    rows, columns, count = recipe.root_rows, recipe.root_columns, len(PART_ROLES)
    width, height = recipe.person_aspect * recipe.person_rows / columns, recipe.person_rows / rows
    return Component(
        root=np.random.default_rng(recipe.seed).normal(0, 1e-4, (rows, columns, CHANNELS)),
        parts=np.zeros((count, 1, 1, CHANNELS)),
        anchors=np.zeros((count, 2), np.int64),
        deformation=np.tile(_FIRST_DEFORMATION, (count, 1)),
        offsets=np.zeros(count),
        bias=0.0,
        layout=paper_layout(rows, columns),
        person=((1 - width) / 2, (1 - height) / 2, width, height),
    )


def for_fine_tuning(component: Component) -> Component:
    """The same full-body scores, with every constant moved into the bias that the SVM learns."""
    bias = component.bias + component.offsets.sum()
    return replace(component, offsets=0 * component.offsets, bias=bias, bias_split=None)


def with_parts(component: Component, size: int) -> Component:
    """Each part goes where, within its zone, the enlarged root has most energy left."""
    enlarged = zoom(component.root, (2, 2, 1), order=1, grid_mode=True, mode="nearest")
    energy = np.sum(np.maximum(enlarged, 0) ** 2, axis=2)
    person = 2 * component.person_boxes[0]
    anchors, parts = [], []
    for role in component.layout.part_roles:
        sums = sliding_window_view(energy, (size, size)).sum(axis=(2, 3))
        y, x = np.indices(sums.shape)
        usual = person[:2] + person[2:] * _ZONES[role] - size / 2
        away = np.maximum(abs(x - usual[0]), abs(y - usual[1]))
        sums[away > max(_ZONE_REACH, away.min())] = -1
        top, left = np.unravel_index(sums.argmax(), sums.shape)
        place = np.s_[top : top + size, left : left + size]
        energy[place] *= 0.5
        anchors.append((left, top))
        parts.append(enlarged[place] * _FIRST_PART_NORM / np.linalg.norm(enlarged[place]))
    deformation = np.tile(_FIRST_DEFORMATION, (len(parts), 1))
    return replace(
        component, parts=np.array(parts), anchors=np.array(anchors), deformation=deformation
    )
