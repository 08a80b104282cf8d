"""Truth and tracks in the shapes that make scoring grow: many boxes, tracks, or boxes a frame."""

import numpy as np


def tracked_crowd(frames, per_frame, track_length, seed=0):
    """MOT17 rows of truth and of a tracker, which changes ids halfway along each true track.

    The picture grows with the crowd, so each person overlaps about as many others at any size.
    """
    random = np.random.default_rng(seed)
    frame, slot = np.divmod(np.arange(frames * per_frame), per_frame)
    start = random.uniform(0, 110 * np.sqrt(per_frame), (per_frame, 2))
    corner = start[slot] + random.normal(0, 2, (len(slot), 2))
    kind = np.where(slot % 20 == 19, 7, 1)

    def rows(lead, corner, *rest):
        track = (frame + lead) // track_length * per_frame + slot + 1
        return np.column_stack(np.broadcast_arrays(frame + 1, track, *corner.T, 40, 100, *rest))

    found = corner + random.normal(0, 5, corner.shape)
    return (
        rows(0, corner, kind == 1, kind, random.random(len(slot)) ** 0.3),
        rows(track_length // 2, found, random.random(len(slot)), -1, -1, -1),
    )
