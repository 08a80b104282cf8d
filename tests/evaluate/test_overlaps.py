"""The ways of finding and assigning pairs in very large crowds give what the plain ways do."""

import numpy as np
import pytest

from crowdview.core.boxes import iou, share_inside
from crowdview.evaluate import overlaps
from tests.evaluate.cases import walking_crowd


@pytest.mark.parametrize("least", [0, 0.5])
def test_the_index_of_a_crowded_frame_finds_every_pair_in_order(least):
    truth, found = (labels.boxes for labels in walking_crowd(1000, 1, per_frame=450))
    truth.box[7] = (-50, -50, 5000, 5000)
    inside = share_inside(found.box[:, None], truth.box) * (found.frame[:, None] == truth.frame)
    first, second = np.nonzero((inside > 0) & (inside >= least))
    pairs = overlaps.find_overlaps(found, truth, least)
    assert (pairs.first.tolist(), pairs.second.tolist()) == (first.tolist(), second.tolist())
    assert pairs.iou == pytest.approx(iou(found.box[first], truth.box[second]))


def test_the_sparse_assignment_gains_as_much_as_the_dense_one(monkeypatch):
    random = np.random.default_rng(0)
    for trial in range(300):
        cells = np.argwhere(random.random(random.integers(1, 30, 2)) < random.uniform(0.05, 0.5))
        first, second = random.permutation(cells).T
        gain = random.random(len(first)) if trial % 2 else random.integers(1, 4, len(first))
        dense = overlaps.assign_by_gain(first, second, gain)
        with monkeypatch.context() as patch:
            patch.setattr(overlaps, "MOST_DENSE_CELLS", 0)
            sparse = overlaps.assign_by_gain(first, second, gain)
        assert len(set(first[sparse])) == len(set(second[sparse])) == sparse.sum()
        assert gain[sparse].sum() == pytest.approx(gain[dense].sum())
