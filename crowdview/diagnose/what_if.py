"""Deciding one frame again and again, with other settings and with hypotheses forced."""

from collections.abc import Iterable
from contextlib import ExitStack

import numpy as np

from crowdview.diagnose.links import Link, links_on
from crowdview.diagnose.traces import Pin, neighbours
from crowdview.footage import Footage
from crowdview.methods.inputs import Forced
from crowdview.methods.trace import Trace
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.settings import Settings
from crowdview.pipeline.study import FrameStudy
from crowdview.tracking.tracker import Tracking


class WhatIf:
    """Keeps the last frame of one run ready. One thread at a time may use it. Close it after."""

    def __init__(self, footage: Footage, run: DetectedRun) -> None:
        self.run, self._open = run, ExitStack()
        reader = self._open.enter_context(footage.reopen())
        self._detection = self._open.enter_context(
            DetectionRunner(reader, FramePipeline(run.settings, run.detector), workers=1)
        )
        self._study: FrameStudy | None = None
        self._original: Trace | None = None
        self._tracking: Tracking | None = None
        self._unforced: tuple[Settings, Trace] | None = None

    def study(self, frame: int) -> FrameStudy:
        if self._study is None or self._study.frame != frame:
            self._study = FrameStudy(self._detection, frame, self._study)
            if self._detection.pipeline.detector.is_slow:
                self._study.tracks &= bool(self.run.analysed(np.array(self._study.span)).all())
            self._original = self._unforced = None
        return self._study

    def original(self, frame: int) -> Trace:
        """The frame's trace with the run's own settings."""
        study = self.study(frame)
        if self._original is None:
            self._original, self._tracking = study.trace(), study.tracking
            if len(self._original.hypotheses):
                neighbours(self._original, 1)  # Loads its kernels on this thread.
        return self._original

    def trace(self, frame: int, settings: Settings, pins: Iterable[Pin] = ()) -> Trace:
        """The frame's trace with other settings, and with the pinned hypotheses forced."""
        study, plain = self.study(frame), self.original(frame)
        if settings != self.run.settings:
            if self._unforced is None or self._unforced[0] != settings:
                self._unforced = settings, study.trace(settings)
            plain = self._unforced[1]
        wanted = {id: pin.accepted for pin in pins for id in pin.ids_in(plain)}
        if not wanted:
            return plain
        accepted = frozenset(id for id in wanted if wanted[id])
        return study.trace(settings, Forced(accepted, frozenset(wanted) - accepted))

    def links(self, frame: int) -> list[Link]:
        """The links that competed on the frame, with the run's own settings."""
        found, span = self.original(frame).detections, self.study(frame).span
        return links_on(frame, span, self._tracking, self.run, found) if self._tracking else []

    def close(self) -> None:
        self._open.close()
