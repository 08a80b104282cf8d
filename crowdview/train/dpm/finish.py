"""Adjustments to a trained component that change no full-body score."""

from dataclasses import replace

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.boxes import with_aspect
from crowdview.detectors.dpm.model import Component, DpmModel
from crowdview.detectors.dpm.responses import to_hypotheses
from crowdview.detectors.dpm.scanner import Scanner
from crowdview.detectors.heights import Heights
from crowdview.train.dpm.data import Picture
from crowdview.train.dpm.mining import best_window

_TOTAL_PART_WEIGHT = 5.6
"""As in the published INRIA model, for which the paper chose its attraction limits."""
_PEOPLE_MEASURED = 600


def with_true_box(model: DpmModel, patches: list[Picture]) -> Component:
    """Latent placement lets the window drift on the person. Measure where the person now is."""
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

    A constant added to a part and taken from the bias changes no detector's score, so training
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
