"""Share the bias among the blocks, so that one threshold serves every detector (Eq. 3 to 5)."""

from crowdview.core.arrays import Floats


def split_bias(positives: Floats, negatives: Floats, bias: float) -> Floats:
    """Each block's share, from the block scores of training windows, shape (windows, blocks).

    The ratio is negative over positive total score, the only way round that adds up to the bias.
    """
    ratio = -(negatives.sum() + bias * len(negatives)) / (positives.sum() + bias * len(positives))
    scale = -1 / (ratio * len(positives) + len(negatives))
    return scale * (ratio * positives.sum(axis=0) + negatives.sum(axis=0))
