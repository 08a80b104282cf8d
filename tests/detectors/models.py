"""Random models, so that the scan is tested with no trained weights."""

import numpy as np

from crowdview.detectors.dpm.model import Component, DpmModel
from crowdview.detectors.layout import paper_layout


def random_model(seed=0, cell=8, rows=15, columns=5, part=6):
    random = np.random.default_rng(seed)
    split = -random.uniform(0.2, 0.8, 15)
    component = Component(
        root=random.normal(0, 0.05, (rows, columns, 32)),
        parts=random.normal(0, 0.05, (8, part, part, 32)),
        anchors=random.integers(0, [2 * columns - part + 1, 2 * rows - part + 1], (8, 2)),
        deformation=random.uniform([0.01, -0.02] * 2, [0.04, 0.02] * 2, (8, 4)),
        offsets=random.uniform(-1, 1, 8),
        bias=split.sum(),
        layout=paper_layout(rows, columns),
        bias_split=split,
    )
    return DpmModel(cell, (component,))
