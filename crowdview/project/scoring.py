"""Keeping a live score in step with a project."""

import numpy as np
from numpy.typing import ArrayLike

from crowdview.evaluate import LiveScore, scored_frames
from crowdview.project.runs import Run
from crowdview.project.truth import Truth


def rescore(live: LiveScore, truth: Truth, run: Run, frames: ArrayLike) -> None:
    """Match these frames again, and drop those of them that are not both labelled and analysed."""
    changed = np.asarray(frames, np.int64)
    labels, found = truth.labels(changed), run.labels(changed)
    scored = scored_frames(labels, found)
    if len(scored):
        live.set_frames(scored, labels.people(), found.people())
    if len(scored) < len(changed):
        live.drop_frames(np.setdiff1d(changed, scored))
