"""Which frames a score covers."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError, advised
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels

MOST_FRAMES = 10_000_000


def scored_frames(truth: Labels, detections: Labels, frames: Iterable[int] = ALL_FRAMES) -> Ints:
    """The sorted `frames` that are both labelled and analysed.

    Where both files cover every frame, the footage is taken to end at the last that either names.
    """
    listed = [labels.covered for labels in (truth, detections) if labels.covered is not None]
    last = max(last_frame(truth), last_frame(detections))
    if not (isinstance(frames, range) and frames.step > 0 and frames.start >= 1):
        chosen = np.array(list(frames))
        if len(chosen) and (chosen.dtype.kind not in "iu" or chosen.min() < 1):
            raise CrowdviewError("Frames must be whole numbers, counted from 1.")
        listed, frames = [*listed, chosen] if listed else [chosen[chosen <= last]], ALL_FRAMES
    if not listed:
        frames = range(frames.start, min(frames.stop, last + 1), frames.step)
        if len(frames) > MOST_FRAMES:
            raise CrowdviewError(
                advised(
                    f"The labels run to frame {last:,}, and at most {MOST_FRAMES:,} frames can be "
                    "scored at once.",
                    command_line="Choose some with --frames.",
                )
            )
        return np.arange(frames.start, frames.stop, frames.step)
    both = np.unique(reduce(np.intersect1d, listed)).astype(np.int64)
    both = both[(both >= frames.start) & (both < frames.stop)]
    return both[(both - frames.start) % frames.step == 0]


def describe_frames(frames: Ints) -> str:
    if not len(frames):
        return "no frames"
    first, last, count = int(frames[0]), int(frames[-1]), len(frames)
    if count == 1:
        return f"frame {first}"
    if count == last - first + 1:
        return f"frames {first} to {last}"
    return f"{count:,} frames from {first} to {last}"


def last_frame(labels: Labels) -> int:
    return max(int(labels.boxes.frame.max(initial=0)), max(labels.frames, default=0))
