"""Truth and detections painted on any frame of their footage."""

import numpy as np

from crowdview.core.arrays import Image
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.draw.pictures import painted
from crowdview.draw.scene import Scene
from crowdview.evaluate import PROTOCOLS
from crowdview.evaluate.matching import match
from crowdview.pipeline.lookup import LabelLookup, covers
from crowdview.pipeline.runs import Run


class LabelPainter:
    """Hits, false alarms and misses are told apart by the paper's protocol."""

    def __init__(self, truth: Labels | None, run: Run | None, cutoff: float) -> None:
        self._truth = LabelLookup(truth) if truth else None
        self._run = run
        self._cutoff = cutoff

    def __call__(self, frame: int, image: Image) -> Image:
        run, frames = self._run, np.array([frame])
        truth = self._truth.labels(frames) if self._truth else None
        people = BoxTable.build() if truth is None else truth.people()
        found = BoxTable.build() if run is None else run.on_frame(frame)
        matches = None
        if truth and run and covers(truth, frames)[0] and run.analysed(frames)[0]:
            matches = match(people, found, frames, PROTOCOLS["paper"])
        return painted(image, Scene(frame, people, found, matches=matches, cutoff=self._cutoff))
