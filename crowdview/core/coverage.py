"""Which frames a file of detections speaks for."""

from dataclasses import replace

import numpy as np

from crowdview.core.labels import Labels


def with_analysed_frames(labels: Labels) -> Labels:
    """Set `covered` for detections whose file, such as MOT, does not list the analysed frames.

    There a frame that was never analysed looks like one with nobody in it. So only the frames from
    the first box to the last are taken as analysed, at the step that the boxes keep to.
    Truth, which has no scores, is returned as it is.
    """
    boxes = labels.boxes
    if labels.covered is not None or (len(boxes) and np.isnan(boxes.score).all()):
        return labels
    if not len(boxes):
        return replace(labels, covered=np.zeros(0, np.int64))
    gaps = np.diff(boxes.frame)
    gaps = gaps[gaps > 0]
    step = int(np.gcd.reduce(gaps)) if len(gaps) > 1 else 1
    return replace(labels, covered=np.arange(boxes.frame[0], boxes.frame[-1] + 1, step))
