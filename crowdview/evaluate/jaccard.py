"""CrowdHuman's Jaccard index: how alike the sets of people and of detections are on each frame."""

import numpy as np

from crowdview.core.arrays import Flags, Floats, Ints
from crowdview.core.table import BoxTable
from crowdview.evaluate.matching import Matches
from crowdview.evaluate.overlaps import assign_by_gain, capped_threshold, find_overlaps

THRESHOLDS = np.arange(10) * 0.1


def jaccard_indices(matches: Matches) -> Floats:
    """The index among the detections that score over each of `THRESHOLDS`. NaN with no boxes.

    On a frame it is hits / (people + detections - hits), with boxes paired for the most IoU. What
    is left unpaired inside ignored truth does not count. The mean is over the frames with any box.
    """
    protocol = matches.protocol
    prepared = protocol.inputs(matches.truth, matches.detections, ())
    people, ignored = (prepared.truth.take(rows) for rows in (prepared.counted, ~prepared.counted))
    found = prepared.detections.take(~prepared.detections.ignore)
    limit = capped_threshold(protocol.ious[0])
    pairs = find_overlaps(found, people, limit)
    pairs = pairs.take(pairs.iou > limit)
    excused_people, excused_found = (_inside(table, ignored, limit) for table in (people, found))
    frames = np.union1d(people.frame, found.frame)

    def per_frame(frame: Ints) -> Ints:
        return np.bincount(np.searchsorted(frames, frame), minlength=len(frames))

    indices = []
    for threshold in THRESHOLDS:
        kept = found.score > threshold
        hits = pairs.take(kept[pairs.first])
        hits = hits.take(assign_by_gain(hits.first, hits.second, hits.iou))
        missed, surplus = ~excused_people, kept & ~excused_found
        missed[hits.second] = surplus[hits.first] = False
        shared = per_frame(found.frame[hits.first])
        union = shared + per_frame(people.frame[missed]) + per_frame(found.frame[surplus])
        indices.append((shared[union > 0] / union[union > 0]).mean() if union.any() else np.nan)
    return np.array(indices)


def best_jaccard_index(matches: Matches) -> tuple[float, float] | None:
    """The highest index and its threshold. None when there is no truth."""
    indices = np.nan_to_num(jaccard_indices(matches))
    best = int(indices.argmax())
    return (
        (float(indices[best]), round(THRESHOLDS[best].item(), 1)) if matches.counted.any() else None
    )


def _inside(boxes: BoxTable, regions: BoxTable, share: float) -> Flags:
    pairs = find_overlaps(boxes, regions, share)
    return np.bincount(pairs.first[pairs.inside > share], minlength=len(boxes)) > 0
