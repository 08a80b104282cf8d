"""How much of each person can be seen."""

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.core.boxes import share_inside
from crowdview.core.table import BoxTable
from crowdview.evaluate.overlaps import find_overlaps


def labelled_visibility(truth: BoxTable) -> Floats:
    """As the labels give it, by a number or a visible box. NaN where they do not."""
    visibility = truth.visibility.astype(np.float64)
    rows = np.isnan(visibility) & ~np.isnan(truth.visible_box[:, 0])
    visibility[rows] = share_inside(truth.box[rows], truth.visible_box[rows])
    return visibility


def estimated_visibility(truth: BoxTable) -> Floats:
    """The share of each box that no nearer box covers. Nearer means with its feet lower down."""
    from crowdview.evaluate.kernels import covered_shares

    pairs = find_overlaps(truth, truth)
    feet = truth.box[:, 1] + truth.box[:, 3]
    pairs = pairs.take((feet[pairs.second] > feet[pairs.first]) & ~truth.region[pairs.second])
    starts = np.searchsorted(pairs.first, np.arange(len(truth) + 1))
    return 1 - covered_shares(np.array(truth.box, np.float64, order="C"), starts, pairs.second)
