"""Initialising a component before training, and calibrating its box and biases afterwards."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import zoom

from crowdview.core.arrays import Floats
from crowdview.core.boxes import with_aspect
from crowdview.core.parts import PART_ROLES
from crowdview.detectors.dpm.model import CHANNELS, Component, DpmModel
from crowdview.detectors.dpm.responses import to_hypotheses
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.heights import Heights
from crowdview.detectors.layout import paper_layout
from crowdview.train.dpm.data import TrainingImage
from crowdview.train.dpm.mining import best_window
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

_TOTAL_PART_WEIGHT = 5.6
"""As in the published INRIA model, for which the paper chose its attraction limits."""
_PEOPLE_MEASURED = 600


def untrained(recipe: Recipe) -> Component:
    """A root filter of faint noise, so that the first negatives are random. Parts come later."""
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
    """Move every constant into the bias that the SVM learns, keeping the full-body scores."""
    bias = component.bias + component.offsets.sum()
    return replace(component, offsets=0 * component.offsets, bias=bias, bias_split=None)


def with_parts(component: Component, size: int) -> Component:
    """Initialise the parts, each where the enlarged root has most energy left in its zone."""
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


def split_bias(positives: Floats, negatives: Floats, bias: float) -> Floats:
    """Share the bias among the blocks, so that one threshold serves all part types (Eq. 3 to 5).

    The block scores of training windows have shape (windows, blocks). The ratio is negative over
    positive total score, the only way round that adds up to the bias.
    """
    ratio = -(negatives.sum() + bias * len(negatives)) / (positives.sum() + bias * len(positives))
    scale = -1 / (ratio * len(positives) + len(negatives))
    return scale * (ratio * positives.sum(axis=0) + negatives.sum(axis=0))


def with_true_box(model: DpmModel, patches: list[TrainingImage]) -> Component:
    """Measure the person's box within the window again, since latent placement lets it drift."""
    component, scanner = model.components[0], Scanner(model)
    tops, heights = [], []
    for patch in patches[:: max(1, len(patches) // _PEOPLE_MEASURED)]:
        _, top, _, height = person = with_aspect(patch.people[0], component.person_aspect)
        maps = list(scanner.score_maps(patch.image, Heights(0.81 * height, 1.23 * height)))
        for box in to_hypotheses(model, best_window(model, maps, person)).box:
            tops.append((top - box[1]) / box[3])
            heights.append(height / box[3])
    x, y, width, height = component.person
    down, scale = float(np.median(tops)), float(np.mean(heights))
    measured = (x + width * (1 - scale) / 2, y + down * height, width * scale, height * scale)
    return replace(component, person=measured)


def with_part_weights(component: Component, separation: Floats) -> Component:
    """Make each part's share of the bias, its weight in Eq. 6 to 8, follow how much it tells.

    A constant added to a part and taken from the bias changes no part type's score, so training
    leaves those shares arbitrary. `separation` is each block's mean on people less its mean on
    negatives.
    """
    assert component.bias_split is not None
    parts = component.layout.parts
    telling = np.maximum(separation[parts], 0.01)
    split = component.bias_split.copy()
    split[parts] = -_TOTAL_PART_WEIGHT * telling / telling.sum()
    offsets = (component.bias_split - split)[parts]
    return replace(component, offsets=offsets, bias_split=split, bias=float(split.sum()))
