"""The gallery of the people counted, described and kept up to date in the background."""

import time
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.analytics.counts import Counts
from crowdview.analytics.gallery import Gallery, Whereabouts, sample_rows
from crowdview.analytics.geometry import ScoredBoxes
from crowdview.core.arrays import Ints
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.footage import Footage
from crowdview.gui.review.live_counts import LiveCounts
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.pipeline.describing import Describer

_READING_SECONDS = 1.5
"""How long the footage is read between updates of the gallery."""


@dataclass(frozen=True, eq=False)
class GalleryState:
    """The gallery at one moment."""

    counts: Counts | None = None
    gallery: Gallery = field(default_factory=Gallery.none)
    whereabouts: Whereabouts = field(default_factory=Whereabouts)
    rows: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The samples that are wanted, among the people's paths."""
    missing: ScoredBoxes = field(default_factory=ScoredBoxes.none)
    """Those of them that are not described yet."""

    @property
    def described_share(self) -> float:
        return 1 - len(self.missing) / max(len(self.rows), 1)


class LiveGallery(QObject):
    """Follows the counts once it is woken. Until then nobody is described."""

    changed = Signal()

    def __init__(self, session: Session, tally: LiveCounts) -> None:
        super().__init__(session)
        self.state = GalleryState()
        self.urgent: list[int] = []
        """The people to describe first."""
        self._session, self._tally, self._task = session, tally, Task(self)
        self._awake = False
        self._followed: Counts | None = None
        tally.changed.connect(self._follow)
        session.closing.connect(self._close)

    def wake(self) -> None:
        self._awake = True
        self._follow()

    def _follow(self) -> None:
        counts = self._tally.counts
        if not self._awake or counts is self._followed:
            return
        self._followed = counts
        if counts:
            self._task.submit(partial(self._plan, counts), self._publish, self._fail)
        else:
            self._task.cancel()
            self._publish(GalleryState())

    def _publish(self, state: GalleryState) -> None:
        self.state = state
        self.changed.emit()
        if len(state.missing):
            self._task.submit(partial(self._read, state, self.urgent), self._publish, self._fail)

    def _fail(self, error: CrowdviewError) -> None:
        self._session.notes.warn(f"Not everyone can be described. {window_text(error)}")

    # What follows runs on the task's thread.

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self._session.project.file)

    @cached_property
    def _reader(self) -> Footage:
        return self._session.footage.reopen()

    def _plan(self, counts: Counts) -> GalleryState:
        return self._state(counts, Whereabouts.of(counts), sample_rows(counts.people.paths))

    def _read(self, state: GalleryState, urgent: list[int]) -> GalleryState:
        assert state.counts
        first = state.missing.take(np.isin(state.missing.track, urgent))
        boxes, everyone = first if len(first) else state.missing, state.counts.people.everyone
        deadline = time.monotonic() + _READING_SECONDS
        for _ in self._describer.describe(self._reader, boxes, everyone):
            if time.monotonic() > deadline:
                break
        self._describer.save(self._session.project.file)
        return self._state(state.counts, state.whereabouts, state.rows)

    def _state(self, counts: Counts, whereabouts: Whereabouts, rows: Ints) -> GalleryState:
        paths, describer = counts.people.paths, self._describer
        gallery, missing = describer.gallery(paths, rows), describer.missing(paths, rows)
        return GalleryState(counts, gallery, whereabouts, rows, missing)

    def _close(self) -> None:
        if self._awake:
            self._task.submit(lambda: "_reader" in vars(self) and self._reader.close())
